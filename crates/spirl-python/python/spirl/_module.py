"""A module, and how to get one."""

import json
import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native, _reports
from ._errors import Error, UsageError
from ._reports import Comparison, Report
from ._types import Data, Options, Uniform

Builtins = Literal["opencl1.2", "opencl2.0", "spirv"]
Call = tuple[Any, ...]
_Lengths = tuple[tuple[tuple[int, int], int], ...]

_OPTIONS = Options()
_COMPARISON = Comparison()
# The arrays that a checked launch can reach by their addresses.
_MOST_ADDRESSED = 16


@lru_cache(maxsize=8)
def _runtime(options: Options, lengths: _Lengths, addressed: int) -> _native.Runtime:
    return _native.Runtime(options, lengths, addressed)


def _warn(messages: Iterable[str]) -> None:
    for message in filter(None, messages):
        warnings.warn(message, stacklevel=3)


class Module:
    """A SPIR-V module that has been validated. `bytes(module)` is its binary form.

    It pickles. Its kernels share one copy of its program-scope variables for each `Options`.
    """

    def __init__(self, native: _native.Module, constants: Mapping[int, str] | None = None) -> None:
        self._native = native
        self._constants = dict(constants or {})
        self._programs: dict[tuple[Options, _Lengths], _native.Program] = {}

    @staticmethod
    def from_source(
        text: str | bytes,
        *,
        defines: Mapping[str, object] | None = None,
        includes: Iterable[str | os.PathLike[str]] = (),
        standard: str | None = None,
        extensions: str | None = None,
        path: Path | None = None,
    ) -> "Module":
        """Compiles OpenCL C, which needs `clang-22` or the program that `SPIRL_CLANG` names.

        `standard` is `CL1.2` by default. `extensions` limits those of SPIR-V, as `--spirv-ext`
        does. With a `path`, that file is compiled.
        """
        words = [f"-D{name}={value}" for name, value in (defines or {}).items()]
        words += [f"-I{os.fspath(folder)}" for folder in includes]
        source = text.encode() if isinstance(text, str) else text
        native, log = _native.Module.compile(source, path, standard, words, extensions)
        _warn([log])
        return Module(native)

    @staticmethod
    def from_ir(ir: str | bytes, *, extensions: str | None = None) -> "Module":
        """Writes LLVM IR, as text or as bitcode, as SPIR-V."""
        data = ir.encode() if isinstance(ir, str) else ir
        return Module(_native.Module.parse(data, True, extensions))

    def __bytes__(self) -> bytes:
        # Linking makes the values of the constants their defaults.
        return (_native.Module.link([self._native]) if self._constants else self._native).to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._native.to_bytes(), self._constants)

    def __repr__(self) -> str:
        names = ", ".join(it["name"] for it in self.reflect()["entry_points"])
        return f"<spirl.Module: {names or 'no entry point'}>"

    def reflect(self) -> dict[str, Any]:
        """What the module offers and needs, with the keys of `spirl inspect --json`."""
        reflection: dict[str, Any] = json.loads(self._native.reflect())
        return reflection

    def specialize(self, by_id: Mapping[int, object] | None = None, /, **named: object) -> "Module":
        """The module with other values for some specialisation constants."""
        ids = {it["name"]: it["id"] for it in self.reflect()["spec_constants"] if it["name"]}
        if unknown := named.keys() - ids.keys():
            raise UsageError(f"no constant is called {min(unknown)}; the names are {list(ids)}")
        values = {**(by_id or {}), **{ids[name]: value for name, value in named.items()}}
        constants = self._constants | {id: str(value).lower() for id, value in values.items()}
        return Module(self._native.specialize(constants), constants)

    def translate(
        self,
        *,
        builtins: Builtins = "opencl1.2",
        entry: str | None = None,
        optimize: bool = False,
        target: Literal["nvptx64", "amdgcn"] | None = None,
        cpu: str | None = None,
    ) -> str:
        """The module as LLVM IR. The options are those of `spirl translate`."""
        gpu = (target, cpu) if target else None
        ir, notes = self._native.translate(builtins, entry, optimize, gpu, False)
        _warn(notes)
        return ir.decode()

    def bitcode(
        self, *, builtins: Builtins = "opencl1.2", entry: str | None = None, optimize: bool = False
    ) -> bytes:
        """The same as LLVM bitcode."""
        ir, notes = self._native.translate(builtins, entry, optimize, None, True)
        _warn(notes)
        return ir

    def lower(
        self,
        entry: str | None = None,
        *,
        local: Sequence[int] | None = None,
        form: Literal["ir", "assembly"] = "ir",
        options: Options = _OPTIONS,
    ) -> str:
        """An entry point as a vectorised work-group function, without checks."""
        return self._native.lower(options, entry, _padded(local), form)[0].decode()

    def explain(
        self,
        entry: str | None = None,
        *,
        local: Sequence[int] | None = None,
        options: Options = _OPTIONS,
    ) -> str:
        """How `lower` vectorises an entry point, in words."""
        return self._native.lower(options, entry, _padded(local), "ir")[1]

    def kernel(
        self,
        name: str | None = None,
        options: Options = _OPTIONS,
        *,
        lengths: Mapping[tuple[int, int], int] | None = None,
    ) -> _native.Kernel:
        """The entry point of that name, or the only one, ready to be called.

        `lengths` has those of the arrays of descriptors that declare none, by set and binding.
        """
        return self._program(options, tuple(sorted((lengths or {}).items()))).kernel(name)

    def render(
        self,
        size: tuple[int, int],
        values: Mapping[str, Any] | None = None,
        *,
        target: int | Literal["depth"] = 0,
        entry: str | None = None,
        options: Options = _OPTIONS,
    ) -> NDArray[Any]:
        """Runs a fragment shader over width x height pixels, and gives height x width x 4 numbers.

        `values` has its resources, uniforms and inputs by name. An input is one value for all
        pixels, or an array that starts with height x width.
        """
        program, (width, height), rest = self._program(options, ()), size, dict(values or {})
        constants, per_pixel = {}, {}
        for it in program.fragment(entry).parameters:
            if it.is_input and it.name in rest:
                given = np.asarray(rest.pop(it.name))
                array = given.astype(it.dtype, copy=False)
                if array.dtype.kind != "f" and (array != given).any():
                    raise UsageError(f"{it.description} was given a number that does not fit")
                if (
                    array.shape[:2] == (height, width)
                    and math.prod(array.shape[2:]) == it.components
                ):
                    per_pixel[it.name] = array
                elif array.size == it.components:
                    constants[it.name] = array
                else:
                    raise UsageError(
                        f"{it.description} takes one value or {height} x {width}, "
                        f"and was given the shape {array.shape}"
                    )
        location = None if target == "depth" else target
        renderer = program.renderer(entry, location, list(constants), list(per_pixel))
        kind = np.dtype(renderer.parameters[0].dtype or "float32").kind
        picture = np.zeros((height, width) if location is None else (height, width, 4), f"{kind}4")
        renderer((), picture, *constants.values(), *per_pixel.values(), **rest)
        return picture

    def map(
        self,
        *calls: Call,
        shape: Sequence[int] | None = None,
        dtype: DTypeLike | None = None,
        options: Options = _OPTIONS,
    ) -> NDArray[Any]:
        """Applies exported functions to each item, one after the other, and gives the results.

        A call is a tuple of a name and arguments. An array gives each item its element, and numbers
        or a `Uniform` give all the same. `"_"` is the result of the call before, `"x"`, `"y"` and
        `"z"` the item's place, and `"out"` the pointer that takes the result. `dtype` states the
        sign of integer results, which few modules record.
        """
        return self._apply(calls, None, shape, dtype, options)

    def reduce(
        self,
        *calls: Call,
        combine: str,
        init: str | None = None,
        finish: str | None = None,
        shape: Sequence[int] | None = None,
        dtype: DTypeLike | None = None,
        options: Options = _OPTIONS,
    ) -> Any:
        """As `map`, but the last call accumulates the items into one value."""
        return self._apply(calls, (combine, init, finish), shape, dtype, options)[()]

    def diff(self, other: "Module", how: Comparison = _COMPARISON) -> Report:
        """Tells whether another module means the same as this one."""
        fixed = other._constants | self._constants
        return _reports.parse(self._native.diff(other._native, how, fixed, False))

    def roundtrip(
        self,
        via: Callable[[bytes], bytes] | None = None,
        *,
        optimize: bool = False,
        how: Comparison = _COMPARISON,
    ) -> Report:
        """Sends the module through LLVM IR and back, or through `via`, and compares the result."""
        try:
            sent = self._native.to_bytes() if via else self._native.to_bitcode(optimize)
        except Error as error:
            return Report("unsupported", str(error))
        try:
            if via:
                result = load(via(sent))._native.specialize(self._constants)
            else:
                result = self._native.written_again(sent)
        except Exception as error:
            return Report("failed", f"{type(error).__name__}: {error}")
        if name := self._native.new_import(result):
            return Report("failed", f"the result has a new import, {name}")
        return _reports.parse(self._native.diff(result, how, self._constants, not via))

    def _program(self, options: Options, lengths: _Lengths) -> _native.Program:
        if (options, lengths) not in self._programs:
            has_addresses = "PhysicalStorageBufferAddresses" in self.reflect()["capabilities"]
            runtime = _runtime(options, lengths, _MOST_ADDRESSED if has_addresses else 0)
            self._programs.setdefault((options, lengths), _native.Program(runtime, self._native))
        return self._programs[options, lengths]

    def _apply(
        self,
        calls: Sequence[Call],
        reducer: tuple[str, str | None, str | None] | None,
        shape: Sequence[int] | None,
        dtype: DTypeLike | None,
        options: Options,
    ) -> NDArray[Any]:
        fed = [(name, [_feed(it) for it in arguments]) for name, *arguments in calls]
        stated = None if dtype is None else np.dtype(dtype)
        runtime = _runtime(options, (), 0)
        result, guess = _native.apply(runtime, self._native, fed, reducer, shape, stated)
        if guess:
            _warn([f"the module does not tell the result's sign, and {guess} is a guess"])
        return result


