#!/usr/bin/env python3
"""Runs the samples' PTX on an NVIDIA GPU, and compares each buffer with the CPU's result.

usage: tests/gpu/run_samples.py SPIRL [PROCESSOR]

It needs numpy, llc-22 and NVIDIA's driver.
"""

import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLES = Path(__file__).parents[2] / "spirv-samples"
Array = NDArray[Any]
Triple = tuple[int, int, int]


@dataclass
class Case:
    """An argument is a buffer, a scalar as an array of no dimensions, or bytes of local memory."""

    name: str
    groups: Triple
    local: Triple
    arguments: list[Array | int]
    push: Array | None = None


def cases() -> list[Case]:
    def numbers(count: int, limit: int, dtype: type) -> Array:
        """Small whole numbers, so that rounding cannot differ."""
        return np.random.default_rng(count + limit).integers(0, limit, count).astype(dtype)

    def scalar(value: int, dtype: type) -> Array:
        return np.array(value, dtype)

    f32, i32, u32 = np.float32, np.int32, np.uint32
    row = (64, 1, 1)
    saxpy: list[Array | int] = [scalar(3, f32), numbers(256, 9, f32), numbers(256, 7, f32)]
    counts: list[Array | int] = [
        numbers(999, 256, np.uint8),
        scalar(999, u32),
        numbers(256, 1, u32),
    ]
    boards: list[Array | int] = [numbers(256, 2, u32), numbers(256, 1, u32)]
    return [
        Case("saxpy", (4, 1, 1), row, saxpy),
        Case("sum", (4, 1, 1), row, [numbers(256, 99, i32), numbers(1, 1, i32), 256]),
        Case("histogram", (4, 1, 1), row, counts),
        Case("matmul", (2, 2, 1), (16, 16, 1), [numbers(1024, it, f32) for it in (7, 5, 1)]),
        Case("life", (2, 2, 1), (16, 4, 1), boards, np.array([32, 8], u32)),
    ]


def on_cpu(spirl: str, case: Case, folder: Path) -> dict[int, Array]:
    def joined(numbers: Iterable[int]) -> str:
        return ",".join(map(str, numbers))

    command = [spirl, "run", str(SAMPLES / f"{case.name}.spv")]
    if case.push is None:
        command += [
            "--global",
            joined(np.multiply(case.groups, case.local)),
            "--local",
            joined(case.local),
        ]
    else:
        np.save(folder / "push.npy", case.push)
        command += ["--groups", joined(case.groups), "--push", "push.npy"]
    buffers = []
    for index, argument in enumerate(case.arguments):
        if isinstance(argument, int):
            command += ["--arg", f"local:{argument}"]
        elif argument.ndim == 0:
            command += ["--arg", f"{argument.dtype.kind}{8 * argument.itemsize}:{argument}"]
        else:
            file = f"{index}.npy"
            np.save(folder / file, argument)
            buffers.append(index)
            if case.push is None:
                command += ["--arg", file, "--save", f"{index}={file}"]
            else:
                command += ["--bind", f"0.{index}={file}", "--save", f"0.{index}={file}"]
    subprocess.run(command, cwd=folder, check=True)
    return {index: np.load(folder / f"{index}.npy") for index in buffers}


def ptx(spirl: str, case: Case, processor: str) -> bytes:
    translate = [
        spirl,
        "translate",
        str(SAMPLES / f"{case.name}.spv"),
        "--target",
        "nvptx64",
        "--cpu",
        processor,
    ]
    return subprocess.check_output(
        ["llc-22", f"-mcpu={processor}"], input=subprocess.check_output(translate)
    )


class Cuda:
    """The first GPU, through the driver's API."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        device, context = ctypes.c_int(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, name)(*arguments):
            sys.exit(f"{name} failed with status {status}")

    def run(self, code: bytes, case: Case) -> dict[int, Array]:
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), code)
        name = case.name if case.push is None else "main"
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
        parameters: list[Array] = []
        buffers, local_bytes = {}, 0
        for index, argument in enumerate(case.arguments):
            if isinstance(argument, int):
                parameters.append(np.array(local_bytes, np.uint32))
                local_bytes += argument
            elif argument.ndim == 0:
                parameters.append(argument)
            else:
                address, size = ctypes.c_uint64(), ctypes.c_size_t(argument.nbytes)
                self.call("cuMemAlloc_v2", ctypes.byref(address), size)
                self.call("cuMemcpyHtoD_v2", address, argument.ctypes, size)
                buffers[index] = (address, size, np.empty_like(argument))
                parameters.append(np.array(address.value, np.uint64))
                if case.push is not None:
                    parameters.append(np.array(argument.nbytes, np.uint64))
        if case.push is not None:
            parameters.append(case.push)
        table = (ctypes.c_void_p * len(parameters))(*(it.ctypes.data for it in parameters))
        self.call(
            "cuLaunchKernel", kernel, *case.groups, *case.local, local_bytes, None, table, None
        )
        for address, size, result in buffers.values():
            self.call("cuMemcpyDtoH_v2", result.ctypes, address, size)
        return {index: result for index, (_, _, result) in buffers.items()}


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    spirl, processor = str(Path(sys.argv[1]).resolve()), (sys.argv[2:] or ["sm_75"])[0]
    cuda, wrong = Cuda(), 0
    for case in cases():
        with tempfile.TemporaryDirectory() as folder:
            expected = on_cpu(spirl, case, Path(folder))
        found = cuda.run(ptx(spirl, case, processor), case)
        agrees = all(np.array_equal(found[index], buffer) for index, buffer in expected.items())
        print(f"{case.name}: {'same' if agrees else 'DIFFERENT'}")
        wrong += not agrees
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
