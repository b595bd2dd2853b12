"""Affine transforms, from the forms that other libraries give them in."""

from typing import Any, TypeAlias

import numpy as np

from ._errors import ArgumentError

Transform: TypeAlias = Any
"""A 2 x 3 or 3 x 3 matrix, an `affine.Affine`, a Matplotlib transform, or SVG's six numbers (a, b, c, d, e, f)."""


def svg_coefficients(transform: Transform) -> list[float]:
    """The (a, b, c, d, e, f) that move (x, y) to (a x + c y + e, b x + d y + f)."""
    if transform is None:
        return [1.0, 0.0, 0.0, 1.0, 0.0, 0.0]
    if hasattr(transform, "get_affine"):
        if not transform.is_affine:
            raise ArgumentError("the Matplotlib transform is not affine: apply it to the points instead")
        transform = transform.get_matrix()
    matrix = np.asarray(tuple(transform), np.float64)
    if matrix.shape == (6,):
        a, b, c, d, e, _ = coefficients = list(map(float, matrix))
        # A north-up grid in rasterio's order always collapses the plane in SVG's order.
        if a * d == b * c and a * e != b * d:
            raise ArgumentError(
                f"{tuple(coefficients)} looks like rasterio's order, and six numbers here are in SVG's: "
                "pass an Affine, or a 2 x 3 matrix"
            )
        return coefficients
    if matrix.shape not in ((9,), (2, 3), (3, 3)):
        raise ArgumentError(f"a transform is a 2 x 3 or 3 x 3 matrix, or six numbers, not an array of {matrix.shape}")
    rows = matrix.reshape(-1, 3)
    if len(rows) == 3 and rows[2].tolist() != [0, 0, 1]:
        raise ArgumentError(f"the last row of an affine matrix is (0, 0, 1), not {tuple(rows[2].tolist())}")
    return list(map(float, rows[:2].T.flat))
