"""Kernels, called with arrays by name."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import choice, count, dense, host_array, view
from ._device import Device, Mode, Tensor, as_tensor, default_name, hand_back
from ._errors import ArgumentError
from .shader import CompileOptions, Shader, _input

Filter: TypeAlias = Literal["linear", "nearest"]
Wrap: TypeAlias = Literal["clamp", "repeat", "mirror"]
Shape: TypeAlias = int | Sequence[int]


class Kernel:
    """A compute or fragment shader, to be called on arrays. It can be pickled.

    Args:
        source: GLSL, WGSL or assembly text, the bytes of a SPIR-V module, or the path of any of them. GLSL is a compute
            shader unless its extension or `stage` says otherwise.
        device: Where it runs. By default, where its tensors lie; else on `DRYPOINT_DEVICE`; else wherever each call
            is likely to finish first.
        entry_point: The kernel to take, from a module that has several.
        check: Run it on the CPU under the sanitiser, so that a race or a bad access raises `KernelError`.
        suppress: As for `Device`.
        subgroup_size: As for `Device`. It runs on the CPU.
        options: As for `shader.compile`.

    Raises:
        ShaderError: It does not compile, or cannot run as a kernel.
    """

    def __init__(
        self,
        source: Shader,
        *,
        device: Device | str | None = None,
        entry_point: str | None = None,
        check: bool = False,
        suppress: str | int | Iterable[str | int] = (),
        subgroup_size: int | None = None,
        **options: Unpack[CompileOptions],
    ) -> None:
        options.setdefault("debug_info", check or (isinstance(device, Device) and device._mode.check))
        named = device or ("auto" if check or subgroup_size else default_name())
        self.__setstate__((_input(source, options), entry_point, named, Mode.of(check, suppress, subgroup_size)))
        for warning in self._native.warnings:
            warnings.warn(warning, stacklevel=2)
        self._named_device()

    def __getstate__(self) -> Any:
        return self._state

    def __setstate__(self, state: tuple[dict[str, Any], str | None, Device | str, Mode]) -> None:
        self._state = state
        self._native = _native.Kernel(state[0], state[1])

    @property
    def workgroup_size(self) -> tuple[int, int, int]:
        """Invocations on each axis of a workgroup, before any specialisation."""
        return self._native.workgroup_size

    def __call__(
        self,
        arguments: Mapping[str, Any] | None = None,
        /,
        *,
        size: Shape | None = None,
        groups: Shape | None = None,
        outputs: str | Iterable[str] | Mapping[str, Shape | None] = (),
        filter: Filter = "linear",
        wrap: Wrap = "clamp",
        **named: Any,
    ) -> dict[str, NDArray[Any]]:
        """Run the kernel. What it writes is changed in place, whatever its strides.

        An argument is named as the shader names it: a block, its instance or a member, a texture, a uniform, a push
        constant or a specialisation constant. It is a number, a list of numbers, an array, a `Tensor`, or a PyTorch or
        CuPy tensor. Elements must have the type that the shader declares. A block also takes a structured array, or
        its raw `bytes` or `bytearray`, and an array of descriptors takes a list of arrays. A call on tensors alone does
        not wait. What the kernel prints with `debugPrintfEXT` on the CPU goes to `sys.stderr`.

        Args:
            arguments: Arguments whose names cannot be keywords, such as `"size"`, `"params.scale"` or `"0"`.
            size: Invocations on one to three axes, x first, rounded up to whole workgroups.
            groups: Workgroups, in place of `size`.
            outputs: The names of new arrays to make, or a mapping from those to shapes. By default an output's shape
                is its declared one, or else the grid's.
            filter: What `texture()` gives between texels.
            wrap: What it gives beyond the edges.
            named: The arguments.

        Returns:
            The `outputs`, by name.

        Raises:
            ArgumentError: An argument is missing, unknown, of the wrong type, or read-only and written.
        """
        grid = groups if size is None else size
        if grid is None or (size is not None and groups is not None):
            raise ArgumentError("give either size or groups")
        given = [*(arguments or {}).items(), *named.items()]
        call = _Call(self._native)
        for name, value in given:
            call.add(name, value)
        wanted = dict.fromkeys([outputs] if isinstance(outputs, str) else outputs)
        shapes = {**wanted, **outputs} if isinstance(outputs, Mapping) else wanted
        device = self._named_device() or next((tensor.device for _, _, tensor, _ in call.tensors), None)
        memories = self._native.run(
            device._native if device else None,
            {
                "grid": [count("the grid", length) for length in _axes(grid)],
                "in_groups": size is None,
                "numbers": call.numbers,
                "tensors": [(name, tensor._native) for name, _, tensor, _ in call.tensors],
                "arrays": call.arrays,
                "records": call.records,
                "outputs": [(name, None) for name in call.written if name not in shapes]
                + [(name, None if shape is None else _axes(shape)) for name, shape in shapes.items()],
                "filter": choice("filter", filter, Filter),
                "wrap": choice("wrap", wrap, Wrap),
            },
        )
        names = [*(name for name in call.written if name not in shapes), *shapes]
        results = dict(zip(names, map(view, memories), strict=True))
        call.finish(results)
        return {name: results[name] for name in shapes}

    def _named_device(self) -> Device | None:
        _, _, device, mode = self._state
        return None if device == "auto" and not (mode.check or mode.subgroup_size) else Device(device, **mode._asdict())


class _Call:
    """The arguments of one call, sorted by where they lie."""

    def __init__(self, kernel: _native.Kernel) -> None:
        self.kernel = kernel
        self.numbers: list[tuple[str, list[float]]] = []
        self.arrays: list[tuple[str, str, NDArray[Any]]] = []
        self.records: list[tuple[str, tuple[int, list[tuple[int, str]]], NDArray[Any]]] = []
        self.tensors: list[tuple[str, Any, Tensor, bool]] = []
        self.written: dict[str, NDArray[Any]] = {}
        # Each array so far, with its name and its dense form.
        self.seen: list[tuple[str, NDArray[Any], NDArray[Any]]] = []

    def add(self, name: str, value: Any) -> None:
        if isinstance(value, int | float):
            self.numbers.append((name, [value]))
        elif isinstance(value, list | tuple) and self.kernel.has(f"{name}[0]"):
            for index, element in enumerate(value):
                self.add(f"{name}[{index}]", element)
        elif isinstance(value, list | tuple | np.generic) and not isinstance(value, np.void):
            # As objects, 64-bit integers are not rounded to share a type with their neighbours.
            self.numbers.append((name, np.array(value, object).ravel().tolist()))
        else:
            self._add_memory(name, value)

    def _add_memory(self, name: str, value: Any) -> None:
        is_written = self.kernel.writes(name)
        is_raw = isinstance(value, bytes | bytearray) or (isinstance(value, memoryview) and value.format == "B")
        held = np.asarray(memoryview(value)).view("V1") if is_raw else as_tensor(value) or host_array(value)
        if is_written and not (held.writeable if isinstance(held, Tensor) else held.flags.writeable):
            raise ArgumentError(f"argument `{name}` is read-only, but the kernel writes it")
        if isinstance(held, Tensor):
            self.tensors.append((name, value, held, is_written))
            return
        if held.ndim == 0 and held.dtype.kind != "V" and not is_written:
            self.numbers.append((name, [held.item()]))
            return
        if is_written:
            self.written[name] = held
        data = self._dense(name, held)
        if data.dtype.kind == "V":
            self.records.append((name, (data.itemsize, list(_scalars(data.dtype))), data.reshape(-1).view(np.uint8)))
        else:
            self.arrays.append((name, data.dtype.name, data))

    def _dense(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """An array as the library takes it. That finds arguments which share memory, unless copies hide it."""
        # In a block, a `bool` takes four bytes.
        data = dense(np.atleast_1d(array), np.uint32 if array.dtype.kind == "b" else array.dtype.newbyteorder("="))
        for other_name, other, other_data in self.seen:
            if not np.may_share_memory(array, other) or np.may_share_memory(data, other_data):
                continue
            if array.__array_interface__ == other.__array_interface__:
                data = other_data
            elif name in self.written and other_name in self.written and np.shares_memory(array, other):
                raise ArgumentError(f"argument `{name}` overlaps `{other_name}`, and the kernel writes both")
        self.seen.append((name, array, data))
        return data

    def finish(self, results: Mapping[str, NDArray[Any]]) -> None:
        for name, array in self.written.items():
            result = results[name].reshape(-1)
            if array.dtype.kind == "V":
                result = result.view(array.dtype.newbyteorder("="))
            elif array.dtype.kind in "iu" and result.dtype.kind == "f":
                # The samples of an image, which a float image held as fractions.
                limits = np.iinfo(array.dtype)
                result = np.rint(np.clip(result.astype(np.float32), -1 if limits.min else 0, 1) * limits.max)
            array[...] = result.reshape(array.shape)
        for _, value, tensor, is_written in self.tensors:
            hand_back(value, tensor, was_written=is_written)


def _scalars(dtype: np.dtype[Any], offset: int = 0) -> Iterator[tuple[int, str]]:
    """The offset and the type of each number in a structured type."""
    if dtype.fields:
        for name in dtype.names or ():
            field, start = dtype.fields[name][:2]
            yield from _scalars(field, offset + start)
    elif dtype.subdtype:
        for start in range(0, dtype.itemsize, max(dtype.base.itemsize, 1)):
            yield from _scalars(dtype.base, offset + start)
    elif dtype.kind != "V":
        yield offset, "uint8" if dtype.kind == "b" else dtype.name


def _axes(shape: Shape) -> list[int]:
    return [count("a length", length, 0) for length in np.ravel(shape)]
