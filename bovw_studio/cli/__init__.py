"""The bovw command."""
