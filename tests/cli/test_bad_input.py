import shutil
from pathlib import Path

import pytest

EXPLAIN = "explain p.bovw down/down-0.png --category"

REFUSALS = {
    "scan nowhere": "does not exist. Check the path",
    "scan data --cache-dir data/cache": "inside the dataset",
    "run p.bovw -o q.bovw": "is a file, not a folder",
    "run data/down -o q.bovw": "Give each category a subfolder",
    "run data -o data/q.bovw": "Choose a place outside",
    "run data -o notes.txt/q.bovw": "Cannot write",
    "run data -o .": "is a folder. Give the name of a file",
    "run data -o q.bovw --preset papr": "Choose from standard, paper",
    "run data -o q.bovw --classifiers svm": "Choose from naive_bayes",
    "run data -o q.bovw --words 0": "must lie between 4 and",
    "run data -o q.bovw --jobs 0": "at least 1",
    "run data -o q.bovw --background dwn": "Did you mean “down”?",
    "results nowhere.bovw": "Check the path",
    "results notes.txt": "is not a BoVW Studio project",
    "results p.bovw --study 9": "The project has: 1. Standard",
    f"{EXPLAIN} dwn -o h.png": "Did you mean “down”?",
    f"{EXPLAIN} down -o h.jpg": "or in .npy",
    f"{EXPLAIN} down -o data/h.png": "inside the dataset",
    f"{EXPLAIN} down -o h.png --classifier knn": "It trained logistic and pyramid",
    f"{EXPLAIN} down -o h.png --quantile 2": "from 0 to 1",
    "explain p.bovw no.png --category down -o h.png": "missing. Check the file",
    "classify p.bovw notes.txt": "unreadable",
    "classify p.bovw data -o data/labels.csv": "inside the dataset",
    "audit p.bovw --classifier knn": "It trained logistic and pyramid",
    "repair p.bovw -o data/clean": "inside the dataset",
    "repair p.bovw -o .": "Choose a new or empty folder",
    "repair p.bovw -o notes.txt/clean": "Cannot write",
    "repair p.bovw -o clean --findings fram": "Choose from frame",
    "repair p.bovw -o clean --test-images clean/tests": "a folder of their own",
    "sweep p.bovw --words 1": "must lie between 4 and",
    "sweep p.bovw -o sweep.txt": "Use png, svg or pdf",
    "export p.bovw -o out --format jpg": "Use png, svg or pdf",
    "export p.bovw -o out --dpi 5": "between 30 and",
    "export p.bovw -o notes.txt": "Cannot write",
    "export p.bovw -o data/out": "inside the dataset",
    "locate p.bovw nowhere": "is not a folder",
}


@pytest.mark.parametrize(("line", "words"), REFUSALS.items(), ids=REFUSALS)
def test_bad_input_gets_one_message_before_any_long_work(bovw, line, words):
    before = sorted(Path().rglob("*"))
    outcome = bovw(line)
    *stages, message = outcome.err.splitlines()
    assert (outcome.code, outcome.out) == (1, "")
    assert message.startswith("Error: ")
    assert words in message
    assert all(
        stage.startswith(("Listing", "Checking", "Classifying", "Using")) for stage in stages
    )
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize("option", ["--sizes a,b", "--classifiers ,", "--wrds 3"])
def test_a_malformed_option_gets_the_usage(bovw, option):
    outcome = bovw(f"run data -o q.bovw {option}")
    assert (outcome.code, outcome.out) == (2, "")
    assert "Usage" in outcome.err


@pytest.mark.parametrize("line", ["audit p.bovw", "repair p.bovw -o clean", "sweep p.bovw"])
def test_work_on_the_images_names_a_dataset_that_has_changed_or_gone(bovw, line):
    bovw("locate p.bovw data")
    shutil.copy("data/down/down-0.png", "data/down/down-1.png")
    changed = bovw(line)
    shutil.rmtree("data")
    gone = bovw(line)
    assert (changed.code, gone.code) == (1, 1)
    assert "1 image changed. Run it again" in changed.err
    assert "is no longer at" in gone.err
