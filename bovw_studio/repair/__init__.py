"""Repairs, the review of images, and the cleaned copy."""
