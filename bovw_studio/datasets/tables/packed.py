"""The dataset in Parquet, .npz or HDF5 files, each of which is its own label table."""

from dataclasses import replace

from bovw_studio.datasets.containers.packs import ARRAY_FILES, PACKS
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.names import part_named
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.frame import Frame, frame_of
from bovw_studio.datasets.tables.label_source import choose_label_source
from bovw_studio.datasets.tables.layout import from_tables
from bovw_studio.datasets.tables.sheet import Sheet
from bovw_studio.datasets.tables.sources import pack_sheet
from bovw_studio.datasets.walking import Listing
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.wording import listed
from bovw_studio.work.progress import Progress


def from_packs(by_folders: Dataset, listing: Listing, progress: Progress) -> Dataset | None:
    """Return the dataset in the packs, or None if they hold no images or those lie unpacked too."""
    choices = by_folders.choices
    packs = [path for path in listing.others if path.lower().endswith(PACKS)]
    unasked = [] if listing.is_unpacked or choices.table else packs
    sheets: list[Sheet] = []
    for path in [choices.table] if choices.table in packs else unasked:
        progress.check()
        sheets += filter(None, [pack_sheet(by_folders.root, path)])
    if not sheets:
        return None
    images = [cells[0] for sheet in sheets for cells in sheet.rows.values()]
    if not images:
        raise DatasetError(f"{sheets[0].path} holds no images.")
    index = FileIndex(images)
    frames = [frame_of(sheet, index, replace(choices, file_column="1")) for sheet in sheets]
    if len(set(map(_dataset_of, frames))) > 1:
        raise ChoiceError(
            f"{listed([sheet.path for sheet in sheets])} seem to be several datasets. Open the "
            "folder of one, or choose one file as the table (--table)."
        )
    base = replace(by_folders, entries=(), skipped=())
    dataset = from_tables(base, choose_label_source(base, frames, index), images)
    unused = dict.fromkeys(listing.images, f"{sheets[0].path} is used instead")
    origins = dataset.origins | {"files": listed([sheet.path for sheet in sheets], 3)}
    return replace(dataset, origins=origins).skipping(unused)


def _dataset_of(frame: Frame) -> tuple[str, ...]:
    """Return a key that one dataset's parts share. A file of arrays is whole, unless it names a side."""
    folders = [name for name in frame.folder.split("/") if not part_named(name)]
    is_whole = frame.sheet.path.lower().endswith(ARRAY_FILES) and not frame.side
    return (frame.sheet.path,) if is_whole else tuple(folders)
