"""Files that hold many images: archives, and packs of numbered images."""
