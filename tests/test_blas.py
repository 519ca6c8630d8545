import ctypes
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from hostile_filter import score_labels
from hostile_filter._runtime.blas import quiet_products, serial_blas
from hostile_filter._runtime.threads import run_all

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SIGNALLING_NAN = 0x7F800001
# Their product sets the flag for an invalid value on any processor.
ZEROS, INFINITIES = np.zeros((5, 5), np.float32), np.full(5, np.inf, np.float32)


class Litter(ctypes.Structure):
    _fields_ = [("words", ctypes.c_uint32 * 8_000)]


@contextmanager
def littered_stack():
    """Before each line of the package, leave values that set the flag if BLAS touches them."""
    litter, usual = Litter((SIGNALLING_NAN,) * 8_000), sys.gettrace()

    def trace(frame, event, argument):
        # An argument passed by value is copied to the stack, and stays there.
        ctypes.pythonapi.Py_IsInitialized(litter)
        return trace if frame.f_globals.get("__name__", "").startswith("hostile_filter") else None

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(usual)


@pytest.mark.parametrize("product", [np.matmul, np.dot])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_product_is_silent_on_any_thread(product, n_jobs):
    with serial_blas():
        results = run_all(lambda _: product(ZEROS, INFINITIES), range(2), n_jobs)
    assert np.isnan(results).all()


def test_any_other_invalid_value_warns_from_its_own_line():
    with pytest.warns(RuntimeWarning) as caught, quiet_products(), quiet_products():
        ZEROS / ZEROS
    assert [(str(each.message), each.filename) for each in caught] == [
        ("invalid value encountered in divide", __file__)
    ]


def test_the_callers_choices_hold_inside_and_after():
    usual = np.geterr()
    with np.errstate(invalid="raise"), quiet_products(), pytest.raises(FloatingPointError):
        ZEROS / ZEROS
    with np.errstate(invalid="ignore"), quiet_products():
        ZEROS / ZEROS
    with quiet_products():
        pass
    assert (np.geterr(), np.geterrcall()) == (usual, None)


@pytest.mark.parametrize("target_type", ["classes", "ordered", "continuous"])
@pytest.mark.parametrize(("n_rows", "n_columns", "n_labels"), [(5, 2, 2), (198, 5, 5)])
def test_scoring_is_silent_whatever_lies_on_the_stack(target_type, n_rows, n_columns, n_labels):
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    y = X[:, 0].argsort().argsort() * n_labels // n_rows
    usual = score_labels(X, y, target_type=target_type)
    with littered_stack():
        scores = score_labels(X, y, target_type=target_type)
        assert len(scores.suspects(1)) == len(usual.suspects(1))
    assert scores.rows.equals(usual.rows)
