"""Messages about reading a dataset, in the terms of the window."""

from bovw_studio.datasets.choices import ROLES

_CONTROLS = {
    "--skip-masks-and-blanks": "“Change the reading”",
    "give --keep-masks-and-blanks": "use “Change the reading”",
    "--table none": "None under “Table”",
    "--label-column none": "None under “Label column”",
    "--split-column none": "None under “Split column”",
    "as in --encoding cp1252": "under “Encoding”",
    "--table": "“Table”",
} | {f"--{role}-column": f"“{role.title()} column”" for role in ROLES}


def in_window_terms(message: str) -> str:
    """With the form's controls in place of the command line's options."""
    for option, control in _CONTROLS.items():
        message = message.replace(option, control)
    return message
