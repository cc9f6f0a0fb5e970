from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from ._reports import Comparison
from ._types import Grid, Lengths, Options, Parameter

@final
class Kernel:
    """An entry point. Call it with a range and then its arguments, by position or by name."""

    def __call__(self, range: Lengths | Grid, /, *args: Any, **kwargs: Any) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> list[Parameter]: ...

@final
class Module:
    @staticmethod
    def parse(bytes: bytes, is_ir: bool, extensions: str | None) -> Module: ...
    @staticmethod
    def compile(
        text: bytes,
        path: Path | None,
        standard: str | None,
        arguments: Sequence[str],
        extensions: str | None,
    ) -> tuple[Module, str]: ...
    @staticmethod
    def link(modules: Sequence[Module]) -> Module: ...
    def to_bytes(self) -> bytes: ...
    def specialize(self, values: Mapping[int, str]) -> Module: ...
    def reflect(self) -> str: ...
    def translate(
        self,
        builtins: str,
        entry: str | None,
        optimize: bool,
        gpu: tuple[str, str | None] | None,
        as_bitcode: bool,
    ) -> tuple[bytes, list[str]]: ...
    def lower(
        self, options: Options, entry: str | None, local: Sequence[int] | None, form: str
    ) -> tuple[bytes, str]: ...
    def diff(
        self, other: Module, how: Comparison, constants: Mapping[int, str], is_specialized: bool
    ) -> str: ...
    def to_bitcode(self, optimize: bool) -> bytes: ...
    def written_again(self, bitcode: bytes) -> Module: ...
    def new_import(self, result: Module) -> str | None: ...

@final
class Runtime:
    def __init__(
        self, given: Options, lengths: Sequence[tuple[tuple[int, int], int]], addressed: int
    ) -> None: ...

@final
class Program:
    def __init__(self, runtime: Runtime, module: Module) -> None: ...
    def kernel(self, name: str | None) -> Kernel: ...
    def fragment(self, name: str | None) -> Kernel: ...
    def renderer(
        self, name: str | None, location: int | None, constants: list[str], per_pixel: list[str]
    ) -> Kernel: ...

def apply(
    runtime: Runtime,
    module: Module,
    calls: Sequence[tuple[str, Sequence[tuple[str, Any]]]],
    reducer: tuple[str, str | None, str | None] | None,
    shape: Sequence[int] | None,
    dtype: np.dtype[Any] | None,
) -> tuple[NDArray[Any], str | None]: ...
