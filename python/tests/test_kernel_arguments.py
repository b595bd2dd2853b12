"""Arguments as people have them, images, and the options of the CPU device."""

from pathlib import Path

import drypoint
import numpy as np
import pytest

CASES = Path(__file__).parents[2] / "crates/device/tests/cases"
TWICE = "buffer A { int a[]; }; buffer D { int d[]; };\nvoid main() { a[0] = 1; d[1] = 2; }"


def test_one_array_given_twice_is_shared(device):
    kernel = drypoint.Kernel(TWICE, device=device)
    for array in np.zeros(2, np.int32), np.zeros(4, np.int32)[::2]:
        kernel(a=array, d=array, groups=1)
        assert array.tolist() == [1, 2]
    array = np.zeros(6, np.int32)
    kernel(a=array[::2], d=array[1::2], groups=1)
    assert array.tolist() == [1, 0, 0, 2, 0, 0]
    with pytest.raises(drypoint.ArgumentError, match="`d` overlaps `a`"):
        kernel(a=array[::2], d=array[::3], groups=1)


def test_the_sanitiser_sees_a_race_between_two_names_of_one_array():
    source = "layout(local_size_x = 2) in; readonly buffer X { int x[]; }; buffer Y { int y[]; };\n"
    source += "void main() { uint i = gl_LocalInvocationIndex; y[i] = x[1 - i]; }"
    array = np.zeros(2, np.int32)
    with pytest.raises(drypoint.KernelError, match="data race"):
        drypoint.Kernel(source, check=True)(x=array, y=array, groups=1)
    drypoint.Kernel(source, check=True, suppress="data-race")(x=array, y=array, groups=1)


@pytest.mark.parametrize("kind", ["uniform", "buffer"])
def test_a_block_takes_words_bytes_and_records(device, kind):
    kernel = drypoint.Kernel(CASES / "mixed_ubo.comp", defines={"KIND": kind}, device=device)
    record = np.array((4, 3.0), [("n", "<u4"), ("scale", "<f4")])
    spaced = np.array((4, 3.0), {"names": ["n", "scale"], "formats": [">u4", ">f4"], "offsets": [0, 8]})
    for params in record.reshape(1).view(np.uint32), record, record[()], spaced, record.tobytes(), [4, 3.0]:
        assert kernel(params=params, outputs="o", groups=1)["o"].tolist() == [4, 3]


def test_structured_arrays_and_bytearrays_are_written_in_place(device):
    source = "struct Body { int id; vec3 at; }; buffer Bodies { Body bodies[]; };\n"
    kernel = drypoint.Kernel(source + "void main() { bodies[1].at.y += float(bodies[1].id); }", device=device)
    bodies = np.array([(1, (0, 0, 0)), (2, (1, 0.5, 3))], [("id", "i4"), ("at", "f4", 3)])
    kernel(bodies=bodies, groups=1)
    assert bodies["at"].tolist() == [[0, 0, 0], [1, 2.5, 3]]
    raw = bytearray(np.int32([0] * 8 + [3] + [0] * 6).tobytes())
    kernel(bodies=raw, groups=1)
    assert np.frombuffer(raw, np.float32)[13] == 3
    with pytest.raises(drypoint.ArgumentError, match="read-only"):
        kernel(bodies=bytes(raw), groups=1)


def test_wide_integers_in_lists_are_exact():
    source = "#version 450\n#extension GL_ARB_gpu_shader_int64 : require\n"
    source += "uniform u64vec2 v; buffer O { u64vec2 o; }; void main() { o = v; }"
    kernel = drypoint.Kernel(source, device="cpu")
    for given in [2**63 + 1, 5], (np.uint64(2**63 + 1), np.int8(5)):
        assert kernel(v=given, outputs="o", groups=1)["o"].tolist() == [2**63 + 1, 5]


def test_a_name_means_the_same_with_arrays_and_tensors(device):
    kernel = drypoint.Kernel(CASES / "same_name.comp", device=device)
    for o in np.zeros(2, np.int32), device.zeros(2, np.int32):
        kernel(w=3, o=o, groups=1)
        assert np.asarray(o).tolist() == [0, 3]


def test_images_take_arrays_tensors_and_lists(device):
    source = """#version 450
        uniform sampler3D volumes[2]; layout(rgba16f) writeonly uniform image2DArray sums;
        void main() {
            ivec3 at = ivec3(gl_WorkGroupID);
            imageStore(sums, at, texelFetch(volumes[0], at, 0) + texelFetch(volumes[1], at, 0));
        }"""
    first, second = np.random.default_rng(1).integers(0, 100, (2, 2, 3, 5, 4)).astype(np.float32)
    for sums in np.zeros(first.shape, np.float32), device.zeros(first.shape, np.float16):
        drypoint.Kernel(source, device=device)(volumes=[first, device.tensor(second)], sums=sums, groups=(5, 3, 2))
        np.testing.assert_array_equal(np.asarray(sums), first + second)


def test_wgsl_text_is_recognised(device):
    kernel = drypoint.Kernel((CASES / "wgsl_shared.wgsl").read_text(), device=device)
    assert kernel(outputs="dst", size=64)["dst"].tolist() == list(range(63, -1, -1))


def test_the_cpu_prints_and_takes_a_subgroup_size(capsys):
    source = (
        "#version 450\n#extension GL_EXT_debug_printf : require\n#extension GL_KHR_shader_subgroup_basic : require\n"
    )
    drypoint.Kernel(source + 'void main() { debugPrintfEXT("%u lanes", gl_SubgroupSize); }', subgroup_size=8)(groups=2)
    assert capsys.readouterr().err == "8 lanes\n8 lanes\n"
