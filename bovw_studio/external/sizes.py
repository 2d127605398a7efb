"""The size that all of a study's images share, if they do."""

from bovw_studio.study.study import Study


def common_size(study: Study) -> tuple[int, int] | None:
    """Rows and columns, at the working size."""
    if len({(entry.rows, entry.columns) for entry in study.dataset.entries}) > 1:
        return None
    rows, columns = study.read(0).shape[:2]
    return rows, columns
