"""What the native part asks of NumPy, off the path of an ordinary launch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# That of OpenCL's widest type, `double16`.
_ALIGNMENT = 128


def shared(value: Any) -> NDArray[Any] | None:
    """An array over the same memory, if the value has a buffer. A NumPy record counts."""
    if isinstance(value, np.generic):
        if not isinstance(value, np.void):
            return None
        record = np.array(value)
        record.flags.writeable = False
        return record
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None


def dense_copy(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that is aligned, in C order and in this machine's byte order."""
    memory = np.zeros(array.nbytes + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    copy: NDArray[Any] = np.ndarray(array.shape, array.dtype.newbyteorder("="), memory, start)
    copy[...] = array
    return copy
