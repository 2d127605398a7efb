"""Finding a mark in every image of a dataset, from a box drawn round it on one."""
