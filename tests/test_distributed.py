"""The Dask path, on two worker processes that the tests start on loopback."""

import os
import signal
import uuid
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_tables import arrow_tables
from dask.distributed import Client, LocalCluster, get_task_stream
from hypothesis import given, settings
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

from hostile_filter import HostilityFilter, distributed
from hostile_filter._dask import folders, regions

ROWS = 60_000
SIZES = {"sample_size": 20_000, "cell_size": 15_000}


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def noisy():
    X, truth = make_classification(ROWS, 12, n_informative=8, n_classes=3, flip_y=0, random_state=0)
    rng = np.random.default_rng(0)
    wrong = rng.random(ROWS) < 0.2
    y = np.where(wrong, (truth + rng.integers(1, 3, ROWS)) % 3, truth)
    frame = pd.DataFrame(X, np.arange(ROWS) * 2).add_prefix("x")
    return frame.assign(town=rng.choice(["a", "b"], ROWS), y=y), wrong


@pytest.fixture(scope="module")
def scored(client, noisy):
    return distributed.score(dd.from_pandas(noisy[0], 10), "y", **SIZES).compute()


def test_the_scores_carry_the_range_and_spare_a_pattern(client):
    rng, at = np.random.default_rng(0), np.arange(4_000)
    truth, is_z, is_flipped = rng.integers(2, size=4_000), at % 50 == 0, at % 20 == 1
    frame = pd.DataFrame(rng.normal(size=(4_000, 2)) + 6 * truth[:, None], columns=["a", "b"])
    frame = frame.assign(site=np.where(is_z, "Z", "A"), y=truth ^ is_z ^ is_flipped)
    scores = distributed.score(dd.from_pandas(frame, 3), "y", sample_size=2_000, cell_size=1_000)
    low, high = scores.attrs["noise_range"]
    assert low <= 0.05 and 0.06 < high < 0.1
    flagged = scores["flagged"].compute()
    assert not flagged[is_z].any() and flagged[is_flipped].mean() > 0.95


def test_it_finds_what_memory_finds(noisy, scored):
    (frame, wrong), scores = noisy, scored
    in_memory = HostilityFilter().fit(frame.drop(columns="y"), frame["y"]).error_probability_
    assert list(scores) == [*frame, "hostility", "error_probability", "suggested_label", "flagged"]
    assert scores.index.equals(frame.index)
    assert average_precision_score(wrong, scores["error_probability"]) == pytest.approx(
        average_precision_score(wrong, in_memory), abs=0.01
    )
    assert ((scores["suggested_label"] != frame["y"]) == scores["flagged"]).all()
    assert (scores["flagged"] == (scores["error_probability"] >= 0.5)).all()


def test_no_step_gathers_the_table(client, noisy, monkeypatch):
    learnt, learn = [], regions._learn
    monkeypatch.setattr(regions, "_learn", lambda s, *a: learnt.append(len(s.rows)) or learn(s, *a))
    with get_task_stream() as stream:
        distributed.score(dd.from_pandas(noisy[0], 10), "y", **SIZES)["hostility"].max().compute()
    largest = max(task["nbytes"] for task in stream.data if task.get("nbytes"))
    assert learnt[0] < 0.35 * ROWS
    assert 0 < largest < 0.4 * noisy[0].memory_usage().sum()


def test_losing_a_worker_changes_nothing(client, noisy, scored, monkeypatch, tmp_path):
    marker = tmp_path / "killed"

    def die_once_at_the_third_cell(cell, model):
        from hostile_filter._dask.tasks import score_placed_rows

        if cell.index[0] == 2 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return score_placed_rows(cell, model)

    monkeypatch.setattr(regions, "score_placed_rows", die_once_at_the_third_cell)
    again = distributed.score(dd.from_pandas(noisy[0], 10), "y", **SIZES).compute()
    assert marker.exists()
    pd.testing.assert_frame_equal(again, scored, check_exact=True)
    client.wait_for_workers(2, timeout=60)


@pytest.fixture
def folder(cli, mixed):
    mixed.loc[0, "kind"] = None
    Path("pets").mkdir()
    for at in range(4):
        mixed[50 * at : 50 * at + 50].astype({"size": "float32"}).to_parquet(
            f"pets/{at}.parquet", index=False
        )
    return "pets", "-t", "kind"


