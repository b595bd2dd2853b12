"""Threads, forks, the command and Dask."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import textwrap
import threading
import time

import drypoint
import drypoint.dask
import numpy as np
import pytest
from distributed import Client

RINGS = np.random.default_rng(0).uniform(0, 700, (6, 5, 2))
DOUBLE = "layout(local_size_x = 1) in; buffer B { int b[]; }; void main() { b[gl_WorkGroupID.x] *= 2; }"


def scribbles():
    scene = drypoint.Scene(700, 500)
    for ring in RINGS:
        scene.fill(ring, drypoint.LinearGradient((0, 0), (700, 0), [(0, "navy"), (1, "gold")]))
        scene.stroke(ring, "red", width=3, join="round")
    return scene


def work(_=None):
    numbers = np.arange(4, dtype=np.int32)
    drypoint.Kernel(DOUBLE)(b=numbers, groups=4)
    return drypoint.draw(scribbles()).tobytes(), drypoint.masks(RINGS, 700, 700).tobytes(), numbers.tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_after_the_parent_has_drawn(device):
    drypoint.draw(scribbles(), width=32, device=device)
    expected = work()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(work, range(4)).get(timeout=120) == [expected] * 4


def run_alone(program, **environment):
    """Runs Python code in an interpreter of its own, which a fault may hang or kill, and returns what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env={**os.environ, **environment})
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_compiling_does_not_fork_beside_a_thread_in_blas():
    program = f"""
        import threading, numpy as np, drypoint
        matrix, is_done = np.ones((400, 400)), threading.Event()
        def multiply():
            while not is_done.is_set():
                matrix @ matrix
        threading.Thread(target=multiply).start()
        for version in 430, 440, 450:
            drypoint.Kernel(f"#version {{version}}\\n" + {DOUBLE!r}, cache=False)
        is_done.set()
        print("compiled")
    """
    assert run_alone(program, OPENBLAS_NUM_THREADS="2") == "compiled"


def test_a_shader_that_crashes_the_compiler_is_an_exception():
    with pytest.raises(drypoint.ShaderError, match="the compiler crashed"):
        drypoint.Kernel("#version 450\nvoid twin() {}\nbuffer twin { int a; } it;\nvoid main() {}")


@pytest.mark.parametrize("value", [drypoint.Scene(9, 9).fill("M0 0H9V9Z"), drypoint.Polygons(RINGS[:1])], ids=type)
def test_a_pickle_with_any_byte_of_its_state_changed_is_refused(value):
    (state,) = value._native.__getnewargs__()
    whole = pickle.dumps(value)
    start = whole.index(state)
    for index in range(start, start + len(state)):
        with pytest.raises(drypoint.ArgumentError, match="damaged"):
            pickle.loads(whole[:index] + bytes([whole[index] ^ 1]) + whole[index + 1 :])


@pytest.mark.parametrize("job", ["masks", "draw"])
def test_the_gil_is_released(job):
    """With no forced switch, this thread runs again before the worker ends only if the worker lets go."""
    polygons, scene, state = drypoint.Polygons(RINGS), scribbles(), []
    # NumPy lets go too, when it clears an array; it has no need to here.
    out = np.empty((500, 700, 4), np.uint8)

    def worker():
        end = time.monotonic() + 20
        while not state and time.monotonic() < end:
            drypoint.draw(scene, out=out) if job == "draw" else drypoint.masks(polygons, 4, 4, bounds=(0, 0, 700, 700))
        state.append("worker")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=worker)
        thread.start()
        state.append("main")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert state == ["main", "worker"]


def test_the_command(tmp_path):
    def run(*words):
        return subprocess.run([sys.executable, "-m", "drypoint", *words], cwd=tmp_path, capture_output=True)

    (tmp_path / "a.json").write_text('{"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [0, 1]]]}')
    assert run("mask", "a.json", "-o", "a.npy", "--size", "1x1").returncode == 0
    assert np.load(tmp_path / "a.npy").tolist() == [[[0.5]]]
    assert run("mask", "a.json", "-o", "-", "--size", "1x1").stdout == (tmp_path / "a.npy").read_bytes()
    assert run("nonsense").returncode == 2


@pytest.fixture(scope="module")
def cluster():
    with Client(n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None):
        yield


@pytest.mark.usefixtures("cluster")
def test_a_dask_picture_is_the_picture_drawn_whole():
    scene = scribbles()
    lazy, whole = drypoint.dask.draw(scene, chunks=300, background="white"), drypoint.draw(scene, background="white")
    scene.fill(drypoint.rectangle(0, 0, 700, 500))
    assert lazy.numblocks == (2, 3, 1)
    assert np.abs(lazy.compute().astype(int) - whole).max() <= 1


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize(
    "options", [{"boxes": drypoint.Polygons(RINGS).bounds}, {"mode": "union"}, {"mode": "labels", "binary": "touch"}]
)
def test_dask_masks_are_the_masks_made_whole(options):
    whole = drypoint.masks(RINGS, 700, 500, **options)
    lazy = drypoint.dask.masks(RINGS, 700, 500, chunks=(4, 300, 256)[-whole.ndim :], **options)
    assert lazy.dtype == whole.dtype
    np.testing.assert_allclose(lazy.compute(), whole, atol=0.001)


@pytest.mark.usefixtures("cluster")
def test_a_dask_array_may_be_far_larger_than_memory():
    half = [[(0, 0), (500_000, 0), (0, 500_000)]]
    lazy = drypoint.dask.masks(half, 500_000, 500_000, mode="union", chunks=(2000, 10_000))
    assert lazy[250_000, 249_998:250_001].compute().tolist() == [1, 0.5, 0]
