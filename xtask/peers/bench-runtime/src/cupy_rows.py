"""CuPy's side of `bench runtime`. Prints a label, a tab and a median time in seconds for each row.

Arguments: the device's number, the chain's length, saxpy's length, group size and repeats, and then
a label and a size in bytes for each transfer.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable

# Neither is needed to build or test the project, so the type checker may not have them.
cupy = importlib.import_module("cupy")
numpy = importlib.import_module("numpy")

BUDGET_SECONDS = 0.7
MIN_ROUNDS = 5
COUNT = 'extern "C" __global__ void k(unsigned* counter) { *counter += 1; }'
SAXPY = """extern "C" __global__ void k(const float* x, float* y) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += 2.0f * x[i];
}"""


def report(label: str, work: Callable[[], object], repeats: int = 1) -> int:
    """Times `repeats` calls of `work` and one wait. Returns how many calls it made in all."""
    stream, start = cupy.cuda.get_current_stream(), time.perf_counter()
    samples: list[float] = []
    while len(samples) <= MIN_ROUNDS or time.perf_counter() - start < BUDGET_SECONDS:
        before = time.perf_counter()
        for _ in range(repeats):
            work()
        stream.synchronize()
        samples.append((time.perf_counter() - before) / repeats)
    print(f"{label}\t{statistics.median(samples[1:])}")
    return len(samples) * repeats


def kernels(chain: int, length: int, group: int, repeats: int) -> None:
    count, saxpy = cupy.RawKernel(COUNT, "k"), cupy.RawKernel(SAXPY, "k")
    counter = cupy.zeros(1, "uint32")
    x, y = cupy.full(length, 0.5, "float32"), cupy.zeros(length, "float32")
    counted = report("dispatch", lambda: count((1,), (1,), (counter,)))
    counted += report("chain", lambda: count((1,), (1,), (counter,)), chain)
    added = report("saxpy", lambda: saxpy((length // group,), (group,), (x, y)), repeats)
    if (int(counter[0]), float(y[-1])) != (counted, added):
        sys.exit("CuPy's kernels gave a wrong result")


def transfer(label: str, size: int) -> None:
    sent = numpy.random.default_rng(0).integers(0, 256, size, "uint8")
    on_device, received = cupy.empty(size, "uint8"), numpy.zeros(size, "uint8")
    report(f"upload {label}", lambda: on_device.set(sent))
    report(f"download {label}", lambda: on_device.get(out=received))
    if not numpy.array_equal(sent, received):
        sys.exit(f"{label} did not come back from CuPy as it went")


if __name__ == "__main__":
    cupy.cuda.Device(int(sys.argv[1])).use()
    kernels(*map(int, sys.argv[2:6]))
    for name, size_text in zip(sys.argv[6::2], sys.argv[7::2], strict=True):
        transfer(name, int(size_text))