def test_the_commands_on_a_parquet_folder(client, cli, folder, flipped):
    table = (*folder, "--scheduler", client.scheduler.address)
    result = cli.json("clean", *table, "-o", "kept", "--removed", "gone")
    assert (result["removed"], result["unlabelled"]) == (8, 1)
    assert pd.read_parquet("gone")["id"].tolist() == (flipped + 1).tolist()
    assert pq.read_table("kept").schema.equals(pq.read_table("pets").schema)
    assert pq.read_table("kept").num_rows == 192

    assert "Weighed down 8" in cli("clean", *table, "-o", "weighted", "--action", "reweight").stdout
    light = pd.read_parquet("weighted")["sample_weight"].to_numpy() < 0.5
    assert np.flatnonzero(light).tolist() == flipped.tolist()
    assert sorted(s["row"] for s in cli.json("score", *table)["suspects"]) == (flipped + 1).tolist()
    assert "exists" in cli.error("clean", *table, "-o", "kept")


def test_a_folder_is_listed_once_and_alike_with_or_without_a_scheduler(
    client, cli, folder, flipped
):
    Path("pets/2.parquet").rename("pets/2")
    Path("pets/3.parquet").rename("pets/10.parquet")
    Path("pets/README.md").write_text("Our pets")
    Path("pets/_SUCCESS").touch()
    pd.DataFrame({"id": []}).to_parquet("pets/0-empty.parquet")
    on_dask = "--scheduler", client.scheduler.address
    for output in (("-o", "kept.parquet"), ("-o", "kept", *on_dask)):
        result = cli.json("clean", *folder, *output)
        assert result["flagged_rows"] == (flipped + 1).tolist()
        assert "Skipped 'README.md' in" in result["notices"][0]
    assert pq.read_table("kept").equals(pq.read_table("kept.parquet"))

    whole = Path("pets/1.parquet").read_bytes()
    for damaged in (whole[:-20], whole[:4] + bytes(2000) + whole[2004:]):
        Path("pets/1.parquet").write_bytes(damaged)
        assert "pets/1.parquet' is no readable" in cli.error("clean", *folder, "-o", "x", *on_dask)
    assert not list(Path().glob("*x*"))


def test_a_lost_scheduler_is_named(cli, folder, monkeypatch):
    options = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    cluster, learn = LocalCluster(n_workers=1, **options), regions._learn
    monkeypatch.setattr(folders, "PATIENCE", 1)
    monkeypatch.setattr(regions, "_learn", lambda *given: (cluster.close(), learn(*given))[1])
    address = cluster.scheduler_address
    assert f"Lost the Dask scheduler at '{address}'" in cli.error(
        "clean", *folder, "-o", "kept", "--scheduler", address
    )


@settings(max_examples=6)
@given(arrow_tables(every_type=True))
def test_any_arrow_table_comes_back_from_dask(client, cli, table):
    name = uuid.uuid4().hex
    Path(name).mkdir()
    for at, part in enumerate([table[:0], table[:25], table[25:]]):
        pq.write_table(part, f"{name}/{at}.parquet")
    words = "-t", "y", "-o", f"{name}.out", "--scheduler", client.scheduler.address
    assert cli.json("clean", name, *words)["flagged_rows"] == [8]
    stored, written = pq.read_table(name), pq.read_table(f"{name}.out")
    assert written.schema.equals(stored.schema, check_metadata=True)
    assert written.equals(pa.concat_tables([stored[:7], stored[8:]]))


@pytest.fixture
def messy_folder(cli, messy, monkeypatch):
    monkeypatch.setattr(regions, "SAMPLE_SIZE", 3000)
    monkeypatch.setattr(regions, "CELL_SIZE", 1500)
    messy.to_parquet("messy.parquet", index=False)
    Path("messy").mkdir()
    for at, rows in enumerate(np.array_split(np.arange(len(messy)), 5)):
        messy.iloc[rows].to_parquet(f"messy/{at}.parquet", index=False)
    return "-t", "kind", "--categorical", "shop"


def test_a_messy_folder_gives_what_memory_gives(client, cli, messy_folder):
    on_dask = "messy", *messy_folder, "--scheduler", client.scheduler.address
    in_memory = "messy.parquet", *messy_folder
    theirs, ours = (
        cli.json("clean", *on_dask, "-o", "kept"),
        cli.json("clean", *in_memory, "-o", "kept.pq"),
    )
    assert pq.read_table("kept").to_pylist() == pq.read_table("kept.pq").to_pylist()
    assert theirs == ours | {
        "noise_range": pytest.approx(ours["noise_range"], abs=0.005),
        "answer": theirs["answer"],
        "output": "kept",
        "noise_rate": pytest.approx(ours["noise_rate"], abs=0.002),
    }
    # The first sentence gives the range in rows, which is compared above.
    assert len({found["answer"]["uncertainty"].partition(". ")[2] for found in (ours, theirs)}) == 1
    assert ours["removed"] > 200
    assert {"merged-labels", "unlabelled", "stray-cells", "left-out", "conflicts"} <= set(
        ours["notice_codes"]
    )

    theirs, ours = (cli.json("score", *table, "--top", "1000") for table in (on_dask, in_memory))
    assert theirs.keys() == ours.keys()
    for key in ("notices", "notice_codes", "rows", "mislabelled", "conflicts"):
        assert theirs[key] == ours[key]
    wrong = [
        {(s["row"], s["label"], s["suggestion"], *s) for s in r["suspects"][: r["mislabelled"]]}
        for r in (theirs, ours)
    ]
    assert wrong[0] == wrong[1]
    assert all("points to" in s["reason"] for s in theirs["suspects"][:20])