def _feed(argument: Any) -> tuple[str, Any]:
    if isinstance(argument, Uniform | Data):
        return type(argument).__name__.lower(), argument.value
    if isinstance(argument, str):
        return "word", argument
    return "uniform" if isinstance(
        argument, int | float | tuple | np.generic
    ) else "array", argument


def _padded(local: Sequence[int] | None) -> list[int] | None:
    return None if local is None else [*local, *[1] * (3 - len(local))]


def _restore(data: bytes, constants: dict[int, str]) -> Module:
    module = load(data)
    return module.specialize(constants) if constants else module


def load(source: bytes | bytearray | memoryview | str | os.PathLike[str], **options: Any) -> Module:
    """The module in some bytes or a file: SPIR-V, LLVM IR, or OpenCL C if the name ends in `.cl`.

    The options are those of `Module.from_source` or `Module.from_ir`.
    """
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    data = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else bytes(source)
    suffix = path.suffix.lower() if path else ""
    if suffix == ".cl":
        return Module.from_source(data, path=path, **options)
    if options or suffix in (".ll", ".bc"):
        return Module.from_ir(data, **options)
    return Module(_native.Module.parse(data, False, None))


def link(*modules: Module) -> Module:
    """The modules as one, in which each one's exports stand for the others' imports."""
    return Module(_native.Module.link([it._native for it in modules]))
