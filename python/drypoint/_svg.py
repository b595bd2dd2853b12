"""Reading SVG files."""

import functools
import os
import reprlib
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from . import _arguments, _native
from ._arguments import FilePath, choice
from ._errors import SvgError

Svg: TypeAlias = str | bytes | os.PathLike[str]
"""The text of an SVG file, its bytes or its path. A string with no `<` is a path, and must end in `.svg` or `.svgz`."""
Strictness: TypeAlias = Literal["lenient", "normal", "strict"]
ColorScheme: TypeAlias = Literal["light", "dark"]


class ReadLimits(TypedDict, total=False):
    """The limits on reading. Each is the command's option of that name, and `None` is its default."""

    max_file_bytes: int | None
    max_expansion_bytes: int | None
    max_depth: int | None
    max_image_pixels: int | None
    max_text_bytes: int | None
    max_filter_steps: int | None


class ReadOptions(ReadLimits, total=False):
    """The keywords of `Scene.from_svg`."""

    dpi: float
    fonts: FilePath | Sequence[FilePath]
    system_fonts: bool
    allow_dirs: FilePath | Sequence[FilePath]
    stylesheet: str | None
    strictness: Strictness
    color_scheme: ColorScheme


def info(
    source: Svg, *, bounds: bool = False, timeout: float | None = None, **options: Unpack[ReadOptions]
) -> dict[str, Any]:
    """What an SVG file holds, without drawing it. It takes the keywords of `Scene.from_svg`.

    Returns:
        Its `width` and `height` in CSS pixels, its `view_box` as (x, y, width, height) or `None`, the families of the
        `fonts` that its text uses, and its `warnings`. With `bounds`, also the (x, y, width, height) of each id.
    """
    facts = _native.describe(read(source, measure_ids=bounds, timeout=timeout, **options))
    if not bounds:
        del facts["bounds"]
    return facts


def read(
    source: Svg,
    *,
    dpi: float = 96,
    fonts: FilePath | Sequence[FilePath] = (),
    system_fonts: bool = True,
    allow_dirs: FilePath | Sequence[FilePath] = (),
    stylesheet: str | None = None,
    strictness: Strictness = "normal",
    color_scheme: ColorScheme = "light",
    measure_ids: bool = False,
    threads: int | None = None,
    timeout: float | None = None,
    **limits: Unpack[ReadLimits],
) -> _native.Scene:
    """Read a file, as `Scene.from_svg` says."""
    loader = _loader(
        dpi=dpi,
        fonts=_arguments.paths(fonts),
        system_fonts=system_fonts,
        allow_dirs=_arguments.paths(allow_dirs),
        stylesheet=stylesheet,
        strictness=choice("strictness", strictness, Strictness),
        color_scheme=choice("color_scheme", color_scheme, ColorScheme),
        measure_ids=measure_ids,
        threads=_arguments.thread_count(threads),
        limits=_arguments.limits(limits, ReadLimits),
    )
    timeout = _arguments.seconds("timeout", timeout)
    if isinstance(source, str) and "<" in source:
        return loader.read(source.encode(), None, timeout)
    if not isinstance(source, str | os.PathLike):
        return loader.read(memoryview(source).tobytes(), None, timeout)
    # A server passes on whatever text it was sent, and that must not make it open a file of any other kind.
    if isinstance(source, str) and not source.lower().endswith((".svg", ".svgz")):
        raise SvgError(
            f"{reprlib.repr(source)} is neither SVG text nor the name of an .svg or .svgz file; "
            "give any other name as a pathlib.Path"
        )
    try:
        return loader.read(None, os.path.abspath(source), timeout)
    except SvgError as error:
        raise SvgError(f"{os.fspath(source)}: {error}") from None


@functools.lru_cache(maxsize=8)
def _loader(**options: Any) -> _native.SvgLoader:
    """A loader keeps the fonts that it has found, so the next file need not look for them again."""
    return _native.SvgLoader(options)


# Another thread may be filling a loader at the fork, and the child would wait for it for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_loader.cache_clear)
