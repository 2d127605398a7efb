from dataclasses import replace

import cv2
import numpy as np
import pytest

from bovw_studio.checks.marks import search
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.search import Matches, find_mark
from bovw_studio.checks.marks.threshold import raised_by_rejections, valley
from bovw_studio.datasets.reading import read_image
from bovw_studio.storage.cache import Cache
from bovw_studio.work.workers import Work
from tests.audit.scenes import saved, scene

SHAPE = np.array([100, 130])


def lettered(seed, letter="R", colour=(255, 255, 255), opacity=1.0, copies=1):
    """A scene with a letter of any size and place, and [[top, bottom], [left, right]] as shares."""
    rng = np.random.default_rng(seed)
    large = np.zeros((120, 120), np.uint8)
    cv2.putText(large, letter, (15, 100), cv2.FONT_HERSHEY_SIMPLEX, 3.5, 255, 10)
    left, top, wide, high = cv2.boundingRect(large)
    zoom = 24 / high * (rng.uniform(0.7, 1.45) if seed else 1)
    piece = large[top : top + high, left : left + wide]
    glyph = cv2.resize(piece, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) / 255
    ink = np.zeros(SHAPE)
    for copy in range(copies):
        start = rng.integers(5, SHAPE // (1, copies) - glyph.shape - 5) + np.array([0, 65 * copy])
        box = np.column_stack([start, start + glyph.shape])
        ink[slice(*box[0]), slice(*box[1])] = opacity * glyph
    image = scene(seed, *SHAPE.tolist())
    image = image + ink[..., None] * (np.array(colour) - image)
    return image.round().astype(np.uint8), box / SHAPE[:, None]


def plain(count):
    return [scene(100 + seed, *SHAPE.tolist()) for seed in range(count)]


def planted(folder, work, marked, clean):
    """The marked images come first."""
    images = {"a": [image for image, _ in marked], "b": clean}
    return saved(folder, work, {name: some for name, some in images.items() if some})


def example_on(dataset, row, box, slack=0.07):
    entry = dataset.entries[row]
    loose = (np.reshape(box, (2, 2)) + np.array([-slack, slack])).ravel()
    return Example.of(entry.path, read_image(dataset.root, entry), tuple(loose))


def flagged(matches):
    return np.flatnonzero(matches.scores >= matches.threshold).tolist()


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    """Eight images with a letter and eight without, already searched."""
    work = Work(cache=Cache(tmp_path_factory.mktemp("cache")), jobs=1)
    marked = [lettered(seed) for seed in range(8)]
    dataset = planted(tmp_path_factory.mktemp("letters"), work, marked, plain(8))
    boxes = np.array([box for _, box in marked])
    example = example_on(dataset, 0, boxes[0])
    return dataset, example, boxes, work, find_mark(dataset, [example], [], work)


def test_one_loose_box_finds_a_mark_that_moves_and_changes_size(letters):
    assert flagged(letters[-1]) == list(range(8))


def test_boxes_cover_the_mark_and_leave_the_examples_slack_out(letters):
    _, _, boxes, _, matches = letters
    margins = (matches.boxes[:8].reshape(8, 2, 2) - boxes) * [-1, 1] * SHAPE[:, None]
    assert 0 <= margins.min() <= margins.max() < 7


def test_results_do_not_depend_on_the_number_of_workers(letters, work):
    dataset, example, *_, matches = letters
    again = find_mark(dataset, [example], [], work)
    assert np.array_equal(again.scores, matches.scores)
    assert np.array_equal(again.boxes, matches.boxes)


def test_rejecting_an_image_that_taught_nothing_reads_no_image(letters, monkeypatch):
    dataset, example, _, work, _ = letters
    monkeypatch.setattr(search, "read_for", None)
    assert flagged(find_mark(dataset, [example], [12], work)) == list(range(8))


def test_a_mistaken_rejection_neither_teaches_nor_loses_the_rest(letters):
    dataset, example, _, work, matches = letters
    best = 1 + int(matches.scores[1:].argmax())
    assert best in search._learned(dataset, example, set(), work).teachers
    assert best not in search._learned(dataset, example, {best}, work).teachers
    assert set(flagged(find_mark(dataset, [example], [best], work))) == set(range(8)) - {best}


def test_a_box_round_an_ordinary_piece_flags_only_its_own_image(letters):
    dataset, _, _, work, _ = letters
    example = example_on(dataset, 10, (0.3, 0.7, 0.3, 0.6), slack=0)
    assert flagged(find_mark(dataset, [example], [], work)) == [10]


@pytest.mark.parametrize(
    "style",
    [{"colour": (0, 0, 0), "opacity": 0.6}, {"colour": (255, 0, 200)}, {"copies": 2}],
    ids=["see-through", "coloured", "twice"],
)
def test_a_mark_on_every_image_is_found_on_every_image(tmp_path, work, style):
    marked = [lettered(seed, **style) for seed in range(8)]
    dataset = planted(tmp_path, work, marked, [])
    matches = find_mark(dataset, [example_on(dataset, 0, marked[0][1], slack=0.03)], [], work)
    assert flagged(matches) == list(range(8))


def test_every_instance_in_an_image_is_found(tmp_path, work):
    def with_crosses(seed, count):
        image, rng = scene(seed, 150, 200) // 4 * 3, np.random.default_rng(seed)
        cells = np.column_stack(np.divmod(rng.permutation(12)[:count], 4))
        centres = 50 * cells + rng.integers(18, 33, cells.shape)
        for y, x in centres.tolist():
            cv2.drawMarker(image, (x, y), (255, 255, 255), cv2.MARKER_CROSS, 16, 2)
        return image, centres / (150, 200)

    marked = [with_crosses(seed, count) for seed, count in enumerate([1, 2, 4, 6] * 2)]
    dataset = planted(tmp_path, work, marked, plain(4))
    example = example_on(dataset, 0, marked[0][1][0].repeat(2), slack=0.08)
    instances = find_mark(dataset, [example], [], work).instances
    assert [len(each) for each in instances.values()] == [1, 2, 4, 6] * 2
    for boxes, (_, centres) in zip(instances.values(), marked, strict=True):
        inside = (boxes[:, None, ::2] < centres) & (centres < boxes[:, None, 1::2])
        assert inside.all(axis=2).any(axis=0).all()


def test_a_second_example_adds_its_variant(tmp_path, work):
    marked = [lettered(seed, letter) for letter in "RX" for seed in range(5)]
    dataset = planted(tmp_path, work, marked, plain(4))
    examples = [example_on(dataset, row, marked[row][1]) for row in (0, 5)]
    assert flagged(find_mark(dataset, examples[:1], [], work)) == list(range(5))
    assert flagged(find_mark(dataset, examples, [], work)) == list(range(10))


def test_tiny_and_blank_images_are_searched(tmp_path, work):
    odd = [scene(1)[:28, :28], scene(2)[:9, :150], np.zeros((60, 60, 3), np.uint8)]
    marked = [lettered(0)]
    dataset = planted(tmp_path, work, marked, odd)
    for example in example_on(dataset, 0, marked[0][1]), example_on(dataset, 1, (0, 1, 0, 1)):
        matches = find_mark(dataset, [example], [], work)
        assert [dataset.entries[row].path for row in flagged(matches)] == [example.path]
        assert np.isfinite(matches.boxes).all()


@pytest.mark.parametrize(
    ("box", "obstacle"),
    [
        ((0.2, 0.6, 0.2, 0.6), "no detail"),
        ((0.5, 0.5, 0.5, 0.51), "small"),
        ((1, 2, 1, 2), "small"),
    ],
)
def test_a_hopeless_box_says_why_and_flags_nothing(letters, box, obstacle):
    dataset, _, _, work, _ = letters
    example = Example.of("blank.png", np.full((80, 80, 3), 90, np.uint8), box)
    assert obstacle in example.obstacle
    assert flagged(find_mark(dataset, [example], [], work)) == []


def test_examples_and_matches_can_be_stored(letters, work):
    _, example, _, _, matches = letters
    work.cache.put("example", Example, example)
    work.cache.put("matches", Matches, matches)
    assert np.array_equal(work.cache.get("example", Example).patch, example.patch)
    assert flagged(work.cache.get("matches", Matches)) == flagged(matches)
    with pytest.raises(ValueError, match="example"):
        replace(example, patch=example.patch[:5])


def test_the_threshold_lies_in_the_valley_or_above_a_mere_tail():
    rng = np.random.default_rng(0)
    chance = rng.normal(0.3, 0.08, 5000)
    assert 0.55 < valley(np.append(chance, rng.normal(0.85, 0.04, 100)), 0.4) < 0.75
    assert valley(chance, 0.4) > chance.max()


def test_rejected_weak_matches_raise_the_threshold_and_a_strong_one_does_not():
    scores = np.array([0.52, 0.55, 0.56, 0.6, *np.linspace(0.8, 0.95, 20)])
    rows = np.arange(len(scores))
    assert 0.6 < raised_by_rejections(0.5, scores, np.isin(rows, [1, 3, 23])) < 0.8
    assert raised_by_rejections(0.5, scores, rows == 23) == 0.5
