"""Checks PyOpenCL's arrays, reductions, scans and sort against NumPy, on the first platform."""

import numpy as np
import pyopencl as cl
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import array, clmath
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.scan import GenericScanKernel

# No multiple of a group size, and long enough for several levels of a scan.
LENGTH = 100_003
random = np.random.default_rng(1)


def arithmetic(queue: cl.CommandQueue) -> None:
    for dtype, tolerance in ((np.float32, 1e-5), (np.float64, 1e-13)):
        x, y = random.uniform(1, 2, (2, LENGTH)).astype(dtype)
        a, b = array.to_device(queue, x), array.to_device(queue, y)
        assert_allclose((2 * a + b / a).get(), 2 * x + y / x, rtol=tolerance)
        assert_allclose(clmath.exp(a[7:]).get(), np.exp(x[7:]), rtol=tolerance)


def reductions(queue: cl.CommandQueue) -> None:
    whole, real = random.integers(-1000, 1000, LENGTH, np.int32), random.random(LENGTH)
    a, b = array.to_device(queue, whole), array.to_device(queue, real)
    assert_array_equal(array.sum(a).get(), whole.sum())
    assert_array_equal(array.max(b).get(), real.max())
    assert_allclose(array.dot(b, b).get(), real @ real, rtol=1e-12)


def scans(queue: cl.CommandQueue) -> None:
    values = random.integers(-1000, 1000, LENGTH, np.int32)
    a = array.to_device(queue, values)
    assert_array_equal(array.cumsum(a).get(), values.cumsum())

    kept, count, _ = copy_if(a, "ary[i] > 300")
    assert_array_equal(kept.get()[: count.get()], values[values > 300])

    running_maximum = GenericScanKernel(
        queue.context,
        np.int32,
        arguments="__global int *values",
        input_expr="values[i]",
        scan_expr="max(a, b)",
        neutral="INT_MIN",
        output_statement="values[i] = item;",
    )
    running_maximum(a, queue=queue)
    assert_array_equal(a.get(), np.maximum.accumulate(values))


def sorting(queue: cl.CommandQueue) -> None:
    keys = random.integers(0, 1 << 12, LENGTH, np.int32)
    sort = RadixSort(queue.context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    (result,), _ = sort(array.to_device(queue, keys), key_bits=12)
    assert_array_equal(result.get(), np.sort(keys))


def main() -> None:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    for check in (arithmetic, reductions, scans, sorting):
        check(queue)


if __name__ == "__main__":
    main()
