"""Plain values that describe a launch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Lengths = int | Sequence[int]


@dataclass(frozen=True, kw_only=True)
class Options:
    """How code is compiled and run."""

    checked: bool = True
    """Raise `FaultError` at a stray access. Without it, one can end the interpreter."""
    races: bool = False
    """Raise it at a data race too. The launch is then slow, and on one thread."""
    robust: bool = False
    """In place of the checks, let a read outside a buffer give zeros and a write do nothing."""
    steps: int = 100_000_000
    """How often a checked work-item may go round its loops."""
    threads: int | None = None
    """By default `SPIRL_THREADS`, or one for each core."""
    cpu: str | None = None
    """The CPU to compile for, such as `x86-64-v3`."""
    width: int | None = None
    """The work-items that run as SIMD lanes."""
    sub_group_size: int | None = None
    """A power of two up to 64. By default, the lanes of the CPU's vectors."""
    plan: str = ""
    """Choices to make in place of the planner: any part of the last line of `explain`."""
    events: int | None = None
    """The rays, calls or hits that each record of a ray-tracing stage has room for."""
    debug: bool = False
    """Keep source lines, and register the code with gdb and perf."""


@dataclass(frozen=True)
class Grid:
    """A range of either `items` or `groups`, x first. `local` is the size of a group."""

    items: Lengths | None = None
    groups: Lengths | None = None
    local: Lengths | None = None
    offset: Lengths | None = None


@dataclass(frozen=True, eq=False)
class Image:
    """An array of [layers x] [depth x] [height x] width [x channels], with more to say of it."""

    array: NDArray[Any]
    format: str | None = None
    """Such as `srgba8`. By default it follows from the array."""
    mips: bool | Sequence[NDArray[Any]] = False
    """The levels after the first, or `True` to have them made."""
    sampler: str | None = None
    """For a combined image and sampler, such as `nearest,clamp-to-edge`."""


@dataclass(frozen=True, eq=False)
class Uniform:
    """An array or a record as the one value for all items of a map or a reduction."""

    value: Any


@dataclass(frozen=True, eq=False)
class Data:
    """An array that a function of a map or a reduction gets a pointer to."""

    value: NDArray[Any]


@dataclass(frozen=True)
class Parameter:
    """Something that a launch must be given."""

    name: str
    description: str
    dtype: str | None
    """The type of its numbers, if they all have one."""
    components: int | None
    """The length of a vector or of a stage's record, and 1 for a scalar."""
    binding: tuple[int, int] | None
    is_input: bool
    """Whether it is an input of a pipeline's stage."""
    may_be_written: bool
