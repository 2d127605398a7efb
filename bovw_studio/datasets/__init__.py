"""Labelled images: finding, decoding, editing and splitting them."""
