"""Datasets that a program holds: data frames, arrays, and those of torchvision and Hugging Face."""
