"""From what a file stores to 8-bit pixels, where Pillow alone would get that wrong."""
