"""What one model relies on: experiments, leaks and suspect labels."""
