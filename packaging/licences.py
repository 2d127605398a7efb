"""The licence texts of everything that the frozen app holds."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

_LICENCE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)
_COMMON = Path("/usr/share/common-licenses")


def write_licences(sources: Iterable[str | None], folder: Path) -> None:
    """`sources` are the files that were collected. Each package of theirs gets a folder."""
    files = {Path(source).resolve() for source in sources if source}
    shutil.rmtree(folder, ignore_errors=True)
    _copy(Path(__file__).parent.parent / "LICENSE", folder / "bovw-studio" / "LICENSE")
    _copy(Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), folder / "python" / "LICENSE.txt")
    for package in distributions():
        own = {Path(file.locate()).resolve(): file for file in package.files or ()}
        if files.isdisjoint(own):
            continue
        files -= own.keys()
        for path, name in own.items():
            is_text = path.suffix not in (".py", ".pyc") and ".." not in name.parts
            if is_text and (_LICENCE.search(str(name)) or name.name == "METADATA"):
                _copy(path, folder / package.name / name)
    for name in _system_packages(files):
        _copy(Path("/usr/share/doc", name, "copyright"), folder / name / "copyright")
    # Qt's wheels and Debian's packages name these licences, and leave out the texts.
    for path in _COMMON.glob("*"):
        _copy(path, folder / "common" / path.name)


def _system_packages(files: Iterable[Path]) -> set[str]:
    if not shutil.which("dpkg-query"):
        return set()
    patterns = [f"*/{file.name}" for file in files if file.parts[1] in ("lib", "usr")]
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    return {line.partition(":")[0] for line in found.stdout.splitlines()}


def _copy(file: Path, to: Path) -> None:
    if file.is_file():
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, to)
