"""TensorFlow's messages and files."""
