"""What a caller expects of any scikit-learn estimator, beyond the common checks."""

import datetime
import importlib.util
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

from hostile_filter import F5Selector, HostilityFilter, HostilityWeightedClassifier, audit
from hostile_filter._estimators import step_parameters
from hostile_filter._inputs.table import read_table
from hostile_filter._runtime import blas, threads
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._runtime.compiling import kernel


def test_numpys_global_seed_makes_none_repeatable(blobs):
    runs = []
    for seed in (1, 1, 2):
        np.random.seed(seed)  # noqa: NPY002
        runs.append(HostilityFilter(random_state=None).fit(*blobs).hostility_.tolist())
    assert runs[0] == runs[1] != runs[2]


def test_columns_named_by_numbers_are_found_in_any_order(blobs):
    X, y = pd.DataFrame(blobs[0] * [1, -1, 1, -1], columns=[10, 20, 30, 40]), blobs[1]
    selector = F5Selector(1).fit(X, y)
    assert selector.transform(X.iloc[:, ::-1]).equals(selector.transform(X))
    model = HostilityWeightedClassifier(LogisticRegression()).fit(X, y)
    assert model.predict(X.iloc[:, ::-1]).tolist() == model.predict(X).tolist()


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def overlap(read):
    """The fit that began first ends first, on another thread. Return what `read` saw meanwhile."""
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        first, second = serial_blas(), serial_blas()
        one.submit(first.__enter__).result(), other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        during = other.submit(read).result()
        other.submit(second.__exit__, None, None, None).result()
        return during, one.submit(read).result(), other.submit(read).result()


def test_overlapping_fits_give_blas_its_threads_back(blobs):
    usual = blas_threads()
    assert overlap(blas_threads) == ({1}, usual, usual)
    with threadpool_limits(3, "blas"):
        with serial_blas():
            assert blas_threads() == {1}
        with ThreadPoolExecutor(3) as pool:
            list(
                pool.map(lambda m: HostilityFilter(method=m).fit(*blobs), ["ensemble", "paper"] * 2)
            )
        assert blas_threads() == {3}
    assert blas_threads() == usual


def test_a_blas_with_a_limit_for_each_thread():
    class Library(threading.local):
        num_threads = 8

        def set_num_threads(self, count):
            self.num_threads = count

    library = Library()
    with patch.object(blas, "_blas_libraries", lambda: [library]):
        assert overlap(lambda: library.num_threads) == (1, 8, 8)
        with serial_blas():
            assert threads.run_all(lambda _: library.num_threads, range(2), 2) == [1, 1]


@pytest.mark.parametrize("method", ["set_fit_request", "set_fit_resample_request"])
def test_groups_arrive_under_another_name(blobs, method):
    wards = np.arange(200) // 10
    with sklearn.config_context(enable_metadata_routing=True):
        cleaner = getattr(HostilityFilter(), method)(groups="ward")
        steps = sklearn.clone(make_pipeline(cleaner, LogisticRegression())).fit(*blobs, ward=wards)
    wanted = HostilityFilter().fit(*blobs, groups=wards).hostility_
    assert steps[0].hostility_.tolist() == wanted.tolist()


@pytest.mark.parametrize("method", ["fit", "fit_resample"])
def test_groups_that_a_pipeline_would_drop_are_an_error(blobs, method):
    class Renamed:
        steps = (("clean", HostilityFilter()),)

        def fit(self, X, y, **params):
            return params

        fit_resample = fit_transform = fit_predict = fit

    with patch.object(step_parameters, "Pipeline", Renamed):
        step_parameters.deliver_step_parameters(HostilityFilter)
    assert getattr(Renamed(), method)(*blobs, model__weight=1) == {"model__weight": 1}
    with pytest.raises(ValueError, match=r"'clean__groups'.*enable_metadata_routing"):
        getattr(Renamed(), method)(*blobs, clean__groups=np.arange(200))
    with sklearn.config_context(enable_metadata_routing=True):
        assert getattr(Renamed(), method)(*blobs, groups=1) == {"groups": 1}


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc", "the disk"])
def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch, damaged):
    module = tmp_path / "kernels.py"
    module.write_text(
        f"from {kernel.__module__} import kernel\n@kernel\ndef twice(x): return 2 * x"
    )

    def run():
        spec = importlib.util.spec_from_file_location("kernels", module)
        spec.loader.exec_module(fresh := importlib.util.module_from_spec(spec))
        monkeypatch.setitem(sys.modules, "kernels", fresh)
        assert fresh.twice(4) == 8
        return fresh.twice.compiled.stats.cache_hits.total()

    if damaged == "the disk":
        with patch("os.replace", side_effect=OSError(28, "No space left")):
            assert [run(), run()] == [0, 0]
        return
    run()
    (path,) = tmp_path.rglob(damaged)
    path.write_bytes(path.read_bytes()[:40])
    assert [run(), run(), run()] == [0, 0, 1]


def test_an_array_and_its_frame_get_the_same_roles(blobs):
    X, y = np.column_stack([np.arange(200.0), blobs[0]]), blobs[1]
    for same in (X, pd.DataFrame(X)):
        assert [column.role for column in read_table(same, y).columns] == [
            "identifier",
            *["number"] * 4,
        ]


def test_arrow_backed_columns(mixed, flipped):
    extra = {
        "day": [datetime.date(2024, 1, 1 + at % 9) if at else None for at in range(200)],
        "tags": [["a"], []] * 100,
        "owner": [{"age": at % 3} for at in range(200)],
        "at": [datetime.time(at % 24) for at in range(200)],
        "took": [datetime.timedelta(at % 7) for at in range(200)],
        "gene": pa.array(["AA", "Aa"] * 100).dictionary_encode(),
    }
    table = pa.table(pa.Table.from_pandas(mixed).to_pydict() | extra)
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    X, y = frame.drop(columns="kind"), frame["kind"]
    kept = HostilityFilter().fit_resample(X, y)[0]
    assert kept.dtypes.equals(X.dtypes) and kept.index.equals(X.index.delete(flipped))
    roles = [column["role"] for column in audit(frame, "kind", model="tree").to_dict()["columns"]]
    assert roles[-6:] == ["date", "category", "category", "number", "number", "category"]
