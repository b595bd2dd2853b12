"""The exchange of tensors with a library of the tests' own, which has a CUDA stream and behaves as PyTorch does."""

import contextlib
import ctypes
import sys
import types

import drypoint
import numpy as np
import pytest

IS_COPIED = 2
DOUBLE = "layout(local_size_x = 1) in; buffer B { uint b[]; }; void main() { b[gl_WorkGroupID.x] *= 2u; }"


class Versioned(ctypes.Structure):
    """The start of a `DLManagedTensorVersioned`."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
    )


def contents(capsule):
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return Versioned.from_buffer_copy(Versioned.from_address(address))


def open_or_skip(name):
    try:
        return drypoint.Device(name)
    except drypoint.DeviceError as error:
        pytest.skip(str(error))


class Library:
    """A stream of one GPU's primary context."""

    def __init__(self, index):
        self.device, self.index, self.current_index = open_or_skip(f"cuda:{index}"), index, 0
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.context, self.stream = ctypes.c_void_p(), ctypes.c_void_p()
        assert self.driver.cuDevicePrimaryCtxRetain(ctypes.byref(self.context), index) == 0
        self.call("cuStreamCreate", ctypes.byref(self.stream), 1)

    def call(self, name, *arguments):
        assert self.driver.cuCtxPushCurrent_v2(self.context) == 0
        assert getattr(self.driver, name)(*arguments) == 0
        assert self.driver.cuCtxPopCurrent_v2(None) == 0

    @contextlib.contextmanager
    def make_current(self, index):
        self.current_index, before = index, self.current_index
        yield
        self.current_index = before

    def as_torch(self):
        stream = types.SimpleNamespace(cuda_stream=self.stream.value)
        cuda = types.SimpleNamespace(device=self.make_current, current_stream=lambda device: stream)
        return types.SimpleNamespace(Tensor=OldTensor, cuda=cuda)


class OldTensor:
    """Four words that are filled in the library's stream. As in PyTorch 2.8, `__dlpack__` takes only a stream."""

    def __init__(self, library, word):
        self.library, self.device = library, library.index
        self.memory = library.device.zeros(4, np.uint32)
        self.address = ctypes.c_uint64(
            contents(self.memory.__dlpack__(stream=library.stream.value, max_version=(1, 0))).data
        )
        library.call("cuMemsetD32Async", self.address, word, ctypes.c_size_t(4), library.stream)

    def __dlpack_device__(self):
        return 2, self.device

    def __dlpack__(self, stream=None):
        library, event = self.library, ctypes.c_void_p()
        if library.current_index != self.device:
            raise BufferError("Can't export tensors on a different CUDA device")
        library.call("cuEventCreate", ctypes.byref(event), 2)
        library.call("cuEventRecord", event, library.stream)
        library.call("cuStreamWaitEvent", ctypes.c_void_p(stream), event, 0)
        library.call("cuEventDestroy_v2", event)
        return self.memory.__dlpack__(stream=-1)

    def tolist(self):
        """Waits for the library's own stream, and for no other."""
        library, host = self.library, ctypes.c_void_p()
        library.call("cuMemHostAlloc", ctypes.byref(host), ctypes.c_size_t(16), 0)
        library.call("cuMemcpyAsync", host, self.address, ctypes.c_size_t(16), library.stream)
        library.call("cuStreamSynchronize", library.stream)
        words = list((ctypes.c_uint32 * 4).from_address(host.value))
        library.call("cuMemFreeHost", host)
        return words


class NewTensor(OldTensor):
    def __dlpack__(self, *, stream=None, max_version=None):
        super().__dlpack__(stream)
        return self.memory.__dlpack__(stream=-1, max_version=max_version)


@pytest.mark.parametrize("kind", [OldTensor, NewTensor])
@pytest.mark.parametrize(("index", "is_torch"), [(0, False), (0, True), (1, True)])
def test_a_kernel_works_in_place_between_the_owners_earlier_and_later_work(kind, index, is_torch, monkeypatch):
    library = Library(index)
    monkeypatch.setitem(sys.modules, "torch", library.as_torch() if is_torch else None)
    tensor = kind(library, 21)
    drypoint.Kernel(DOUBLE)(b=tensor, groups=3)
    assert tensor.tolist() == [42, 42, 42, 21]


def test_a_copy_is_marked_as_one():
    tensor = open_or_skip("cuda").tensor([1, 2])
    shared, copied = (tensor.__dlpack__(max_version=(1, 0), copy=copy) for copy in (None, True))
    assert (contents(shared).flags, contents(copied).flags) == (0, IS_COPIED)
    assert contents(shared).data != contents(copied).data


@pytest.mark.parametrize("values", [np.arange(6.0).reshape(2, 3), np.array([True, False]), np.zeros((0, 2), np.int16)])
def test_a_tensor_reaches_the_host_as_a_marked_copy(device, values):
    tensor = device.tensor(values)
    assert contents(tensor.__dlpack__(max_version=(1, 0), dl_device=(1, 0))).flags == IS_COPIED
    np.testing.assert_array_equal(np.from_dlpack(tensor, device="cpu"), values, strict=True)
