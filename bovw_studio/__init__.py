"""BoVW Studio: see what an image classifier really learned."""

__version__ = "1.0.0"
