"""Exceptions. A file that cannot be read or written raises `OSError`, and too large an array `MemoryError`."""

import json
import re
from typing import Any


class Error(Exception):
    """The base of Drypoint's own exceptions."""

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "drypoint"


class ArgumentError(Error, ValueError):
    """An argument has the wrong value, type or shape."""


class GeometryError(Error, ValueError):
    """A feature cannot be made into a mask."""

    @property
    def index(self) -> int | None:
        """The index of the feature, if one alone is at fault."""
        named = re.match(r"feature (\d+):", str(self))
        return int(named[1]) if named else None


class SvgError(Error, ValueError):
    """An SVG document is malformed, cannot be drawn, or is past a limit."""


class DrawError(Error, ValueError):
    """A scene or its image is at fault, or is past a limit."""


class TimeLimitError(Error, TimeoutError):
    """A call did not end within its `timeout`."""


class OutOfMemoryError(Error, MemoryError):
    """There is not enough memory for an image, or for a filter in it."""


class ShaderError(Error, ValueError):
    """A shader does not compile, or a module is not valid."""

    def __str__(self) -> str:
        return str(self.args[0])

    @property
    def diagnostics(self) -> list[dict[str, Any]]:
        """The faults in the source, each with its `severity`, `message` and `location` (`file`, `line`, `column`)."""
        return list(json.loads(self.args[1])) if len(self.args) > 1 else []


class DeviceError(Error, RuntimeError):
    """A device is missing, lacks a feature or has failed."""


class KernelError(Error, RuntimeError):
    """A kernel ran into an endless loop, or the sanitiser found faults in it."""
