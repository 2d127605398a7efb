# The PyInstaller recipe for one folder that holds the window and the command line: make app
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

here = Path(SPECPATH)
sys.path.insert(0, SPECPATH)
sys.path.insert(0, str(here.parent))  # For collect_submodules, which does not search pathex.
from licences import write_licences

resources = here.parent / "resources"
icon = str(resources / "icon.png")

datas = [(str(resources), "bovw_studio/resources")]
for library in ("numpy", "scipy", "numba", "scikit-learn", "pillow"):  # Studies record their versions.
    datas += copy_metadata(library)
if sys.platform == "linux":
    datas += [(str(here / name), ".") for name in ("bovw-studio.desktop", "bovw-studio.xml")]

analysis = Analysis(
    [str(here / "launch.py")],
    pathex=[str(here.parent), str(here)],
    datas=datas,
    hiddenimports=[
        "kernel_cache",
        *(f"matplotlib.backends.backend_{name}" for name in ("agg", "svg", "pdf")),
        *collect_submodules("imagecodecs"),  # These two load their decoders by name.
        *collect_submodules("pydicom.pixels"),
        # It loads these by name. Its command line is left out: importing that goes online.
        "huggingface_hub.file_download",
        *collect_submodules("huggingface_hub.utils"),
        *collect_submodules("bovw_studio.checks"),  # The audit loads each check by name.
    ],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    excludes=["dask", "distributed", "faiss", "hypothesis", "mypy", "pytest", "tkinter",
              "openpyxl", "pandas", "readline"],
    # numba caches a kernel only if it can see the source file.
    module_collection_mode={"bovw_studio": "py"},
)
archive = PYZ(analysis.pure)
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("bovw-studio", False), ("bovw", True))
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="bovw-studio")

collected = [source for _, source, _ in (*analysis.pure, *analysis.binaries, *analysis.datas)]
write_licences(collected, Path(DISTPATH) / "bovw-studio" / "licences")

if sys.platform == "linux":
    shutil.copy(here / "register.sh", Path(DISTPATH) / "bovw-studio")
if sys.platform == "darwin":
    project = {"CFBundleTypeName": "BoVW Studio project", "CFBundleTypeExtensions": ["bovw"]}
    BUNDLE(
        folder,
        name="BoVW Studio.app",
        icon=icon,
        info_plist={
            "CFBundleDocumentTypes": [project],
            "CFBundleExecutable": "bovw-studio",  # Or the bundle may start the command line.
            "LSBackgroundOnly": False,
        },
    )
