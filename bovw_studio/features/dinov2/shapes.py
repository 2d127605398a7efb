"""The network's dimensions."""

SIDE = 224
"""The side of the square that an image is squeezed to, in pixels."""
CELLS = 16
"""Patches along each side, of 14 pixels each."""
WIDTH = 384
"""Numbers in a token."""
EMBEDDING = 2 * WIDTH
"""The class token, and then the mean patch token."""
INPUT = "image"
"""The name of every graph's input: one RGB image in [0, 1], shaped (1, 3, SIDE, SIDE)."""
