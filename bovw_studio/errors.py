"""The errors that a user can cause and mend. Each message names the cause and the remedy."""


class BovwError(Exception):
    """A problem with the input, worded for the person who has to fix it."""


class DatasetError(BovwError):
    """The folder cannot be read as a dataset, or cannot carry a study."""


class ChoiceError(DatasetError):
    """The dataset can be read once the user chooses its table, a column or the encoding."""


class ImageError(BovwError):
    """One image cannot be used."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class DamagedImageError(ImageError):
    """The file is empty, cut short or no image, so no other program could use it either."""


class ChangedImageError(ImageError):
    """The file no longer holds the picture that was checked."""

    def __init__(
        self, path: str, reason: str = "the file has changed since it was checked"
    ) -> None:
        super().__init__(path, reason)


class SettingsError(BovwError):
    """A setting or a name is unknown or out of range."""


class ProjectError(BovwError):
    """A project file cannot be opened."""


class NewerProjectError(ProjectError):
    """A sound project file, which a later release wrote."""


class OutputError(BovwError):
    """A result cannot be written where it was asked for."""


class ClusterError(BovwError):
    """The Dask cluster cannot take the work."""


class WeightsError(BovwError):
    """The network's weights are missing or wrong."""


class ModelError(BovwError):
    """A model that the user brought cannot be read, set up or run."""


class WorkerError(BovwError):
    """A worker process ended without an answer."""


class CancelledError(Exception):
    """The work stopped because it was asked to."""
