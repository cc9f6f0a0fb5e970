"""Translates SPIR-V to LLVM IR and back, and runs kernels and shaders on the CPU.

`load` gives a `Module`, from which all else follows. `spirl.testing` has assertions for pytest.
"""

from ._errors import Error, FaultError, InvalidError, LimitError, UnsupportedError, UsageError
from ._module import Module, link, load
from ._native import Kernel
from ._reports import Comparison, EntryPointReport, Evidence, Report
from ._types import Data, Grid, Image, Options, Parameter, Uniform

__all__ = [
    "Comparison",
    "Data",
    "EntryPointReport",
    "Error",
    "Evidence",
    "FaultError",
    "Grid",
    "Image",
    "InvalidError",
    "Kernel",
    "LimitError",
    "Module",
    "Options",
    "Parameter",
    "Report",
    "Uniform",
    "UnsupportedError",
    "UsageError",
    "link",
    "load",
]
