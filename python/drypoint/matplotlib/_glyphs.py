"""Text as outlines. Matplotlib chooses, places and hints the glyphs, so a figure has the layout that Agg gives it."""

from typing import Any, TypeAlias

from matplotlib.backends.backend_agg import get_hinting_flag
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.path import Path as MatplotlibPath
from matplotlib.text import Text

from .._native import Path

# An outline in pixels, and the offset of its origin, with y growing upwards.
Glyph: TypeAlias = tuple[Path, float, float]

_MOST_OUTLINES = 1 << 14
_outlines: dict[tuple[Any, ...], Path] = {}


def plain_glyphs(text: str, properties: FontProperties, dpi: float, artist: Text | None) -> list[Glyph]:
    """The glyphs of one line of text."""
    size = properties.get_size_in_points()
    font = get_font(fontManager._find_fonts_by_props(properties))
    font.clear()
    font.set_size(size, dpi)
    features, language = (artist.get_fontfeatures(), artist.get_language()) if artist else (None, None)
    items = font._layout(text, flags=get_hinting_flag(), features=features, language=language)
    return [(_outline(item.ft_object, item.glyph_index, size, dpi), item.x, item.y) for item in items]


def math_glyphs(parsed: Any, dpi: float) -> list[Glyph]:
    """The glyphs of a formula that `MathTextParser("path")` has laid out."""
    return [(_outline(font, index, size, dpi), x, y) for font, size, _, index, x, y in parsed.glyphs]


def _outline(font: Any, index: int, size: float, dpi: float) -> Path:
    flags = get_hinting_flag()
    key = font.fname, font.face_index, index, size, dpi, flags
    outline = _outlines.get(key)
    if outline is None:
        font.set_size(size, dpi)
        font.load_glyph(index, flags=flags)
        vertices, codes = font.get_path()
        outline = Path(MatplotlibPath(vertices, codes) if len(codes) else [])
        if len(_outlines) >= _MOST_OUTLINES:
            _outlines.clear()
        _outlines[key] = outline
    return outline
