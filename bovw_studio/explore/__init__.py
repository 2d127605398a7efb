"""Looking through a study's images and new ones: the map, filters, search, names and drift."""
