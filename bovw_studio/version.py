"""The version, apart from the package's root so that every layer may import it."""

__version__ = "2.0.0"
