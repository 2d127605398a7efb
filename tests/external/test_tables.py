import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.errors import ModelError
from tests.external.graphs import TINTS, write_tints
from tests.small_projects import QUICK

IMAGES = [(at, name, number) for at, name in enumerate(TINTS) for number in range(24)]


def guess(at, number):
    """Every fourth image of green is taken for red."""
    return 2 if at == 1 and number % 4 == 0 else at


def shares(at, number, form="{}", between=","):
    return between.join(map(form.format, np.roll([0.8, 0.1, 0.1], guess(at, number))))


def name_of(at, number):
    return TINTS[guess(at, number)]


def ranked(at, number, ranks=3):
    names = np.roll(TINTS, -guess(at, number))
    return ",".join(
        f"{name},{share}" for name, share in zip(names[:ranks], (0.7, 0.2, 0.1), strict=False)
    )


FORMS = {
    "file,label_1,score_1,label_2,score_2,label_3,score_3": lambda path, *i: f"{path},{ranked(*i)}",
    "file,label,top1,top1_prob,top2,top2_prob": lambda path, *i: (
        f"{path},{TINTS[i[0]]},{ranked(*i, 2)}"
    ),
    "file,top1,top1_prob,top2,top2_prob": lambda path, *i: (
        f"{path},{ranked(*i, 2).title() if i[1] % 2 else ranked(*i, 2)}"
    ),
    "file,pred_1,pred_2": lambda path, *i: f"{path},{guess(*i)},{(guess(*i) + 1) % 3}",
    "file,label,confidence": lambda path, *i: f"{path},{name_of(*i)},0.8",
    "file,prediction": lambda path, *i: f"{path},{name_of(*i)}",
    "": lambda path, *i: f"{path},{name_of(*i)}",
    "path,y_true,y_pred": lambda path, *i: f"/home/me/data/{path},{i[0]},{guess(*i)}",
    ",image,label,pred,confidence": lambda path, *i: (
        f"{i[1]},{path},{TINTS[i[0]]},{name_of(*i)},91%"
    ),
    "file,blue,green,red,prediction": lambda path, *i: (
        f"{path},{','.join(str(int(at == i[0])) for at in range(3))},{name_of(*i)}"
    ),
    "id,blue,green,red": lambda path, *i: f"{path.split('/')[1][:-4]},{shares(*i)}",
    "file,P(blue),P(green),P(red)": lambda path, *i: f"{path},{shares(*i, '{:.0%}')}",
    "file,logit_0,logit_1,logit_2": lambda path, *i: f"{path},{shares(*i, '{}e1')}",
    "file;blue;green;red": lambda path, *i: f"{path};{shares(*i, between=';').replace('.', ',')}",
}


def table(folder, header, line=FORMS["file,prediction"], ending=""):
    lines = [line(f"{name}/{name}-{number}.png", at, number) for at, name, number in IMAGES]
    (folder / "t.csv").write_text("\n".join(filter(None, [header, *lines, ending])))
    return folder / "t.csv"


@pytest.mark.parametrize("header", FORMS)
def test_every_form_of_a_table_gives_the_same_accuracy(project, tmp_path, header):
    plain = project.add_model(table(tmp_path, "file,prediction"), name="t")
    added = project.add_model(table(tmp_path, header, FORMS[header]), name="t")
    assert 2 / 3 < added["accuracy"] == plain["accuracy"] < 1
    assert added["study"] == 1


@pytest.mark.parametrize(
    ("header", "ending", "cause"),
    [
        ("file,prediction", "red/red-0.png,blue", "two different predictions for red/red-0.png"),
        ("file,prediction", "red/red-0.png,mauve", "Line 74 of t.csv predicts “mauve”"),
        ("id,blue,green,red", "red-0,high,0,0", "“high” under “blue”"),
        ("id,blue,green,red", "red-0,nan,0,0", "NaN"),
        ("file,top1,top1_prob,top2,top2_prob", "red/red-0.png,red,nan,blue,0.2", "Line 74 .* NaN"),
    ],
)
def test_a_faulty_row_is_named(project, tmp_path, header, ending, cause):
    with pytest.raises(ModelError, match=cause):
        project.add_model(table(tmp_path, header, FORMS[header], ending), name="t")


def test_a_ranking_that_lacks_its_first_label_is_not_read_from_its_second(project, tmp_path):
    def line(path, *image):
        return f"{path},{ranked(*image, 2).partition(',')[2]}"

    with pytest.raises(ModelError, match="“score_1”, and no column with its label"):
        project.add_model(table(tmp_path, "file,score_1,label_2,score_2", line), name="t")


def test_a_table_of_other_test_images_gets_a_study_that_tests_on_them(project, tmp_path):
    lines = ["image,label,prob_blue,prob_green,prob_red"]
    for at, name in enumerate(TINTS):
        for number in range(8):
            scores = ",".join(map(str, np.roll([0.98, 0.01, 0.01], at + (number == 0))))
            lines.append(f"C:\\elsewhere\\{name}-{number}.png,{name},{scores}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    added = project.add_model(tmp_path / "t.csv", name="t")
    assert (added["study"], added["accuracy"]) == (2, 7 / 8)
    suspects = {each["path"] for each in project.audit(classifier="t")["label_suspects"]}
    assert suspects == {f"{name}/{name}-0.png" for name in TINTS}


def test_the_true_labels_given_as_one_hot_scores_get_a_warning(project, tmp_path):
    def truth(path, at, _):
        return f"{path},{','.join(map(str, np.roll([1, 0, 0], at)))}"

    added = project.add_model(table(tmp_path, "file,blue,green,red", truth), name="t")
    assert "It is never wrong" in str(added["set_up"]["warnings"])


def test_a_confidence_may_always_be_that_of_the_second_of_two_labels(tmp_path):
    project = bovw.run(write_tints(tmp_path / "data", 12, TINTS[:2]), **QUICK)
    lines = ["file,prediction,probability"]
    for number in range(12):
        # Taken for blue's own, 0.45 would make these mistakes surer than the true blues.
        guess, chance = ("blue", 0.45) if number % 2 else ("green", 0.9)
        lines += [f"blue-{number}.png,blue,0.1", f"green-{number}.png,{guess},{chance}"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    added = project.add_model(tmp_path / "t.csv", name="t")
    assert added["accuracy"] < added["map"] == 1


def test_a_column_that_could_be_the_truth_is_asked_about(project, tmp_path):
    file = table(tmp_path, "file,class", lambda path, at, _: f"{path},{TINTS[at]}")
    with pytest.raises(ModelError, match="the truth or the answer"):
        project.add_model(file, name="t")
    assert project.add_model(file, name="t", output="class")["accuracy"] == 1


def test_a_score_that_could_be_of_either_class_is_asked_about(tmp_path):
    project = bovw.run(write_tints(tmp_path / "data", 12, TINTS[:2]), **QUICK)
    lines = [
        f"{name}-{n}.png,{name},{0.9 - 0.8 * at:.1f}"
        for at, name in enumerate(TINTS[:2])
        for n in range(12)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["file,label,score", *lines]))
    with pytest.raises(ModelError, match="could be that of blue or of green"):
        project.add_model(tmp_path / "t.csv", name="t")
    assert project.add_model(tmp_path / "t.csv", name="t", labels="blue")["accuracy"] == 1
