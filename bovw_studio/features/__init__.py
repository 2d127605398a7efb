"""From an image to a vector: dense SIFT, the vocabulary, word maps and raw pixels."""
