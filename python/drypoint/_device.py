"""Devices, the tensors on them, and the exchange of tensors with other libraries."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import check_out, dense, host_array
from ._errors import ArgumentError

# DLPack's numbers for kinds of device.
_HOST = 1
_CUDA = 2


def devices() -> dict[str, list[dict[str, Any]]]:
    """What `drypoint devices --json` prints: the `"devices"`, and why each `"unavailable"` API is so."""
    return dict(json.loads(_native.list_devices()))


class Mode(NamedTuple):
    """How the `"cpu"` device runs kernels."""

    check: bool = False
    suppress: tuple[str, ...] = ()
    subgroup_size: int | None = None

    @classmethod
    def of(cls, check: bool, suppress: str | int | Iterable[str | int], subgroup_size: int | None) -> "Mode":
        each = [suppress] if isinstance(suppress, str | int) else suppress
        return cls(check, tuple(map(str, each)), subgroup_size)


class Device:
    """An open device. Opening the same one again gives the same object, and it stays open until the process ends.

    Args:
        name: `"auto"`, `"cpu"`, `"cuda"`, `"vulkan"`, `"gl"` or `"gles"`, with an optional `:INDEX`. By default,
            `DRYPOINT_DEVICE`, or else `"auto"`: the first GPU, or the CPU if there is none.
        check: Run kernels under the sanitiser, which finds races and bad accesses. It needs the `"cpu"` device.
        suppress: The faults that `check` lets pass, each a kind such as `"data-race"`, a line such as `"12"` or
            `"blur.comp:12"`, or both: `"data-race:12"`.
        subgroup_size: Invocations in a subgroup: 4, 8, 16, 32 or 64. It needs the `"cpu"` device.

    Attributes:
        info: Its entry in `devices()`.

    Raises:
        DeviceError: The device is missing. The message says why.
    """

    info: dict[str, Any]
    _native: _native.Device
    _mode: "Mode"

    def __new__(
        cls,
        name: "str | Device | None" = None,
        *,
        check: bool = False,
        suppress: str | int | Iterable[str | int] = (),
        subgroup_size: int | None = None,
    ) -> "Device":
        mode = Mode.of(check, suppress, subgroup_size)
        if isinstance(name, Device):
            own = name._mode
            mode = Mode(own.check or check, mode.suppress or own.suppress, subgroup_size or own.subgroup_size)
        if isinstance(name, Device) and mode == name._mode:
            return name
        name = name.id if isinstance(name, Device) else name or default_name()
        process = os.getpid()
        key = (name if ":" in name or name == "auto" else f"{name}:0", mode, process)
        if key not in _opened:
            device = super().__new__(cls)
            device._native, device._mode = _native.Device(name, *mode), mode
            device.info = json.loads(device._native.info())
            _opened[key] = _opened.setdefault((device.id, mode, process), device)
        return _opened[key]

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.id,), self._mode._asdict()

    def __getstate__(self) -> None:
        """It is pickled by name, and opened again."""

    @property
    def id(self) -> str:
        """What selects it, such as `"vulkan:0"`."""
        return str(self.info["id"])

    def tensor(self, array: ArrayLike) -> "Tensor":
        """Copy an array to the device. Booleans are kept as bytes."""
        given = host_array(array)
        data = dense(given, given.dtype.newbyteorder("="))
        return Tensor(self._native.upload(_element(data.dtype), data.shape, data.reshape(-1)), self, data.dtype)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> "Tensor":
        """A tensor of zeros."""
        chosen = np.dtype(dtype)
        return Tensor(self._native.zeros(_element(chosen), np.broadcast_shapes(shape)), self, chosen)

    def wait(self) -> None:
        """Wait until all work so far has finished. Reading a result does this by itself."""
        self._native.wait()

    def __repr__(self) -> str:
        return f"<Device {self.id}: {self.info['name']}>"


_opened: dict[tuple[str, Mode, int], Device] = {}


class Tensor:
    """A dense array on a device. `Device.tensor` and `Device.zeros` make one.

    `numpy.asarray` copies it to the host. On CUDA, `torch.from_dlpack` and `cupy.from_dlpack` view it with no copy.

    Attributes:
        device: Where it lies.
        dtype: The type of its elements.
    """

    def __init__(self, native: _native.Tensor, device: Device, dtype: DTypeLike | None = None) -> None:
        self._native = native
        self.device = device
        self.dtype: np.dtype[Any] = np.dtype(native.dtype if dtype is None else dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self._native.shape)

    @property
    def writeable(self) -> bool:
        """Whether a kernel may write it."""
        return not self._native.is_read_only

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, made after all work so far."""
        array = np.empty(self.shape, self.dtype)
        self._native.read(array.reshape(-1))
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("a tensor reaches NumPy only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        api, _, index = self.device.id.partition(":")
        return (_CUDA, int(index)) if api == "cuda" else (_HOST, 0)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Export it. A tensor that is not on CUDA, or is asked for on the host, is copied to the host."""
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        is_for_host = wanted == (_HOST, 0) and copy is not False
        if not is_for_host and (wanted != own or own[0] != _CUDA):
            raise BufferError(f"a tensor on {self.device.id} cannot be shared with the DLPack device {wanted}")
        return self._native.export(self.dtype.kind == "b", is_for_host, stream, max_version, copy)

    def __repr__(self) -> str:
        return f"<Tensor of {self.dtype}, shape {self.shape}, on {self.device.id}>"


def default_name() -> str:
    """The device that is used when none is named."""
    return os.environ.get("DRYPOINT_DEVICE") or "auto"


def as_tensor(value: Any) -> Tensor | None:
    """`value` as a tensor, if it is one or lies on a CUDA device. Call `hand_back` once the work on it is queued."""
    if isinstance(value, Tensor):
        return value
    kind, index = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (_HOST, 0)
    if kind != _CUDA:
        return None
    device = Device(f"cuda:{index}")
    is_bool = str(getattr(value, "dtype", "")).endswith("bool")
    with _device_made_current(value):
        return Tensor(device._native.borrow(value), device, np.bool_ if is_bool else None)


def _device_made_current(value: Any) -> AbstractContextManager[Any]:
    """PyTorch exports only a tensor of its current device, and both it and CuPy order only that device's stream."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    context: AbstractContextManager[Any] = nullcontext()
    if torch and isinstance(value, torch.Tensor):
        context = torch.cuda.device(value.device)
    elif cupy and isinstance(value, cupy.ndarray):
        context = value.device
    return context


def hand_back(value: Any, tensor: Tensor, *, was_written: bool) -> None:
    """Make the later work of the library that owns `value` come after ours."""
    if value is tensor:
        return
    if was_written:
        tensor._native.write_back()
    # DLPack has no way to ask for the owner's stream, so for other libraries the host waits.
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(value, torch.Tensor):
        tensor.device._native.hand_to(torch.cuda.current_stream(value.device).cuda_stream)
    elif cupy and isinstance(value, cupy.ndarray):
        with value.device:
            tensor.device._native.hand_to(cupy.cuda.get_current_stream().ptr)
    else:
        tensor.device.wait()


class Output:
    """Where `draw` or `masks` works, and where its result goes.

    Attributes:
        device: The device that was asked for, if any.
        engine: The device to draw on, or `None` for the CPU's vector units.
        is_tensor: Whether the result is to lie on a device.
        dtype: The type of `out`, if that was given.
    """

    __slots__ = ("_out", "_target", "device", "dtype", "engine", "is_tensor")

    def __init__(self, out: Any, wants_tensor: bool, device: Device | str | None) -> None:
        self._out = out
        self._target: Tensor | NDArray[Any] | None = None
        if out is not None:
            self._target = as_tensor(out) or host_array(out)
            if isinstance(out, list | tuple) or wants_tensor:
                raise ArgumentError("out must be an array or a tensor, and cannot be given with as_tensor")
        self.dtype = None if self._target is None else self._target.dtype
        self.is_tensor = wants_tensor or isinstance(self._target, Tensor)
        owner = self._target.device if isinstance(self._target, Tensor) else None
        named = device.id if isinstance(device, Device) else device or ("auto" if owner else default_name())
        chosen = _native.device_for(named, wants_tensor, owner._native if owner else None)
        self.device = owner or (Device(device or chosen) if chosen else None)
        self.engine = self.device._native if self.device and self.device._native.has_engine() else None

    def host(self, shape: tuple[int, ...], dtype: np.dtype[Any], fill: Any = None) -> NDArray[Any]:
        """A dense array to work in, which is `out` itself if that will do."""
        target = self._target
        if target is not None:
            check_out(target, shape, dtype)
        if isinstance(target, np.ndarray) and target.flags.c_contiguous and target.flags.aligned:
            array = target
        elif fill is None:
            return np.empty(shape, dtype)
        else:
            # New zeros cost nothing until they are written.
            array = np.zeros(shape, dtype)
            fill = fill if fill else None
        if fill is not None:
            array.fill(fill)
        return array

    def existing(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        """As `host`, but it holds what `out` does."""
        array = self.host(shape, dtype)
        if array is not self._target:
            array[...] = self._target
        return array

    def finish(self, result: NDArray[Any] | _native.Tensor, dtype: DTypeLike | None = None) -> Any:
        """What the caller gets. `dtype` is that of a result that is on the device."""
        target = self._target
        if not self.is_tensor:
            if isinstance(target, np.ndarray) and result is not target:
                target[...] = result
            return result if target is None else self._out
        assert self.device
        tensor = self.device.tensor(result) if isinstance(result, np.ndarray) else Tensor(result, self.device, dtype)
        if not isinstance(target, Tensor):
            return tensor
        check_out(target, tensor.shape, tensor.dtype)
        target._native.copy_from(tensor._native)
        hand_back(self._out, target, was_written=True)
        return self._out


def _element(dtype: np.dtype[Any]) -> str:
    return "uint8" if dtype.kind == "b" else dtype.name
