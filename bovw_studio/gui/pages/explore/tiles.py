"""The captions and pictures of Explore's gallery."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

from bovw_studio.arrays import Image, Ints
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.explain.painting import overlaid
from bovw_studio.explore.collection import Collection
from bovw_studio.gui.theme import BAD, GOOD, UNSURE
from bovw_studio.gui.widgets.gallery import Tile
from bovw_studio.study.classify import working_image

Load = Callable[[int], Image]


def tile_of(collection: Collection, added: Mapping[str, str], row: int) -> Tile:
    """Caption one image. `added` has the user's label for each new one that has got one."""
    entry, sure = collection.entry(row), collection.confidence[row]
    said = collection.study.categories[collection.named[row]]
    answer = f"\nThe model says {said} ({sure:.0%})" if collection.named[row] >= 0 else ""
    if row >= collection.first_new:
        new = collection.batch[row - collection.first_new]
        hint = f"{new.path}{answer}\n{new.note}".strip()
        if entry.path in added and entry.path in collection.study.source.positions:
            return Tile("added, but left out", f"{hint}\nThe study's notes say why.", BAD)
        if entry.path in added:
            return Tile(f"+ {added[entry.path]}", hint, GOOD)
        return Tile(f"new: {new.caption}", hint, UNSURE if new.doubt else None)
    if collection.is_mistake[row]:
        return Tile(f"✗ {entry.category} → {said}", entry.path + answer, BAD, entry)
    return Tile(entry.category, entry.path + answer, entry=entry)


def can_paint(collection: Collection) -> bool:
    """Say whether the model gives heat-maps quickly enough for a gallery."""
    predictor = collection.study.predictor(collection.model)
    return not (predictor.absence or predictor.is_slow_to_explain)


def pictures_of(collection: Collection, rows: Ints, *, with_heat: bool) -> Load:
    """Return what loads the picture at each position, with the evidence for the model's answer."""
    study, model = collection.study, collection.model
    explainer = cache(partial(Explainer, study, model, method="evidence"))

    def load(at: int) -> Image:
        row = int(rows[at])
        said = int(collection.named[row] if collection.named[row] >= 0 else collection.labels[row])
        if not with_heat or study.predictor(model).obstacle(said):
            return collection.read(row)
        is_new = row >= collection.first_new
        source = working_image(study, Path(collection.entry(row).path)) if is_new else row
        return overlaid(explainer(said).explain(source))

    return load
