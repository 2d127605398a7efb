"""Finding copies and near-copies of an image, by its pixels alone."""
