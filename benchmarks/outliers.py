"""How many planted strangers the ranking of outliers puts first.

python -m benchmarks.outliers PHOTOS STRANGERS
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np

import bovw_studio as bovw
from bovw_studio.datasets.walking import find_images
from bovw_studio.work.progress import Progress

PLANTED = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("strangers", type=Path)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    own, others = (find_images([each], Progress()) for each in vars(arguments).values())
    with tempfile.TemporaryDirectory() as folder:
        for at, path in enumerate(own):
            shutil.copy(path, Path(folder, f"own-{at}{path.suffix}"))
        for at in random.choice(len(others), PLANTED, replace=False):
            shutil.copy(others[at], Path(folder, f"stranger-{at}{others[at].suffix}"))
        for preset in ("learned", "standard"):
            ranked = bovw.audit(folder, preset=preset).to_dict()["outliers"]
            found = [each["path"].startswith("stranger") for each in ranked]
            print(
                f"{preset}: {sum(found[:PLANTED])} of {PLANTED} come first, and {sum(found)} are "
                f"among the {len(found)} listed, of {len(own) + PLANTED} images"
            )


if __name__ == "__main__":
    main()
