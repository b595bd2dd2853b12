import pickle
from pathlib import Path

import drypoint
import numpy as np
import pytest
from drypoint import shader

CASES = Path(__file__).parents[2] / "crates/device/tests/cases"
SAXPY = """#version 450
layout(local_size_x = 4) in;
layout(constant_id = 0) const float bias = 0.0;
readonly buffer X { float x[]; };
buffer Y { float y[]; };
uniform float a;
void main() { uint i = gl_GlobalInvocationID.x; if (i < y.length()) y[i] += a * x[i] + bias; }
"""


class OnlyDLPack:
    """A host array of a library that NumPy does not know."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def floats(*values):
    return np.array(values, np.float32)


def test_strided_and_broadcast_inputs(device):
    kernel = drypoint.Kernel(CASES / "strided_input.comp", device=device)
    stepped = np.arange(10, dtype=np.int32)[::2]
    for source in stepped, stepped.astype(">i4"), OnlyDLPack(stepped):
        assert kernel(source=source, outputs="result", groups=5)["result"].tolist() == [0, 3, 6, 9, 12]
    sevens = np.broadcast_to(np.int32(7), 5)
    assert kernel(source=sevens, outputs={"result": (1, 5)}, groups=5)["result"].tolist() == [[7, 8, 9, 10, 11]]


def test_arrays_are_written_in_place_through_their_strides(device):
    kernel, y = drypoint.Kernel(SAXPY, device=device), floats(1, 9, 2, 9, 3)
    kernel(a=2, x=floats(10, 20, 30), y=y[::-2], size=3)
    assert y.tolist() == [61, 9, 42, 9, 23]
    kernel({"a": np.float32(0), "X": y}, y=y, bias=1.0, size=5)
    assert y.tolist() == [62, 10, 43, 10, 24]


def test_tensors_stay_on_their_device(device):
    kernel, y = drypoint.Kernel(SAXPY), device.zeros(3)
    for bias in 0, 1, 0:
        kernel(a=1, bias=bias, x=device.tensor(floats(1, 2, 3)), y=y, size=3)
    kernel(a=1, x=floats(1, 1, 1), y=y, size=3)
    assert np.asarray(y).tolist() == np.from_dlpack(y, device="cpu").tolist() == [5, 8, 11]


def test_wrong_arguments_are_refused_and_nothing_is_written():
    kernel, x = drypoint.Kernel(SAXPY), floats(1, 2)
    frozen = x.copy()
    frozen.flags.writeable = False
    for arguments, cause in [
        ({"x": x, "y": frozen}, "`y` is read-only"),
        ({"x": x.astype(np.float64), "y": x}, "float64"),
        ({"y": x}, "`x` is missing"),
        ({"x": x, "y": x, "z": x}, "`z` is not one of"),
    ]:
        with pytest.raises(drypoint.ArgumentError, match=cause):
            kernel(arguments, a=1, size=2)
    assert x.tolist() == frozen.tolist() == [1, 2]


def test_the_sanitiser_names_the_line():
    race = (
        "#version 450\nlayout(local_size_x = 2) in; buffer B { uint b; };\nvoid main() { b = gl_LocalInvocationIndex; }"
    )
    with pytest.raises(drypoint.KernelError, match=":3"):
        drypoint.Kernel(race, check=True)(outputs="b", groups=1)


def test_kernels_and_devices_pickle(device):
    assert pickle.loads(pickle.dumps(device)) is device is drypoint.Device(device.info["api"])
    y = floats(1)
    pickle.loads(pickle.dumps(drypoint.Kernel(SAXPY, device=device)))(a=2, x=floats(3), y=y, size=1)
    assert y.tolist() == [7]


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_cuda_tensor_is_changed_in_place_in_stream_order(library):
    if not any(listed["api"] == "cuda" for listed in drypoint.devices()["devices"]):
        pytest.skip("there is no CUDA device")
    xp = pytest.importorskip(library)
    on_gpu = {"device": "cuda"} if library == "torch" else {}
    with xp.cuda.stream(xp.cuda.Stream()) if library == "torch" else xp.cuda.Stream(non_blocking=True):
        y = xp.zeros(1 << 24, dtype=xp.float32, **on_gpu)
        for _ in range(20):
            y += 1
            drypoint.Kernel(SAXPY)(a=1, x=xp.ones_like(y), y=y[::2], size=1 << 23)
        assert (float(y[0::2].min()), float(y[1::2].max())) == (40, 20)
        masks = drypoint.masks([[(0, 0), (2, 0), (0, 2)]], 2, 2, device="cuda", as_tensor=True)
        assert xp.from_dlpack(masks).tolist() == [[[1, 0.5], [0.5, 0]]]


def test_shader_tools():
    source = "#version 450\nlayout(local_size_x = N) in; layout(binding = 3) buffer B { float b; };\n"
    source += "void main() { b = sqrt(b); }"
    module = shader.compile(source, stage="comp", defines={"N": 8})
    shader.validate(shader.optimize(module))
    assert shader.assemble(shader.disassemble(module, raw_id=True))[12:] == module[12:]
    (entry,) = shader.reflect(module)["entry_points"]
    assert (entry["workgroup_size"], entry["bindings"][0]["binding"]) == ([8, 1, 1], 3)
    assert shader.stats(module)["alu"] == 1
    assert "sqrt" in shader.source(module, language="hlsl")["source"]
    assert "sqrt" in shader.ptx(module)


def test_a_compile_error_has_its_place():
    with pytest.raises(drypoint.ShaderError, match="oops") as caught:
        shader.compile("#version 450\nvoid main() { oops; }", stage="frag")
    assert caught.value.diagnostics[0]["location"]["line"] == 2


@pytest.mark.parametrize("counts", [(70_000, 20_000), (20_000, 70_000, 20_000, 70_000)])
def test_auto_moves_on_from_a_device_that_allows_too_few_workgroups(counts):
    """Both counts make a large job, and Mesa allows 65,535 workgroups on an axis."""
    kernel = drypoint.Kernel(
        "layout(local_size_x = 64) in; buffer Y { uint y[]; }; void main() { atomicAdd(y[gl_WorkGroupID.x], 1u); }",
        device="auto",
    )
    for count in counts:
        assert (kernel(outputs={"y": count}, groups=count)["y"] == 64).all()


def test_a_loop_gives_its_whole_result_or_a_warning(device, recwarn):
    source = """#version 450
    buffer N { uint n[]; };
    void main() { uint sum = 0u; for (uint i = 0u; i < n[0]; i++) sum += n[1]; n[2] = sum; }
    """
    numbers = np.array([100_000, 1, 0], np.uint32)
    drypoint.Kernel(source, device=device)(n=numbers, groups=1)
    has_warned = any("ends all loops" in str(warning.message) for warning in recwarn)
    assert has_warned == (numbers[2] != 100_000)
