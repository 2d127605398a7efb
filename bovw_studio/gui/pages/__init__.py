"""The pages. Each is a view of the document, and none knows another."""
