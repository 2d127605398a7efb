"""Files that hold many images: zip archives, and packs of numbered images."""
