"""Adding the user's own model to a study: an ONNX file, a table of predictions or a function."""
