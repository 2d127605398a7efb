"""Dataset artifacts: finding them, proving that a model relies on them, and repair."""
