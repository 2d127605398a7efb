"""Reading and running the user's ONNX classifiers, in a process that can crash alone."""
