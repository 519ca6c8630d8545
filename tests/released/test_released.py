"""What release 474c2f4 offered and wrote still works. `record.py` made the files with it."""

import json
import pickle
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

FILES = Path(__file__).with_name("files")
RELEASED = json.loads((FILES / "interface.json").read_text())
interface = runpy.run_path(str(FILES.with_name("interface.py")))
# scikit-learn warns of any pickle from another of its versions.
pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle")


@pytest.fixture
def stored(cli):
    shutil.copytree(FILES, ".", dirs_exist_ok=True)
    return pd.read_csv("pets.csv")


@pytest.mark.parametrize("part", ["library", "flags"])
def test_names_parameters_and_flags_are_unchanged(part):
    now = interface[part]()
    assert {name: now.get(name) for name in RELEASED[part]} == RELEASED[part]
    owners = {name.partition("(")[0] for name in RELEASED["library"]} | {
        name.split()[0] for name in RELEASED["flags"]
    }
    for name in now.keys() - RELEASED[part].keys():
        if name.replace("(", " ").split()[0] in owners:
            required = now[name]["required"] if isinstance(now[name], dict) else False
            assert not (required or str(now[name]).endswith("KEYWORD_ONLY, required")), name
            assert not (str(now[name]).startswith("position") and "required" in now[name]), name


@pytest.mark.parametrize("call", RELEASED["json"])
def test_json_keeps_its_fields_and_their_types(cli, stored, call):
    now = interface["shape"](cli.json(*interface["CALLS"][call]))
    assert set(RELEASED["json"][call]) - now == set()


@pytest.mark.parametrize("review", ["review.csv", "review.xlsx"])
def test_its_review_files_apply(cli, stored, review):
    cli("clean", "pets.csv", "-t", "kind", "--decisions", review, "-o", "out.csv")
    stored.loc[[7, 82], "kind"] = ["cat", "fox"]
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), stored.drop(32).reset_index(drop=True))


def test_its_pickled_pipeline_predicts_and_fits_again(stored):
    X, y = stored.iloc[:, :3].to_numpy(), stored["kind"].to_numpy(str)
    pipeline = pickle.loads((FILES / "pipeline.pickle").read_bytes())
    assert "".join(label[0] for label in pipeline.predict(X)) == RELEASED["predictions"]
    assert pipeline[0].rounds_["intervals"][1]["cat"].ranges[0][0] == -np.inf
    assert "delta=0.6" in repr(pipeline)
    for again in (pipeline, clone(pipeline)):
        assert again.fit(X, y).score(X, y) > 0.9
        for (_, step), attributes in zip(again.steps, RELEASED["attributes"], strict=True):
            assert [name for name in attributes if not hasattr(step, name)] == []
