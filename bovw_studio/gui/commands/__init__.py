"""What the user can ask for. Each command starts a task, and then updates the document."""
