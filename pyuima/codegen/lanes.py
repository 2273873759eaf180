"""Arithmetic on several numbers at once, for a recursion that is run at several parameter vectors.

A recursion waits for each result before it can start on the next, so the processor's vector instructions carry `LANES`
copies of it in about the time of one. A kernel takes arrays whose last axis holds the lanes, and drops that axis with
`as_lanes`. Its entries then add, subtract, multiply and divide as numbers do. Interpreted, they are NumPy's vectors.
Import `lane_type` before such a kernel is compiled.
"""

import math

import numpy as np

from pyuima.arrays import Array

LANES = 8


def as_lanes(array: Array) -> Array:
    """A contiguous array (..., LANES), as an array of vectors."""
    return array


def lane_array(*shape: int) -> Array:
    """An empty array (*shape, LANES) whose vectors each fill one line of the processor's cache."""
    size = math.prod(shape) * LANES
    spare = np.empty(size + LANES)
    first = -(spare.ctypes.data // spare.itemsize) % LANES
    return spare[first : first + size].reshape(*shape, LANES)