@pytest.mark.parametrize("ids", [["id"], ["ID", "shop"]])
def test_suspects_have_the_ids_that_they_have_in_memory(client, cli, messy_folder, ids):
    options = "-t", "kind", "--top", "1000", *(f"--id={name}" for name in ids)
    theirs, ours = (
        {s["row"]: s["id"] for s in found["suspects"][: found["mislabelled"]]}
        for found in (
            cli.json("score", "messy", *options, "--scheduler", client.scheduler.address),
            cli.json("score", "messy.parquet", *options),
        )
    )
    assert theirs == ours and len(ours) > 200
    assert all(own.split(", ")[0] == str(row - 1) for row, own in theirs.items())


def test_codes_are_classes_on_dask_only_if_stated(client, cli):
    at = np.arange(600) % 30
    Path("codes").mkdir()
    table = pd.DataFrame({"x": at + np.random.default_rng(0).normal(0, 0.1, 600), "y": at + 0.5})
    table.to_parquet("codes/all.parquet")
    words = "score", "codes", "-t", "y", "--scheduler", client.scheduler.address
    assert "looks continuous" in cli.error(*words)
    assert cli.json(*words, "--target-type", "classes")["rows"] == 600


def test_the_gate_works_on_dask(client, cli, folder):
    words = "score", *folder, "--scheduler", client.scheduler.address, "--fail-above"
    assert cli.json(*words, "10%")["gate"]["passed"]
    assert "the limit is 2.0%" in cli.error(*words, "2%", status=3)


def test_the_scores_can_be_described_and_written(client, messy, tmp_path):
    scores = distributed.score(dd.from_pandas(messy, 3), "kind")
    scores.to_parquet(tmp_path / "scores")
    written = pd.read_parquet(tmp_path / "scores")
    assert written["hostility"].isna().sum() == 3
    assert set(written["suggested_label"].dropna()) == {"cat", "dog", "fox"}
    assert (
        scores[["hostility", "error_probability"]].describe().compute().loc["count", "hostility"]
        == len(messy) - 3
    )


def test_dask_refuses_by_name_what_it_does_not_offer(cli, folder, pets):
    words = "score", *folder, "--scheduler", "tcp://127.0.0.1:1", "--reference", pets
    assert "does not offer --reference" in cli.error(*words, status=2)


def test_copies_and_groups_do_not_vouch_on_dask_either(client, cli, monkeypatch):
    monkeypatch.setattr(regions, "CELL_SIZE", 1000)
    rng = np.random.default_rng(0)
    truth, person = rng.integers(2, size=700), np.repeat(np.arange(700), 3)
    X = rng.normal(size=(700, 6)) + 4 * truth[:, None]
    frame = (
        pd.DataFrame(X[person]).add_prefix("x").assign(y=(truth ^ (np.arange(700) < 50))[person])
    )
    frame.to_parquet("copies.parquet")
    frame["x0"] += 0.01 * rng.normal(size=2100)
    frame.assign(person=person).to_parquet("people.parquet")
    words = "-t", "y", "--scheduler", client.scheduler.address
    result = cli.json("clean", "copies.parquet", *words, "-o", "a")
    assert result["flagged_rows"] == list(range(1, 151))
    assert result["notice_codes"] == ["copies"] and "1,400 rows" in result["notices"][0]
    result = cli.json("clean", "people.parquet", *words, "--group", "person", "-o", "b")
    assert result["flagged_rows"] == list(range(1, 151))


