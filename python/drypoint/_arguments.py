"""Checks and conversions that the public functions share."""

import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import ArgumentError

FilePath: TypeAlias = str | os.PathLike[str]
Window: TypeAlias = tuple[int, int, int, int]

_MOST_PIXELS = 2**32 - 1
_HIGHEST_LIMIT = 2**63


def choice(name: str, value: str, literal: Any) -> str:
    """Check that `value` is one of a `Literal`'s."""
    options = get_args(literal)
    if value not in options:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def variant(name: str, value: str, literal: Any) -> str:
    """As `choice`, and spell it as Rust does: `color-dodge` is `ColorDodge`."""
    return choice(name, value, literal).title().replace("-", "")


def count(name: str, value: int, least: int = 1, most: int = _MOST_PIXELS) -> int:
    """Check a whole number, such as of pixels or threads."""
    number = operator.index(value)
    if not least <= number <= most:
        raise ArgumentError(f"{name} must be from {least} to {most}, not {number}")
    return number


def seconds(name: str, value: float | None) -> float | None:
    """Check a time limit."""
    if value is not None and not value > 0:
        raise ArgumentError(f"{name} must be a number of seconds above 0, not {value}")
    return value


def limits(given: Mapping[str, Any], known: Any) -> tuple[tuple[str, int], ...]:
    """Check the keywords that set limits, against a `TypedDict` of them. Any number will do, such as `1e9` or `inf`."""
    for name, limit in given.items():
        if name not in known.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if limit is not None and not limit >= 0:
            raise ArgumentError(f"{name} must be at least 0, not {limit}")
    return tuple((name, int(min(limit, _HIGHEST_LIMIT))) for name, limit in given.items() if limit is not None)


def paths(given: FilePath | Sequence[FilePath]) -> tuple[str, ...]:
    """One path or several, made absolute. A string is one path, not a sequence of characters."""
    return tuple(map(os.path.abspath, [given] if isinstance(given, str | os.PathLike) else given))


def thread_count(threads: int | None) -> int:
    """The most threads to use. Both `None` and 0 mean all, and the native module takes 0."""
    return 0 if threads is None or threads == 0 else count("threads", threads)


def window_of(window: Window) -> Window:
    """Check an x, a y, a width and a height."""
    x, y, width, height = window
    return count("x", x, 0), count("y", y, 0), count("width", width), count("height", height)


def numbers(name: str, values: ArrayLike, length: int) -> list[float]:
    """Exactly `length` floats."""
    array = np.asarray(values, np.float64)
    if array.shape != (length,):
        raise ArgumentError(f"{name} must be {length} numbers, not an array of shape {array.shape}")
    return list(map(float, array))


def host_array(value: Any) -> NDArray[Any]:
    """View anything in host memory as a NumPy array, with no copy where its owner allows."""
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def dense(array: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """The same values, aligned and in C order. It copies only if it must."""
    result = np.asarray(array, dtype, order="C")
    return result if result.flags.aligned else result.copy()


def check_out(out: Any, shape: Sequence[int], dtype: np.dtype[Any]) -> None:
    """Check an array or a tensor that is to take a result."""
    if (out.shape, out.dtype) != (tuple(shape), dtype):
        raise ArgumentError(f"out must be {dtype} of shape {tuple(shape)}, not {out.dtype} of shape {out.shape}")
    if not (out.flags.writeable if isinstance(out, np.ndarray) else out.writeable):
        raise ArgumentError("out is read-only")


class _View:
    def __init__(self, memory: Any) -> None:
        self.memory = memory
        self.__array_interface__ = {
            "version": 3,
            "data": (memory.address, False),
            "typestr": np.dtype(memory.dtype).str,
            "shape": tuple(memory.shape),
        }


def view(memory: Any) -> NDArray[Any]:
    """An array that owns a `_native.Memory`."""
    return np.asarray(_View(memory))
