"""The choice of whether a cleaned copy gets a split with no leaks."""

from PySide6.QtWidgets import QCheckBox

from bovw_studio.gui.ui import check_box

_HINT = (
    "Each group, such as a patient, and each set of copies or near-copies goes to one side. "
    "Without this, the copy keeps the dataset's own split, or has none."
)


def split_option() -> QCheckBox:
    """Make the check box that asks for a split in which no group or copy is on both sides."""
    return check_box("with a leak-free split", _HINT)
