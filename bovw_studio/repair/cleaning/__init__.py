"""What the user takes away: a cleaned copy of the dataset, or a table of its images."""
