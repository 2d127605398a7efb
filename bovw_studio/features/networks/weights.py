"""Getting a network's weights from its makers, and trusting none but theirs."""

import hashlib
import logging
import os
import shutil
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import platformdirs

from bovw_studio.arrays import Array
from bovw_studio.errors import CancelledError, WeightsError
from bovw_studio.storage.files import drafting, replacing, writing_to
from bovw_studio.work.progress import Progress

TENSORS, PIECES = "model.safetensors", "spiece.model"

_HUB_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": True,
    "HF_HUB_DISABLE_XET": True,  # Xet reports from threads of its own, which cannot be cancelled.
    "DOWNLOAD_CHUNK_SIZE": 2**16,  # Progress and cancelling would otherwise wait for each 10 MB.
}
_SECONDS_FOR_ANOTHER_DOWNLOAD = 600

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Weights:
    """The files of one network on the Hugging Face Hub, at a pinned revision."""

    id: str
    name: str
    credit: str
    repository: str
    revision: str
    digests: dict[str, str]
    """The SHA-256 of each file. The tensors come last, so the rest is there once they are."""
    megabytes: int
    purpose: str
    """What needs it, as in "Learned features"."""
    without: str = ""
    """A sentence on what to do instead."""
    subfolder: str = ""
    """Its place within the folder that BOVW_WEIGHTS_DIR names."""

    @property
    def folder(self) -> Path:
        """Where it is kept: under BOVW_WEIGHTS_DIR, or else in the user's data folder."""
        if given := os.environ.get("BOVW_WEIGHTS_DIR"):
            return Path(given, self.subfolder)
        return platformdirs.user_data_path("bovw-studio") / "models" / self.id

    @property
    def is_here(self) -> bool:
        """Whether its files exist. Their content is checked when they are loaded."""
        return all((self.folder / name).is_file() for name in self.digests)

    def download(self, progress: Progress, folder: Path | None = None) -> Path:
        """Fetch the files into a folder, unless it holds them already, and return the folder."""
        folder = folder or self.folder
        with suppress(WeightsError):
            self.verify(folder)
            return folder
        endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        log.warning("Downloading %s (%d MB, once) from %s", self.name, self.megabytes, endpoint)
        progress.begin(f"Downloading {self.name}", self.megabytes * 10**6)
        with (
            writing_to(folder),
            drafting(folder / TENSORS, folder, _SECONDS_FOR_ANOTHER_DOWNLOAD) as draft,
        ):
            for name, digest in self.digests.items():
                self._fetch(name, endpoint, draft, progress)
                if _digest_of(draft / name) != digest:
                    raise self._error(f"{self.name} arrived damaged: its checksum is wrong")
            for name in self.digests:
                (draft / name).replace(folder / name)
        return folder

    def install(self, source: Path, folder: Path | None = None) -> None:
        """Copy the files from the user's folder, so that every later command finds them."""
        source = source.parent if source.name in self.digests else source
        self.verify(source)
        for name in self.digests:
            with (
                (source / name).open("rb") as file,
                replacing((folder or self.folder) / name) as to,
            ):
                shutil.copyfileobj(file, to)

    def verify(self, folder: Path) -> None:
        """Raise WeightsError if a file is missing from the folder, or its SHA-256 is wrong."""
        for name, digest in self.digests.items():
            try:
                found = _digest_of(folder / name)
            except OSError as error:
                cause = f"{folder / name} cannot be read: {error.strerror}"
                raise self._error(f"{self.purpose} need {self.name}, and {cause}") from error
            if found != digest:
                raise self._error(f"{folder / name} is not {self.name}: its digest is wrong")

    def load(self, prefix: str = "") -> dict[str, Array]:
        """Return the tensors whose names begin with `prefix`, by the rest of their names."""
        from safetensors import safe_open  # Most studies need none of it.

        self.verify(self.folder)
        # One tensor at a time, which lets the window's thread in between.
        with safe_open(self.folder / TENSORS, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name.removeprefix(prefix): file.get_tensor(name) for name in names}

    def _fetch(self, name: str, endpoint: str, folder: Path, progress: Progress) -> None:
        from huggingface_hub import constants, hf_hub_download  # It is slow to import.

        def progress_bar(**_: object) -> object:
            return nullcontext(SimpleNamespace(update=progress.advance))

        # The library reads its environment once, and the user's own program may be using it too.
        usual = {setting: getattr(constants, setting) for setting in _HUB_SETTINGS}
        vars(constants).update(_HUB_SETTINGS)
        try:
            hf_hub_download(
                self.repository,
                name,
                revision=self.revision,
                endpoint=endpoint,
                local_dir=folder,
                tqdm_class=progress_bar,  # type: ignore[call-overload]
                force_download=True,  # Otherwise it spends half a minute retrying an absent network.
            )
        except CancelledError:
            raise
        except (
            Exception
        ) as error:  # The library's errors and its HTTP client's share no other base.
            if isinstance(error, OSError) and error.errno:  # The disk is at fault.
                raise
            if response := getattr(error, "response", getattr(error.__cause__, "response", None)):
                cause = f"The server answered {response.status_code}"
            else:
                cause = "You seem to be offline, or the download was cut off"
            raise self._error(f"Cannot download {self.name} from {endpoint}. {cause}") from error
        finally:
            vars(constants).update(usual)

    def _error(self, what: str) -> WeightsError:
        return WeightsError(
            f"{what}. `bovw download {self.id}` fetches the weights. With no network, run that "
            "elsewhere with `-o FOLDER`, and give the folder to `--weights` or to the window. "
            f"{self.without}".strip()
        )


DINOV2 = Weights(
    id="dinov2-small",
    name="DINOv2-small",
    credit="Oquab et al., Apache-2.0",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    digests={TENSORS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    megabytes=88,
    purpose="Learned features",
    without="`--preset standard` needs no weights.",
)
SIGLIP = Weights(
    id="siglip-base",
    name="SigLIP",
    credit="Zhai et al., Apache-2.0",
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    digests={
        PIECES: "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
        TENSORS: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    },
    megabytes=814,
    purpose="Names and searches by text",
    subfolder="siglip-base",
)
NETWORKS = {each.id: each for each in (DINOV2, SIGLIP)}


def weights_in(source: Path) -> Weights:
    """Tell which network a folder of the user's is meant to hold."""
    return SIGLIP if (source / PIECES).is_file() else DINOV2


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
