import ctypes

import numpy as np
import pytest

from hostile_filter._runtime.arrays import row_sums

SIGNALLING_NAN = 0x7F800001


class Litter(ctypes.Structure):
    _fields_ = [("words", ctypes.c_uint32 * 8_000)]


@pytest.mark.parametrize("width", [4, 5, 6])
@pytest.mark.parametrize("n_rows", [198, 199, 200])
def test_row_sums_are_right_and_silent_whatever_lies_on_the_stack(n_rows, width):
    rows = np.random.default_rng(0).random((n_rows, width), np.float32)
    litter = Litter((SIGNALLING_NAN,) * 8_000)
    for weights in (None, rows[0]):
        with np.errstate(all="raise"):
            # An argument passed by value is copied to the stack, and stays there.
            ctypes.pythonapi.Py_IsInitialized(litter)
            sums = row_sums(rows, weights)
        assert sums == pytest.approx(np.sum(rows * (1 if weights is None else weights), axis=1))
