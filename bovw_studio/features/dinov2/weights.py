"""Getting the network's weights from its makers, and trusting none but theirs."""

import hashlib
import logging
import os
from pathlib import Path

import platformdirs

from bovw_studio.arrays import Array
from bovw_studio.datasets.downloads import SampleFile, fetch_file
from bovw_studio.errors import DatasetError, WeightsError
from bovw_studio.storage.files import replacing, writing_to
from bovw_studio.work.progress import Progress

ID, NAME, CREDIT = "dinov2-small", "DINOv2-small", "Oquab et al., Apache-2.0"
FILE = "model.safetensors"
MEGABYTES = 88
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

_PLACE = f"facebook/dinov2-small/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056/{FILE}"
_REMEDY = (
    f"`bovw download {ID}` fetches the weights. With no network, run that elsewhere with "
    "`-o FOLDER`, and give the folder to `bovw run --weights` or to the window. "
    "`--preset standard` needs no weights."
)

log = logging.getLogger(__name__)


def weights_folder() -> Path:
    usual = platformdirs.user_data_path("bovw-studio") / "models" / ID
    return Path(os.environ.get("BOVW_WEIGHTS_DIR") or usual)


def has_weights() -> bool:
    return (weights_folder() / FILE).is_file()


def download_weights(progress: Progress, folder: Path | None = None) -> Path:
    """Fetch the weights into a folder, unless it holds them already, and return the folder."""
    folder = folder or weights_folder()
    # Hugging Face's own names for a mirror and its patience.
    address = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co').rstrip('/')}/{_PLACE}"
    timeout = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", 15))
    if not (folder / FILE).is_file():
        log.warning("Downloading %s (%d MB, once) from %s", NAME, MEGABYTES, address)
    progress.begin(f"Downloading {NAME}", MEGABYTES * 10**6)
    try:
        with writing_to(folder):
            fetch_file(SampleFile(FILE, address, f"sha256:{SHA256}"), folder, progress, timeout)
    except DatasetError as error:
        raise WeightsError(f"{error} {_REMEDY}") from error
    return folder


def install_weights(source: Path, folder: Path | None = None) -> None:
    """Copy the weights from the user's folder, so that every later command finds them."""
    data = read_weights(source.parent if source.name == FILE else source)
    with replacing((folder or weights_folder()) / FILE) as file:
        file.write(data)


def load_weights(folder: Path) -> dict[str, Array]:
    from safetensors import safe_open  # Most studies need none of it.

    read_weights(folder)
    # One tensor at a time, which lets the window's thread in between.
    with safe_open(folder / FILE, "numpy") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}


def read_weights(folder: Path) -> bytes:
    """The file's bytes. Raises WeightsError unless they are the makers' own."""
    try:
        data = (folder / FILE).read_bytes()
    except OSError as error:
        raise WeightsError(
            f"Learned words need {NAME}, and {folder / FILE} cannot be read: {error.strerror}. "
            f"{_REMEDY}"
        ) from error
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise WeightsError(f"{folder / FILE} is not {NAME}: its digest is wrong. {_REMEDY}")
    return data
