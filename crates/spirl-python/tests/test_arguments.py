import array
import os
import signal
import threading

import numpy as np
import pytest
import spirl


def kernel(source, **options):
    return spirl.Module.from_source(source).kernel(None, spirl.Options(**options))


@pytest.fixture
def saxpy():
    return spirl.load("saxpy.spv").kernel()


def floats(*values):
    return np.array(values, np.float32)


def test_arguments_go_by_position_or_by_name(saxpy):
    y = floats(1, 1)
    saxpy(2, 2, floats(1, 2), y)
    saxpy((2,), y=y, a=10.0, x=floats(1, 2))
    saxpy(spirl.Grid(groups=1, local=1, offset=1), np.float32(100), floats(1, 2), y=y)
    assert y.tolist() == [13, 225]


def test_any_buffer_is_used_in_place(saxpy):
    y = array.array("f", [1, 1])
    saxpy(2, 2, floats(1, 2).tobytes(), y)
    assert y.tolist() == [3, 5]


@pytest.mark.parametrize(
    "layout",
    [
        lambda: np.ones(8, np.float32)[::-2],
        lambda: np.ones(4, ">f4"),
        lambda: np.ones((2, 2), np.float32, order="F"),
        lambda: np.frombuffer(bytearray(b"\0" + floats(1, 1, 1, 1).tobytes()), np.float32, 4, 1),
    ],
)
def test_results_reach_an_array_of_any_layout(saxpy, layout):
    y = layout()
    saxpy(4, 2, np.broadcast_to(floats(0, 1, 2, 3), (1, 4)), y)
    assert y.ravel().tolist() == [1, 3, 5, 7]