def test_checked_rows_text_and_probabilities_on_dask(client, cli, monkeypatch):
    monkeypatch.setattr(regions, "CELL_SIZE", 1000)
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(2, size=2000), np.arange(2000) % 20 == 0
    words = np.array([["refund", "price", "charge"], ["crash", "screen", "broken"]])
    notes = [
        f"{' '.join(rng.choice(words[own], 3))} case {at} from the desk"
        for at, own in enumerate(truth)
    ]
    frame = pd.DataFrame({"x": rng.normal(size=2000), "note": notes, "y": truth ^ wrong})
    frame["gold"] = pd.Series(truth).where(np.arange(2000) % 13 == 0)
    frame.assign(p0=0.9 - 0.8 * truth, p1=0.1 + 0.8 * truth).to_parquet("in.parquet")
    table = (
        "in.parquet",
        "-t",
        "y",
        "--verified-column",
        "gold",
        "--scheduler",
        client.scheduler.address,
    )
    for at, source in enumerate(
        [("--ignore", "p0", "--ignore", "p1"), ("--ignore", "note", "--proba", "p")]
    ):
        result = cli.json("clean", *table, *source, "--action", "relabel", "-o", f"out{at}")
        assert pd.read_parquet(f"out{at}")["y"].tolist() == truth.tolist()
        assert (result["checked"], result["relabelled"]) == (154, 100)
        assert result["noise_interval"][0] < 0.05 < result["noise_interval"][1]


def test_a_vector_column_on_dask(client, cli, blobs, flipped):
    X, y = blobs
    pd.DataFrame({"v": list(X), "y": y}).to_parquet("in.parquet")
    cli("clean", "in.parquet", "-t", "y", "-o", "out", "--scheduler", client.scheduler.address)
    assert pq.read_table("out")["v"].to_pylist() == np.delete(X, flipped, axis=0).tolist()


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(5, 205, name="key"), pd.Index([f"r{at}" for at in range(200)])]
)
def test_a_stored_index_comes_back_from_dask(client, cli, mixed, flipped, index):
    named = mixed.set_index(index)
    named.to_parquet("in.parquet")
    cli("clean", "in.parquet", "-t", "kind", "-o", "out", "--scheduler", client.scheduler.address)
    expected = pd.read_parquet("in.parquet").drop(named.index[flipped])
    pd.testing.assert_frame_equal(pd.read_parquet("out"), expected)


@pytest.mark.parametrize("origin", ["frames", "files", "some columns of files"])
def test_scores_line_up_where_each_index_starts_at_0(messy, tmp_path, origin):
    messy = messy[:1_500].assign(spare="x" * 500)
    parts = [messy[start : start + 250].reset_index(drop=True) for start in range(0, 1_500, 250)]
    for at, part in enumerate(parts):
        part.to_parquet(tmp_path / f"{at}.parquet")
    columns = ["id", "size", "depth", "kind"] if origin.startswith("some") else None
    table = (
        dd.from_map(lambda at: parts[at], range(6))
        if origin == "frames"
        else (dd.read_parquet(tmp_path, columns=columns))
    )
    scores = distributed.score(table, "kind")
    whole = scores.compute()
    assert whole["id"].tolist() == list(range(1_500)) and whole.index.is_unique
    kept = scores[scores.error_probability < 0.5]
    assert (
        kept["id"].compute().tolist() == np.flatnonzero(whole["error_probability"] < 0.5).tolist()
    )
    # By the old index, Dask would pair each score with some row of that number.
    with pytest.raises(TypeError, match="not aligned"):
        table[~scores.flagged].compute()


@pytest.mark.parametrize("shape", ["filtered", "two folders", "named index", "rising index"])
@pytest.mark.usefixtures("client")  # On a cluster, Dask aligns frames in another way.
def test_frames_that_dask_rewrites_keep_their_rows_beside_the_scores(noisy, tmp_path, shape):
    frame, wrong = noisy[0][:3_000].assign(wrong=noisy[1][:3_000]), noisy[1][:3_000]
    for name, rows in {"a": frame[:1_500], "b": frame[1_500:]}.items():
        dd.from_pandas(rows, 3).to_parquet(tmp_path / name, write_index=False)
    a, b = dd.read_parquet(tmp_path / "a"), dd.read_parquet(tmp_path / "b")
    table = {
        "filtered": lambda: a[a.x0 > -1],
        "two folders": lambda: dd.concat([a, b])[[name for name in frame if name != "town"]],
        "named index": lambda: dd.from_pandas(frame.set_index("town"), 3, sort=False),
        "rising index": lambda: dd.from_pandas(frame, 3).clear_divisions(),
    }[shape]()
    scored = distributed.score(table, "y", ignore=["wrong"])
    rows, kept = table.compute(), scored[~scored.flagged].compute()
    assert kept["wrong"].mean() < wrong.mean() / 2 and len(kept) > 0.8 * len(rows)
    assert scored["x0"].compute().tolist() == rows["x0"].tolist()
    assert "town" in kept or shape == "two folders"
    if shape == "rising index":
        assert sorted(table[~scored.flagged].compute().index) == kept.index.tolist()


def test_a_frame_that_has_scores_already_is_refused(noisy):
    with pytest.raises(ValueError, match="already has a column 'flagged'"):
        distributed.score(dd.from_pandas(noisy[0].assign(flagged=1), 2), "y")
