import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pa4.kit import close

NUMBERS = st.sampled_from([0.0, 5e-5, 1.0, 1.001, 1e6, 1e6 + 1, math.inf, -math.inf, math.nan])


@given(NUMBERS, NUMBERS)
def test_closeness_is_that_of_the_standard_library(got, expected):
    is_close = math.isclose(got, expected, rel_tol=1e-4, abs_tol=1e-4)
    assert close(np.array([got]), np.array([expected])) == is_close


def test_no_finite_number_is_close_to_infinity():
    assert not close(np.array([-1e30]), np.array([-math.inf]))
