"""Settings, the pipeline that runs them, and the study that results."""
