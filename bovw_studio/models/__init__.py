"""The classifier catalogue, its tuning, and the plain-array scorers that it yields."""
