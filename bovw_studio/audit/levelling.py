"""For each trait that has no mask, the retouch that makes it equal across the categories."""

import numpy as np

from bovw_studio.audit.kinds import Kind
from bovw_studio.audit.survey import Survey
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.retouches import Desaturate, Expose, Recompress, Retouch, Soften, Stretch

_BEST_COMMON_QUALITY = 75


def levelling(kind: Kind, dataset: Dataset, survey: Survey) -> Retouch:
    match kind:
        case "greyscale":
            return Desaturate()
        case "size":
            shapes = [(entry.rows, entry.columns) for entry in dataset.entries]
            return Stretch(*np.median(shapes, axis=0).astype(int).tolist())
        case "brightness":
            return Expose(float(np.median(survey.readings[kind])))
        case "encoding":
            # Quality can only be taken away, so all go down to that of the worst few.
            qualities = np.nan_to_num(survey.readings[kind][:, 1], nan=100)
            return Recompress(int(np.clip(np.quantile(qualities, 0.05), 10, _BEST_COMMON_QUALITY)))
        case "blur":
            return Soften()
    raise ValueError(f"{kind} has a mask, and is hidden or erased")
