"""A headless GPU toolkit: draw paths and SVG, make exact polygon masks, run compute kernels, inspect shaders.

>>> import drypoint
>>> drypoint.masks([[(0, 0), (2, 0), (0, 2)]], 2, 2).tolist()
[[[1.0, 0.5], [0.5, 0.0]]]

Arrays go in and out as NumPy's, or through DLPack. All work is done with the GIL released. `drypoint.shader` holds the
shader tools, and `drypoint.dask`, which must be imported by name, makes chunked arrays of any size.
"""

from . import _native, _worker, shader
from ._device import Device, Tensor, devices
from ._draw import draw
from ._errors import (
    ArgumentError,
    DeviceError,
    DrawError,
    Error,
    GeometryError,
    KernelError,
    OutOfMemoryError,
    ShaderError,
    SvgError,
    TimeLimitError,
)
from ._kernel import Kernel
from ._masks import masks, run_lengths
from ._native import Path, circle, rectangle
from ._paint import ConicGradient, ImagePaint, LinearGradient, Pattern, RadialGradient
from ._picture import Picture
from ._polygons import Polygons
from ._scene import Scene, Shadow
from ._svg import info
from ._text import TextSize, measure_text
from ._zones import SparseMasks, sparse_masks

__version__: str = _native.VERSION

_worker.use_this_interpreter()

__all__ = [
    "ArgumentError",
    "ConicGradient",
    "Device",
    "DeviceError",
    "DrawError",
    "Error",
    "GeometryError",
    "ImagePaint",
    "Kernel",
    "KernelError",
    "LinearGradient",
    "OutOfMemoryError",
    "Path",
    "Pattern",
    "Picture",
    "Polygons",
    "RadialGradient",
    "Scene",
    "ShaderError",
    "Shadow",
    "SparseMasks",
    "SvgError",
    "Tensor",
    "TextSize",
    "TimeLimitError",
    "circle",
    "devices",
    "draw",
    "info",
    "masks",
    "measure_text",
    "rectangle",
    "run_lengths",
    "shader",
    "sparse_masks",
]
