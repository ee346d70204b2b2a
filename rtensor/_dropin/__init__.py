"""What makes `import tensorflow` find rtensor, and the modules that only TensorFlow's internal paths lead to."""
