import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import spirl
from spirl.testing import assert_same


def test_a_module_goes_to_ir_and_back():
    saxpy = spirl.load(Path("saxpy.spv").read_bytes())
    assert saxpy.reflect()["entry_points"][0]["name"] == "saxpy"
    assert_same(saxpy, spirl.Module.from_ir(saxpy.translate(builtins="spirv")))
    assert_same(saxpy, spirl.load(saxpy.bitcode(optimize=True)))
    assert_same(saxpy, spirl.load("saxpy.cl"))
    assert "nvptx64" in saxpy.translate(target="nvptx64")
    assert "<8 x float>" in saxpy.lower(options=spirl.Options(width=8, cpu="x86-64-v3"))
    assert "contiguous load" in saxpy.explain(local=[64])


def test_bad_input_says_why():
    with pytest.raises(spirl.InvalidError, match="magic number"):
        spirl.load(b"neither SPIR-V nor anything else")
    with pytest.raises(spirl.InvalidError, match="undeclared identifier 'nothing'"):
        spirl.Module.from_source("kernel void k(global int *p) { *p = nothing; }")


def test_linked_modules_run():
    caller = "int f(void); kernel void k(global int *p) { *p = f(); }"
    callee = spirl.Module.from_source("int f(void) { return N; }", defines={"N": 5})
    out = np.zeros(1, np.int32)
    spirl.link(spirl.Module.from_source(caller), callee).kernel()(1, out)
    assert out[0] == 5


@pytest.mark.parametrize(
    "carry", [lambda it: pickle.loads(pickle.dumps(it)), lambda it: spirl.load(bytes(it))]
)
def test_a_module_keeps_its_constants(carry):
    module = carry(spirl.load("scale.spv").specialize(factor=7).specialize())
    target = np.zeros(1, np.float32)
    module.kernel()(64, np.float32([3]), target)
    assert target[0] == 21


def test_options_reports_and_errors_pickle():
    report = spirl.load("saxpy.spv").roundtrip()
    assert report.verdict == "same"
    assert report.evidence.covered == report.evidence.blocks > 0
    for value in report, spirl.Options(width=4), spirl.Comparison(seed=3), spirl.Grid(groups=2):
        assert pickle.loads(pickle.dumps(value)) == value
    with pytest.raises(spirl.FaultError) as caught:
        spirl.load("saxpy.spv").kernel()(9, 1, np.float32([1]), np.float32([1]))
    assert pickle.loads(pickle.dumps(caught.value)).instruction == caught.value.instruction


def test_a_tool_is_judged_and_an_assertion_gives_the_first_difference():
    source = "kernel void k(global int *p) { *p = N; }"
    one, two = (spirl.Module.from_source(source, defines={"N": n}) for n in (1, 2))
    assert one.roundtrip(lambda _: bytes(two)).verdict == "differs"
    assert one.roundtrip(lambda data: data[:40]).verdict == "failed"
    assert spirl.load("scale.spv").roundtrip().verdict == "unsupported"
    with pytest.raises(AssertionError, match="1 in the first module and 2 in the second"):
        assert_same(one, two)


def test_render_takes_inputs_and_mip_levels(glsl):
    module = glsl(
        "frag",
        """layout(location = 1) in vec2 tint; layout(location = 2) in float level;
        layout(binding = 0) uniform sampler2D picture; layout(location = 0) out vec4 colour;
        void main() {
            colour = vec4(tint, textureLod(picture, vec2(0.25), level).r, gl_FragCoord.x);
        }""",
    )
    picture = spirl.Image(np.float32([[8, 0], [0, 0]]), mips=True, sampler="nearest,repeat")
    values = {"tint": (1, 2), "level": [[0, 1]], "picture": picture}
    assert module.render((2, 1), values).tolist() == [[[1, 2, 8, 0.5], [1, 2, 2, 1.5]]]


def test_map_and_reduce():
    module, x = spirl.load("elements.spv"), np.float32([3, 1, 2])
    assert module.map(("square", x[::-1]), ("scale", "_", 2)).tolist() == [8, 2, 18]
    gradient = ("gradient", "x", "y", "size-x", "size-y")
    assert module.map(gradient, shape=(2, 3), dtype=np.uint8).shape == (2, 3, 4)
    assert module.reduce(("square", x), ("add", "_"), combine="add") == 14
    least = {"combine": "least_combine", "init": "least_init"}
    assert module.reduce(("least_add", x, "x"), **least).tolist() == (1, 1)
    assert module.reduce(("least_add", x, "x"), finish="least_place", **least) == 1
    with pytest.raises(spirl.UsageError, match="of square takes float, and was given an array"):
        module.map(("square", np.ones(2)))
    with pytest.raises(spirl.FaultError):
        module.map(("smooth", spirl.Data(x), "x", 9), shape=[9])


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/guides/gating-a-compiler.md"]
)
def test_the_manual_runs(page):
    blocks = re.findall("```python\n(.*?)```", Path("..", page).read_text(), re.DOTALL)
    names = {"__name__": "__main__"}
    exec("".join(blocks), names)
    tests = [it for name, it in names.items() if name.startswith("test_")]
    for test in tests:
        test()
    assert blocks
