"""The published datasets that can be fetched on request."""

import shutil
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from bovw_studio.errors import DatasetError
from bovw_studio.storage.files import drafting, writing_to
from bovw_studio.work.progress import Progress

_TIMEOUT_SECONDS = 15
_RETRIES = 2
_CHUNK_BYTES = 2**16


@dataclass(frozen=True)
class SampleFile:
    """One file to download, with the checksum that it must have."""

    name: str
    address: str
    checksum: str
    """As in "md5:…"."""
    inner_tar: str | None = None
    """Where the file is a zip, the member whose contents are the dataset."""


@dataclass(frozen=True)
class Sample:
    """A published dataset that the app offers to download."""

    id: str
    name: str
    preset: str
    """The one that gives the published result."""
    megabytes: int
    """Roughly, to download."""
    credit: str
    files: tuple[SampleFile, ...]


_CALTECH = SampleFile(
    "caltech-101.zip",
    "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1",
    "md5:3138e1922a9193bfa496528edbbc45d0",
    inner_tar="caltech-101/101_ObjectCategories.tar.gz",
)
_MNIST = tuple(
    SampleFile(name, f"https://ossci-datasets.s3.amazonaws.com/mnist/{name}", f"md5:{checksum}")
    for name, checksum in {
        "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
        "t10k-images-idx3-ubyte.gz": "9fb629c4189551a2d022fa330f9573f3",
        "t10k-labels-idx1-ubyte.gz": "ec29112dd5afa0611ce80d1b7f02629c",
    }.items()
)
SAMPLES = (
    Sample("caltech101", "Caltech-101", "paper", 137, "Fei-Fei, Fergus and Perona", (_CALTECH,)),
    Sample("mnist", "MNIST", "pixels", 12, "LeCun, Cortes and Burges", _MNIST),
)


def sample_folder(sample: Sample, folder: Path | None = None) -> Path:
    """Return the folder in which the sample is kept. It exists only once the sample is whole."""
    return (folder or platformdirs.user_data_path("bovw-studio") / "samples").absolute() / sample.id


def download_sample(sample: Sample, progress: Progress, folder: Path | None = None) -> Path:
    """Return the sample's folder inside `folder`, after fetching it if it is not there."""
    target = sample_folder(sample, folder)
    # Verified files wait here, so that another attempt does not fetch them again.
    downloads = target.with_name(f".{sample.id}.downloads")
    with writing_to(target):
        if target.is_dir() and any(target.iterdir()):
            return target
        downloads.mkdir(parents=True, exist_ok=True)
        with drafting(target, downloads, seconds_to_wait=0) as draft:
            draft.mkdir()
            progress.begin(f"Downloading {sample.name}", sample.megabytes * 10**6)
            for file in sample.files:
                _fetch(file, downloads, progress)
            for file in sample.files:
                if file.inner_tar:
                    _unpack(downloads / file.name, file.inner_tar, draft, sample.name, progress)
                else:
                    shutil.copy(downloads / file.name, draft)
            if target.is_dir():
                target.rmdir()
            draft.rename(target)
    shutil.rmtree(downloads, ignore_errors=True)
    return target


@dataclass
class _ProgressBar:
    """The interface through which pooch reports. Raising from `update` cancels the download."""

    progress: Progress
    is_done: bool = False

    def update(self, size: int) -> None:
        self.progress.advance(0 if self.is_done else size)

    def reset(self) -> None:
        self.is_done = True  # pooch goes on to report the whole size again.

    def close(self) -> None:
        pass


def _fetch(file: SampleFile, folder: Path, progress: Progress) -> None:
    """Download a file into a folder, where it appears only if its checksum is right."""
    import pooch  # Slow to import, and the Start page needs only the list.

    def attempt(*arguments: object) -> None:
        progress.check()
        bar = _ProgressBar(progress)
        pooch.HTTPDownloader(progressbar=bar, chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)(
            *arguments
        )

    pooch.get_logger().setLevel("WARNING")
    registry, urls = {file.name: file.checksum}, {file.name: file.address}
    store = pooch.Pooch(folder, "", registry, urls, retry_if_failed=_RETRIES)
    try:
        store.fetch(file.name, downloader=attempt)
    except OSError as error:
        if not hasattr(error, "response"):  # The disk's fault, and not the network's.
            raise
        if error.response is not None:
            cause = f"The server answered {error.response.status_code}. Try again later"
        else:
            cause = "You seem to be offline, or the download was cut off. Check the connection"
        raise DatasetError(f"Cannot download {file.address}. {cause}.") from error
    except ValueError as error:
        raise DatasetError(
            f"{file.address} arrived damaged: its checksum is wrong. Try again later."
        ) from error


def _unpack(path: Path, inner_tar: str, folder: Path, name: str, progress: Progress) -> None:
    """Stream the tar out of the zip. The "data" filter lets nothing land outside the folder."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(inner_tar) as packed:
            progress.begin(f"Unpacking {name}", archive.getinfo(inner_tar).file_size)
            done = 0
            with tarfile.open(fileobj=packed, mode="r|*") as tar:
                for member in filter(tarfile.TarInfo.isfile, tar):
                    tar.extract(member, folder, filter="data")
                    progress.advance(packed.tell() - done)
                    done = packed.tell()
    except (KeyError, zipfile.BadZipFile, tarfile.TarError) as error:
        raise DatasetError(f"Cannot unpack {path}: {error}. Get {name} another way.") from error
