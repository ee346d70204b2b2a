"""What Python and its libraries have removed since TensorFlow 1, restored for the code of that time."""
