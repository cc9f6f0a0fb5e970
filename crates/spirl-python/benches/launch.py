"""Times launches from Python, to set beside the cases `launch/` of `cargo bench`."""

import timeit
import tracemalloc
from functools import partial

import numpy as np
import spirl

saxpy = spirl.load("spirv-samples/saxpy.spv").kernel(None, spirl.Options(checked=False))
for items, number in (1, 100_000), (4096, 100_000), (1 << 18, 2000):
    x, y = np.ones(items, np.float32), np.ones(items, np.float32)
    launch = partial(saxpy, items, 0.0, x, y)
    seconds = min(timeit.repeat(launch, number=number, repeat=5)) / number
    tracemalloc.start()
    launch()
    allocated = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"python/launch/{items:<10} {1e6 * seconds:10.2f} µs, {allocated} bytes allocated")
