"""What a caller expects of any scikit-learn estimator, beyond the common checks."""

import datetime
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

from hostile_filter import F5Selector, HostilityFilter, HostilityWeightedClassifier, audit
from hostile_filter._inputs.table import read_table
from hostile_filter._runtime.threads import serial_blas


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


def test_overlapping_fits_give_blas_its_threads_back(blobs):
    with threadpool_limits(2, "blas"):
        first, second = serial_blas(), serial_blas()
        first.__enter__(), second.__enter__(), first.__exit__()
        assert blas_threads() == {1}
        second.__exit__()
        with ThreadPoolExecutor(3) as pool:
            list(
                pool.map(lambda m: HostilityFilter(method=m).fit(*blobs), ["ensemble", "paper"] * 2)
            )
        assert blas_threads() == {2}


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
        "took": [datetime.timedelta(at % 5) for at in range(200)],
        "gene": pa.array(["AA", "Aa"] * 100).dictionary_encode(),
    }
    table = pa.table(pa.Table.from_pandas(mixed).to_pydict() | extra)
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    X, y = frame.drop(columns="kind"), frame["kind"]
    kept = HostilityFilter().fit_resample(X, y)[0]
    assert kept.dtypes.equals(X.dtypes) and kept.index.equals(X.index.delete(flipped))
    roles = [column["role"] for column in audit(frame, "kind", model="tree").to_dict()["columns"]]
    assert roles[-6:] == ["date", "category", "category", "number", "number", "category"]
