"""Getting the network's weights from its makers, and trusting none but theirs."""

import hashlib
import logging
import os
from contextlib import nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import platformdirs

from bovw_studio.arrays import Array
from bovw_studio.errors import CancelledError, WeightsError
from bovw_studio.storage.files import drafting, replacing, writing_to
from bovw_studio.work.progress import Progress

ID, NAME, CREDIT = "dinov2-small", "DINOv2-small", "Oquab et al., Apache-2.0"
FILE = "model.safetensors"
MEGABYTES = 88
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

_REPOSITORY, _REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_HUB_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": True,
    "HF_HUB_DISABLE_XET": True,  # Xet reports from threads of its own, which cannot be cancelled.
    "DOWNLOAD_CHUNK_SIZE": 2**16,  # Progress and cancelling would otherwise wait for each 10 MB.
}
_SECONDS_FOR_ANOTHER_DOWNLOAD = 600
_REMEDY = (
    f"`bovw download {ID}` fetches the weights. With no network, run that elsewhere with "
    "`-o FOLDER`, and give the folder to `bovw run --weights` or to the window. "
    "`--preset standard` needs no weights."
)

log = logging.getLogger(__name__)


def weights_folder() -> Path:
    """Return the folder that BOVW_WEIGHTS_DIR names, or else one in the user's data folder."""
    usual = platformdirs.user_data_path("bovw-studio") / "models" / ID
    return Path(os.environ.get("BOVW_WEIGHTS_DIR") or usual)


def has_weights() -> bool:
    """Tell whether the file of weights exists, without checking its content."""
    return (weights_folder() / FILE).is_file()


def download_weights(progress: Progress, folder: Path | None = None) -> Path:
    """Fetch the weights into a folder, unless it holds them already, and return the folder."""
    folder = folder or weights_folder()
    with suppress(WeightsError):
        read_weights(folder)
        return folder
    endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    log.warning("Downloading %s (%d MB, once) from %s", NAME, MEGABYTES, endpoint)
    progress.begin(f"Downloading {NAME}", MEGABYTES * 10**6)
    with (
        writing_to(folder),
        drafting(folder / FILE, folder, _SECONDS_FOR_ANOTHER_DOWNLOAD) as draft,
    ):
        _download_from_hub(endpoint, draft, progress)
        if hashlib.sha256((draft / FILE).read_bytes()).hexdigest() != SHA256:
            raise WeightsError(f"{NAME} arrived damaged: its checksum is wrong. {_REMEDY}")
        (draft / FILE).replace(folder / FILE)
    return folder


def _download_from_hub(endpoint: str, folder: Path, progress: Progress) -> None:
    from huggingface_hub import constants, hf_hub_download  # It is slow to import.

    def progress_bar(**_: object) -> object:
        return nullcontext(SimpleNamespace(update=progress.advance))

    # The library reads its environment once, and the user's own program may be using it too.
    usual = {name: getattr(constants, name) for name in _HUB_SETTINGS}
    vars(constants).update(_HUB_SETTINGS)
    try:
        hf_hub_download(
            _REPOSITORY,
            FILE,
            revision=_REVISION,
            endpoint=endpoint,
            local_dir=folder,
            tqdm_class=progress_bar,  # type: ignore[call-overload]
            force_download=True,  # Otherwise it spends half a minute retrying an absent network.
        )
    except CancelledError:
        raise
    except Exception as error:  # The library's errors and its HTTP client's share no other base.
        if isinstance(error, OSError) and error.errno:  # The disk is at fault.
            raise
        if response := getattr(error, "response", getattr(error.__cause__, "response", None)):
            cause = f"The server answered {response.status_code}"
        else:
            cause = "You seem to be offline, or the download was cut off"
        raise WeightsError(f"Cannot download {NAME} from {endpoint}. {cause}. {_REMEDY}") from error
    finally:
        vars(constants).update(usual)


def install_weights(source: Path, folder: Path | None = None) -> None:
    """Copy the weights from the user's folder, so that every later command finds them."""
    data = read_weights(source.parent if source.name == FILE else source)
    with replacing((folder or weights_folder()) / FILE) as file:
        file.write(data)


def load_weights(folder: Path) -> dict[str, Array]:
    """Return the network's tensors by name, once the file has passed its SHA-256 check."""
    from safetensors import safe_open  # Most studies need none of it.

    read_weights(folder)
    # One tensor at a time, which lets the window's thread in between.
    with safe_open(folder / FILE, "numpy") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}


def read_weights(folder: Path) -> bytes:
    """Return the file's bytes, or raise WeightsError if it is missing or its SHA-256 is wrong."""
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
