import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
import spirl

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def in_samples(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT / "spirv-samples")


@pytest.fixture
def glsl() -> Callable[[str, str], spirl.Module]:
    def build(stage: str, source: str) -> spirl.Module:
        command = ["glslc", f"-fshader-stage={stage}", "--target-env=vulkan1.2", "-o", "-", "-"]
        text = f"#version 450\n{source}".encode()
        return spirl.load(subprocess.check_output(command, input=text))

    return build
