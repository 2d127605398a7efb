"""Refusing a new label that a cleaned copy could not hold."""

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.names import categories_of, tidy
from bovw_studio.datasets.tables.headings import value_of
from bovw_studio.datasets.walking import is_junk
from bovw_studio.errors import SettingsError
from bovw_studio.storage.names import safe_name


def check_label(name: str, dataset: Dataset, edits: Edits) -> None:
    """Raises SettingsError unless it is a category already, or would be read back as a new one."""
    if name not in dataset.counts and (why := _obstacle(name, dataset, edits)):
        raise SettingsError(f"“{name}” cannot be a label: {why}.")


def _obstacle(name: str, dataset: Dataset, edits: Edits) -> str:
    if not name or name != tidy(name) or not name.isprintable():
        return "give the name of a category, without stray spaces or control characters"
    for other in sorted(edits.categories_in(dataset) - {name}):
        is_one_number = len(set(categories_of([name, other]).values())) == 1
        if is_one_number or name.casefold() == other.casefold():
            return f"it would be read as “{other}”. Give that, or a name that differs more"
    if dataset.tables:
        return "" if value_of(name) else "in a table it stands for no value"
    if is_junk(name) or safe_name(name, portable=False) != name:
        return "no category's folder can have that name"
    return ""
