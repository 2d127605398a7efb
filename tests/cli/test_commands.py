import csv
import shutil
from pathlib import Path
from statistics import mode

import numpy as np
import PIL.Image
import pytest

from tests.small_projects import AWKWARD_NAMES, CATEGORIES, tree_digest, write_stripes

SMALL = "--words 12 --sizes 2 --classifiers logistic"


def test_scan_counts_the_categories_and_names_what_it_skips(bovw):
    Path("data/down/broken.jpg").touch()
    found = bovw("scan data --json").json
    assert found["classes"] == dict.fromkeys(CATEGORIES, 16)
    assert found["skipped"] == [
        {"path": "down/broken.jpg", "reason": "the file is empty", "fault": "damaged"}
    ]
    assert "down/broken.jpg  the file is empty" in bovw("scan data").out


def test_run_and_results_print_the_same_json_and_keep_progress_out_of_it(bovw):
    ran = bovw(
        "run data -o new/q.bovw --preset paper --classifiers knn,adaboost --words 8 --max-side 48 "
        "--train-per-class 6 --background slanted --seed 3 --jobs 1 --cache-dir cache --json"
    )
    assert ran.json == bovw("results new/q.bovw --json").json
    assert "Training: AdaBoost" in ran.err
    assert any(Path("cache").iterdir())
    assert ran.json["categories"] == {name: {"train": 6, "test": 10} for name in CATEGORIES}
    classifiers = ran.json["classifiers"]
    assert list(classifiers) == ["knn", "adaboost", "pyramid"]
    for result in classifiers.values():
        assert list(result["ap"]) == ["across", "down"]
        assert result["map"] == pytest.approx(np.mean(list(result["ap"].values())))
        assert result["map_interval"][0] <= result["map"] <= result["map_interval"][1]
        assert (
            result["accuracy_interval"][0]
            < result["accuracy"]
            == pytest.approx(result["mean_class_accuracy"])
        )


def test_a_second_run_adds_a_study_and_the_first_stays_within_reach(bovw):
    assert "This is study 2 of" in bovw(f"run data -o p.bovw {SMALL} --seed 1").out
    assert bovw("results p.bovw --study 1 --json").json["settings"]["seed"] == 0
    assert bovw("audit p.bovw --study 1").code == 0
    assert bovw("results p.bovw --json").json["settings"]["seed"] == 1


def test_run_keeps_a_copy_of_any_other_file_that_it_replaces(bovw):
    Path("notes.txt.bak").write_text("Older.")
    assert "kept as notes.txt.bak1" in bovw(f"run data -o notes.txt {SMALL}").err
    assert Path("notes.txt.bak").read_text() == "Older."
    assert Path("notes.txt.bak1").read_text() == "Not an image."


def test_results_of_a_changed_dataset_are_marked_stale(bovw):
    assert not bovw("results p.bovw --json").json["stale"]
    Path("data/down/down-0.png").unlink()
    outcome = bovw("results p.bovw --json")
    assert outcome.json["stale"]
    assert "1 image removed" in outcome.err


def test_locate_follows_a_dataset_that_has_moved(bovw):
    bovw("audit p.bovw")
    Path("data").rename("moved")
    assert "bovw locate" in bovw("results p.bovw").err
    assert bovw("locate p.bovw moved").code == 0
    assert not bovw("results p.bovw").err


def test_explain_writes_the_same_array_for_a_file_and_for_its_path_in_the_dataset(bovw):
    bovw("explain p.bovw data/down/down-0.png --category down -o a.npy")
    bovw("explain p.bovw down/down-0.png --category down -o b.npy")
    heat = np.load("a.npy")
    assert heat.shape == (64, 80)
    assert heat.any()
    assert np.array_equal(heat, np.load("b.npy"))


@pytest.mark.parametrize(("suffix", "mark"), [("png", b"PNG"), ("svg", b"xml"), ("PDF", b"PDF")])
def test_explain_draws_the_figure_and_says_which_classifier_stands_in(bovw, suffix, mark):
    outcome = bovw(f"explain p.bovw down/down-0.png --category down -o h.{suffix}")
    assert "Using logistic, since this study did not train adaboost." in outcome.err
    assert mark in Path(f"h.{suffix}").read_bytes()[:8]


def test_classify_labels_files_and_folders_and_goes_on_past_an_unreadable_one(bovw):
    outcome = bovw("classify p.bovw notes.txt data/down -o labels.csv --json")
    unreadable, *found = outcome.json
    assert (unreadable["path"], unreadable["label"]) == ("notes.txt", None)
    assert "notes.txt: unreadable" in outcome.err
    assert [item["label"] for item in found] == ["down"] * 16
    assert found[0]["probabilities"].keys() == set(CATEGORIES)
    assert sum(found[0]["probabilities"].values()) == pytest.approx(1)
    with Path("labels.csv").open(encoding="utf-8-sig") as file:
        assert [row["Label"] for row in csv.DictReader(file)] == ["", *["down"] * 16]


