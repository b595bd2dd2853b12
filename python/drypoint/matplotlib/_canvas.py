"""The canvas of a figure, and its PNG files."""

import struct
import zlib
from collections.abc import Mapping
from typing import Any

import matplotlib
from matplotlib import cbook
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL.PngImagePlugin import PngInfo

from ._notebook import FigureManager
from ._renderer import Renderer

# A PNG file's signature and its IHDR chunk, which must come first.
_PNG_HEADER_BYTES = 33


class FigureCanvas(FigureCanvasAgg):
    """A canvas with the methods and file formats of Agg's, on which Drypoint draws."""

    manager_class = FigureManager
    renderer: Renderer
    _renderer_key: tuple[int, int, float] | None = None

    def get_renderer(self) -> Renderer:
        """The renderer for the figure's present size and resolution."""
        key = *self.get_width_height(physical=True), self.figure.dpi
        if key != self._renderer_key:
            self.renderer, self._renderer_key = Renderer(*key), key
        return self.renderer

    def draw(self) -> None:
        """Draw the figure, and bring the memory of `buffer_rgba` up to date."""
        FigureCanvasAgg.draw(self)
        self.renderer.buffer_rgba()

    def print_png(
        self,
        filename_or_obj: Any,
        *,
        metadata: Mapping[str, Any] | None = None,
        pil_kwargs: Mapping[str, Any] | None = None,
        dpi: Any = None,
        facecolor: Any = None,
        edgecolor: Any = None,
        orientation: Any = None,
        bbox_inches_restore: Any = None,
    ) -> None:
        """Write an RGBA PNG file, by Pillow if there are `pil_kwargs`. `savefig` has applied the other keywords."""
        if pil_kwargs:
            FigureCanvasAgg.print_png(self, filename_or_obj, metadata=metadata, pil_kwargs=pil_kwargs)
            return
        FigureCanvasAgg.draw(self)
        software = f"Matplotlib version{matplotlib.__version__}, https://matplotlib.org/"
        png, text = memoryview(self.renderer.png()), _text_chunks({"Software": software, **(metadata or {})})
        with cbook.open_file_cm(filename_or_obj, "wb") as file:
            file.write(b"".join([png[:_PNG_HEADER_BYTES], text, png[_PNG_HEADER_BYTES:]]))


def _text_chunks(metadata: Mapping[str, Any]) -> bytes:
    info = PngInfo()
    for key, value in metadata.items():
        if value is not None:
            info.add_text(key, value)
    return b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data, _ in info.chunks
    )
