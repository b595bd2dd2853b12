"""Drawing over an existing image."""

import sys
from typing import Any

import numpy as np

from . import _native
from ._arguments import host_array
from ._device import Device, Output, Tensor, as_tensor, hand_back
from ._errors import ArgumentError
from ._image import is_pillow_image


def draw_over(
    frame: _native.Frame, scene: _native.Scene, image: Any, is_premultiplied: bool, device: Device | str | None
) -> None:
    """Draw `scene` over an array, a tensor or a Pillow image, in place."""
    if is_pillow_image(image):
        if image.mode not in ("RGB", "RGBA"):
            raise ArgumentError(f"a Pillow image to draw over must be RGB or RGBA, not {image.mode}")
        pixels = np.array(image)
        draw_over(frame, scene, pixels, is_premultiplied, device)
        image.paste(sys.modules["PIL.Image"].fromarray(pixels))
        return
    target = as_tensor(image) or host_array(image)
    is_writeable = target.writeable if isinstance(target, Tensor) else target.flags.writeable
    if isinstance(image, list | tuple) or not is_writeable:
        raise ArgumentError("over must be an array or a tensor that can be written; a copy of it can")
    _check(frame, target.shape, target.dtype)
    engine = Output(target, False, device).engine
    if isinstance(target, np.ndarray):
        frame.draw_over(scene, is_premultiplied, target, engine)
        return
    if engine:
        frame.draw_over_on_device(scene, is_premultiplied, target._native, target.device._native)
    else:
        # The CPU device has no drawing kernels.
        pixels = target.numpy()
        frame.draw_over(scene, is_premultiplied, pixels, engine)
        target._native.copy_from(target.device.tensor(pixels)._native)
    hand_back(image, target, was_written=True)


def _check(frame: _native.Frame, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if len(shape) != 3 or shape[2] not in (3, 4) or dtype not in (np.uint8, np.float32):
        raise ArgumentError(f"over must be uint8 or float32 of shape (H, W, 3) or (H, W, 4), not {dtype} of {shape}")
    if shape[:2] != (frame.height, frame.width):
        raise ArgumentError(
            f"over is {shape[1]} x {shape[0]} pixels, and the scene is drawn at {frame.width} x {frame.height}: "
            "give the scene that size, or pass width, height or window"
        )