def test_audit_prints_its_json_and_keeps_the_result_in_the_project(bovw):
    shutil.copy("data/down/down-0.png", "data/slanted/copy.png")
    bovw(f"run data -o p.bovw {SMALL}")
    found = bovw("audit p.bovw --classifier pyramid --json").json
    (finding,) = found["findings"]
    assert (finding["kind"], finding["category"], finding["prevalence"]) == ("frame", "across", 1)
    assert finding["verdict"] in ("relied_on", "not_relied_on", "undecided")
    assert finding["images"][0] == "across/across-0.png"
    images = ["down/down-0.png", "slanted/copy.png"]
    assert found["duplicates"] == [
        {"images": images, "crosses_split": False, "crosses_classes": True}
    ]
    suspect = {"path": "slanted/copy.png", "label": "slanted", "suggested": "down"}
    assert suspect.items() <= found["label_suspects"][0].items()
    shutil.rmtree("data")
    assert "100% of across images" in bovw("audit p.bovw --classifier pyramid").out


def test_repair_writes_a_copy_and_test_images_and_retrains(bovw):
    originals = tree_digest(Path("data"))
    outcome = bovw("repair p.bovw -o clean --findings frame:across --test-images tests --rerun")
    assert "Both on the same test images." in outcome.out
    assert "Wrote 48 images to clean: 16 retouched" in outcome.out
    assert tree_digest(Path("data")) == originals
    assert bovw("scan clean --json").json["classes"] == dict.fromkeys(CATEGORIES, 16)
    assert bovw("scan tests/frame-across/planted --json").json["classes"] == {
        "down": 8,
        "slanted": 8,
    }
    assert "2. Repair of 1" in bovw("results p.bovw").out


def test_a_sweep_agrees_with_the_study_at_its_own_size(bovw):
    found = bovw("sweep p.bovw --words 12,4 -o sweep.svg --json").json
    assert found["words"] == [4, 12]
    for name, result in bovw("results p.bovw --json").json["classifiers"].items():
        assert found["map"][name][1] == result["map"]
    assert "vocabulary size" in Path("sweep.svg").read_text("utf-8")


def test_export_audits_first_and_lists_what_it_wrote(bovw):
    files = bovw("export p.bovw -o out --dpi 50 --json").json["files"]
    assert sorted(map(Path, files)) == sorted(Path("out").iterdir())
    assert Path("out/finding-frame-across.png").is_file()
    with PIL.Image.open("out/map.png") as image:
        assert image.width == 340


def test_a_pixel_study_goes_through_every_command(bovw, digits_root):
    ran = bovw(
        "run -o d.bovw --preset pixels --train-per-class 20 --pixel-side 14 --json", digits_root
    )
    assert ran.json["classifiers"].keys() == {"gaussian_nb", "logistic"}
    assert "Accuracy by setting" in bovw("results d.bovw").out
    bovw("explain d.bovw t10k-images-idx3-ubyte#0 --category 7 -o h.npy")
    assert np.load("h.npy").shape == (14, 14)
    assert bovw("audit d.bovw --json").json["label_suspects"]
    assert bovw("repair d.bovw -o clean --json").json["written"] > 1500
    labelled = bovw("classify d.bovw clean/test/0 --json")
    assert "did not train pyramid" in labelled.err
    assert mode(item["label"] for item in labelled.json if item["label"]) == "0"
    assert bovw("export d.bovw -o out --format svg").code == 0
    assert {"pixels-weights.svg", "tuning-logistic.svg"} <= {p.name for p in Path("out").iterdir()}
    assert "has no vocabulary" in bovw("sweep d.bovw").err


def test_names_are_printed_as_they_are(bovw):
    names = [name for name in AWKWARD_NAMES if "<" not in name] + ["[bold]x"]
    write_stripes(Path("odd"), names, count=4)
    printed = bovw("run odd -o o.bovw --preset pixels --pixel-side 2 --classifiers gaussian_nb").out
    assert set(names) <= {line.partition(" ")[0] for line in printed.splitlines()}


def test_words_lists_the_numbers_that_mark_and_subject_take(bovw):
    first, second, *rest = bovw("words p.bovw --json").json
    numbers = [",".join(map(str, each["words"])) for each in (first, second)]
    assert f"{first['prevalence']:.3f}" in bovw("words p.bovw").out
    assert bovw("subject p.bovw --add", numbers[0]).code == 0
    found = bovw("mark p.bovw --name bars --json --words", numbers[1]).json
    assert set(second["images"]) <= {each["path"] for each in found["matches"]}
    left = [each for each in rest if each["words"] not in (first["words"], second["words"])]
    assert bovw("words p.bovw --json").json == left
    assert "no image “lost.png”" in bovw("mark p.bovw --name bars --accept lost.png").err
