"""Drawing over a picture that exists."""

import functools
import sys
from importlib import resources
from typing import Any

import numpy as np

from . import _native
from ._arguments import host_array
from ._device import Device, Output, Tensor, as_tensor, hand_back
from ._errors import ArgumentError
from ._image import is_pillow_image
from ._kernel import Kernel


def draw_over(
    frame: _native.Frame, scene: _native.Scene, picture: Any, is_premultiplied: bool, device: Device | str | None
) -> None:
    """Draw `scene` over an array, a tensor or a Pillow image, in place."""
    if is_pillow_image(picture):
        if picture.mode not in ("RGB", "RGBA"):
            raise ArgumentError(f"a Pillow image to draw over must be RGB or RGBA, not {picture.mode}")
        pixels = np.array(picture)
        draw_over(frame, scene, pixels, is_premultiplied, device)
        picture.paste(sys.modules["PIL.Image"].fromarray(pixels))
        return
    target = as_tensor(picture) or host_array(picture)
    is_writeable = target.writeable if isinstance(target, Tensor) else target.flags.writeable
    if isinstance(picture, list | tuple) or not is_writeable:
        raise ArgumentError("over must be an array or a tensor that can be written; a copy of it can")
    _check(frame, target.shape, target.dtype)
    engine = Output(target, False, device).engine
    if isinstance(target, np.ndarray):
        frame.draw_over(scene, is_premultiplied, target, engine)
        return
    if engine and int(np.prod(target.shape)) * target.dtype.itemsize % 4 == 0:
        _draw_on_device(frame, scene, target, is_premultiplied)
    else:
        # The CPU device has no drawing kernels, and a kernel cannot write part of a 32-bit word.
        pixels = target.numpy()
        frame.draw_over(scene, is_premultiplied, pixels, engine)
        target._native.copy_from(target.device.tensor(pixels)._native)
    hand_back(picture, target, was_written=True)


def _check(frame: _native.Frame, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if len(shape) != 3 or shape[2] not in (3, 4) or dtype not in (np.uint8, np.float32):
        raise ArgumentError(f"over must be uint8 or float32 of shape (H, W, 3) or (H, W, 4), not {dtype} of {shape}")
    if shape[:2] != (frame.height, frame.width):
        raise ArgumentError(
            f"over is {shape[1]} x {shape[0]} pixels, and the scene is drawn at {frame.width} x {frame.height}: "
            "give the scene that size, or pass width, height or window"
        )


def _draw_on_device(frame: _native.Frame, scene: _native.Scene, picture: Tensor, is_premultiplied: bool) -> None:
    height, width, channels = picture.shape
    device = picture.device
    if channels == 4 and is_premultiplied:
        frame.draw_over_on_device(scene, picture._native, device._native)
        return
    pixels, is_packed = device.zeros((height, width, 4), picture.dtype), picture.dtype == np.uint8
    if is_packed:
        picture = Tensor(picture._native.words(), device)
    _copier(is_packed, channels, False)(picture=picture, pixels=pixels, width=width, size=(width, height))
    frame.draw_over_on_device(scene, pixels._native, device._native)
    _copier(is_packed, channels, True)(picture=picture, pixels=pixels, width=width, size=(width, height))


@functools.cache
def _copier(is_packed: bool, channels: int, is_store: bool) -> Kernel:
    source = resources.files(__package__).joinpath("overlay.comp").read_text()
    return Kernel(source, device="auto", defines={"IS_PACKED": is_packed, "CHANNELS": channels, "IS_STORE": is_store})
