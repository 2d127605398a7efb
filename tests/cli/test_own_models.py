from tests.external.graphs import colour_model, write_tints


def test_a_model_is_added_used_by_its_name_and_removed(bovw, tmp_path):
    bovw("run -o t.bovw --words 12 --classifiers logistic --json", write_tints(tmp_path / "tints"))
    file = colour_model(tmp_path / "m.onnx", channels="bgr")
    added = bovw("add-model t.bovw --name mine --labels blue,green,red", file)
    assert "mine is right on 100.0% of the test images" in added.out
    assert "bgr" in added.out.lower()
    assert bovw("results t.bovw --json").json["classifiers"]["mine"]["accuracy"] == 1
    assert bovw("audit t.bovw --classifier mine --json").json["classifier"] == "mine"
    image = tmp_path / "tints/red/red-0.png"
    assert "red" in str(bovw("classify t.bovw --classifier mine --json", image).json)
    assert bovw("remove-model t.bovw mine").code == 0
    assert "mine" not in bovw("results t.bovw --json").json["classifiers"]


def test_a_checkpoint_is_refused_with_the_way_out(bovw, tmp_path):
    (tmp_path / "model.pt").write_bytes(b"PK")
    refused = bovw("add-model p.bovw --name mine", tmp_path / "model.pt")
    assert refused.code
    assert "Export the model to ONNX" in " ".join(refused.err.split())