def test_one_array_may_be_given_twice_unless_it_needs_a_copy(saxpy):
    both = floats(1, 2, 3, 4)
    saxpy(4, 2, both, both)
    assert both.tolist() == [3, 6, 9, 12]
    saxpy(2, 1, both[::2], both[1::2])
    assert both.tolist() == [3, 9, 9, 21]
    with pytest.raises(spirl.UsageError, match="x shares memory with y"):
        saxpy(2, 2, both[::2], both[::2])


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"x": np.ones(2)}, r"x \(buffer of f32\): it takes f32 \(float32\), and was given f64"),
        ({"y": bytes(8)}, "y .* read-only"),
        ({"y": [1.0, 2.0]}, "y .* takes an array, and was given list"),
        ({"y": np.array([None, None])}, "y .* holds no numbers"),
        ({"a": "two"}, r"a \(f32\)"),
        ({"a": 1e60}, "does not fit f32"),
        ({"z": 1}, "z: nothing has that name; the names are a, x, y"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(saxpy, arguments, message):
    with pytest.raises(spirl.UsageError, match=message):
        saxpy(2, **{"a": 1, "x": floats(1, 2), "y": floats(1, 2), **arguments})


def test_each_argument_is_given_once(saxpy):
    with pytest.raises(spirl.UsageError, match="y .* was not given"):
        saxpy(2, 1, floats(1, 2))
    with pytest.raises(spirl.UsageError, match="a .* given twice"):
        saxpy(2, 1, a=1)


@pytest.mark.parametrize(
    "body, is_written",
    [
        ("*out = *p + vload2(0, p).y", False),
        ("*out = first(p)", False),
        ("*p = 1", True),
        ("atomic_inc(p)", True),
        ("vstore2((int2)1, 0, p)", True),
        ("*(*out ? p : out) = 1", True),
        ("*(global int *)(4 + (ulong)p) = 1", True),
        ("struct { global int *q[2]; } s = {{p, out}}; *s.q[*out] = 1", True),
    ],
)
def test_only_what_is_certainly_not_written_may_be_read_only(body, is_written):
    source = "int first(global int *p) { return *p; } kernel void k(global int *p, global int *out)"
    assert kernel(f"{source} {{ {body}; }}").parameters[0].may_be_written == is_written


def test_vectors_structs_and_local_memory():
    k = kernel("""typedef struct { char tag; float weight; } Item;
        kernel void k(global float *out, int3 v, Item one, Item two, local float *spare) {
            *spare = v.z + one.tag * one.weight + two.tag * two.weight;
            *out = *spare;
        }""")
    record = np.array((2, 0.25), np.dtype([("tag", "i1"), ("weight", "f4")], align=True))
    out = floats(0)
    k(1, out, (1, 2, 100), (4, 2.5), record[()], 4)
    assert out[0] == 110.5
    with pytest.raises(spirl.UsageError, match="v .* 'float' object"):
        k(1, out, (1, 2, 0.5), (4, 2.5), record, 4)


def test_dicts_and_names_fill_blocks(glsl):
    k = glsl(
        "comp",
        """struct Light { vec3 colour; float power; };
        layout(binding = 0) uniform Scene { mat2 turn; Light lights[3]; } scene;
        layout(push_constant) uniform Push { int which; };
        layout(binding = 1) buffer Out { float result[]; };
        void main() {
            result[0] = scene.lights[which].colour.g * scene.lights[which].power;
            result[1] = scene.turn[1][0] + scene.lights[2].power;
        }""",
    ).kernel()
    out, lights = floats(0, 0), [{}, {"colour": (0, 3, 0), "power": 2}]
    k(1, scene={"turn": [[1, 2], [3, 4]], "lights": lights}, which=1, Out=out)
    assert out.tolist() == [6, 3]
    k(1, **{"lights[0]": (1, 5, 1, 2), "lights[2].power": 7, "which": 0, "0.1": out})
    assert out.tolist() == [10, 7]
    with pytest.raises(spirl.UsageError, match='scene .* no member is called "light"'):
        k(1, scene={"light": 1}, which=0, Out=out)
    with pytest.raises(spirl.UsageError, match="result: the kernel may write it"):
        k(1, scene={}, which=0, result=[0, 0])


@pytest.mark.parametrize("checked", [True, False])
def test_an_array_stands_for_its_address(glsl, checked):
    module = glsl(
        "comp",
        """#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Cell { int n; };
        layout(push_constant) uniform Push { Cell source, target; };
        void main() { target.n = source.n + 2; }""",
    )
    target = np.zeros(1, np.int32)
    module.kernel(None, spirl.Options(checked=checked))(1, source=np.int32([40]), target=target)
    assert target[0] == 42


def test_images_of_three_channels_get_their_results():
    picture = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    copy = np.zeros_like(picture)
    spirl.load("resize.spv").kernel()((2, 2), picture, "nearest,clamp-to-edge,normalized", copy)
    assert (copy == picture).all()


def test_a_stray_index_is_an_exception_with_its_line():
    k = kernel("kernel void k(global int *out) {\n out[get_global_id(0)] = 1;\n}")
    with pytest.raises(spirl.FaultError, match="writes 4 bytes at offset 8") as caught:
        k(3, np.zeros(2, np.int32))
    assert caught.value.line == 2
    assert "OpStore" in caught.value.instruction


def test_races_are_found_on_request():
    source = "kernel void k(global int *out) { *out = get_global_id(0); }"
    with pytest.raises(spirl.FaultError, match="data race"):
        kernel(source, races=True)(2, np.zeros(1, np.int32))


def test_printf_goes_to_stdout(capsys):
    kernel('kernel void k(int n) { printf("n is %d\\n", n); }')(1, 7)
    assert capsys.readouterr().out == "n is 7\n"


@pytest.mark.parametrize("threads", [1, 2])
def test_another_thread_runs_and_can_interrupt_a_launch(threads):
    source = """__attribute__((reqd_work_group_size(16, 1, 1)))
        kernel void k(volatile global int *p) { barrier(0); *p = 1; }"""
    started = np.zeros(1, np.int32)

    def interrupt():
        while not started[0]:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    # A job in the background of a shell starts with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    k = kernel(source, threads=threads)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        k(1 << 50, started)
