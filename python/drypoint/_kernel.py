"""Kernels, called with arrays by name."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import choice, count, dense, host_array, view
from ._device import Device, Tensor, as_tensor, default_name, hand_back
from ._errors import ArgumentError
from .shader import CompileOptions, Shader, _input

Filter: TypeAlias = Literal["linear", "nearest"]
Wrap: TypeAlias = Literal["clamp", "repeat", "mirror"]
Shape: TypeAlias = int | Sequence[int]


class Kernel:
    """A compute or fragment shader, to be called on arrays. It can be pickled.

    Args:
        source: GLSL or assembly text, the bytes of a SPIR-V module, or the path of any of them. GLSL is a compute
            shader unless its extension or `stage` says otherwise.
        device: Where it runs. By default, where its tensors lie; else on `DRYPOINT_DEVICE`; else wherever each call
            is likely to finish first.
        entry_point: The kernel to take, from a module that has several.
        check: Run it on the CPU under the sanitiser, so that a race or a bad access raises `KernelError`.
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
        **options: Unpack[CompileOptions],
    ) -> None:
        options.setdefault("debug_info", check or (isinstance(device, Device) and device._check))
        named = device or ("auto" if check else default_name())
        self.__setstate__((_input(source, options), entry_point, named, check))
        for warning in self._native.warnings:
            warnings.warn(warning, stacklevel=2)
        self._named_device()

    def __getstate__(self) -> Any:
        return self._state

    def __setstate__(self, state: tuple[dict[str, Any], str | None, Device | str, bool]) -> None:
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
        CuPy tensor. Elements must have the type that the shader declares. A call on tensors alone does not wait.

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
        _, _, device, check = self._state
        return None if device == "auto" and not check else Device(device, check=check)


class _Call:
    """The arguments of one call, sorted by where they lie."""

    def __init__(self, kernel: _native.Kernel) -> None:
        self.kernel = kernel
        self.numbers: list[tuple[str, list[float]]] = []
        self.arrays: list[tuple[str, str, NDArray[Any]]] = []
        self.tensors: list[tuple[str, Any, Tensor, bool]] = []
        self.written: dict[str, NDArray[Any]] = {}

    def add(self, name: str, value: Any) -> None:
        if isinstance(value, int | float):
            self.numbers.append((name, [value]))
            return
        if isinstance(value, list | tuple | np.generic):
            self.numbers.append((name, np.ravel(value).tolist()))
            return
        is_written = self.kernel.writes(name)
        held = as_tensor(value) or host_array(value)
        if is_written and not (held.writeable if isinstance(held, Tensor) else held.flags.writeable):
            raise ArgumentError(f"argument `{name}` is read-only, but the kernel writes it")
        if isinstance(held, Tensor):
            self.tensors.append((name, value, held, is_written))
        elif held.ndim == 0 and not is_written:
            self.numbers.append((name, [held.item()]))
        else:
            # In a block, a `bool` takes four bytes.
            data = dense(np.atleast_1d(held), np.uint32 if held.dtype.kind == "b" else held.dtype.newbyteorder("="))
            self.arrays.append((name, data.dtype.name, data))
            if is_written:
                self.written[name] = held

    def finish(self, results: Mapping[str, NDArray[Any]]) -> None:
        for name, array in self.written.items():
            result = results[name].reshape(-1)
            # RGBA bytes may have stood for words.
            typed = result if array.dtype.kind == "b" else result.view(array.dtype.newbyteorder("="))
            array[...] = typed.reshape(array.shape)
        for _, value, tensor, is_written in self.tensors:
            hand_back(value, tensor, was_written=is_written)


def _axes(shape: Shape) -> list[int]:
    return [count("a length", length, 0) for length in np.ravel(shape)]
