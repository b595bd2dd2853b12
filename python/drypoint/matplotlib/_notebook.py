"""Showing figures in a notebook, as Matplotlib's inline back end does."""

import io
import sys
from typing import Any

from matplotlib._pylab_helpers import Gcf
from matplotlib.backend_bases import FigureCanvasBase, FigureManagerBase
from matplotlib.figure import Figure


class FigureManager(FigureManagerBase):
    """In a notebook, a figure is shown and closed by `pyplot.show` or at the end of its cell. Elsewhere it is not."""

    def __init__(self, canvas: FigureCanvasBase, num: int | str) -> None:
        super().__init__(canvas, num)
        shell = _notebook_shell()
        if shell and _show_open_figures not in shell.events.callbacks["post_execute"]:
            shell.events.register("post_execute", _show_open_figures)
            shell.display_formatter.formatters["image/png"].for_type(Figure, _png)

    def show(self) -> None:
        """Show the figure in the output of the cell."""
        if _notebook_shell():
            sys.modules["IPython.display"].display(self.canvas.figure)
        else:
            super().show()

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        """Show all open figures."""
        if _notebook_shell():
            _show_open_figures()
        else:
            super().pyplot_show(block=block)


def _notebook_shell() -> Any:
    """IPython's shell, if it is the kernel of a notebook."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell if hasattr(shell, "kernel") else None


def _show_open_figures() -> None:
    for manager in Gcf.get_all_fig_managers():
        if isinstance(manager, FigureManager):
            try:
                manager.show()
            finally:
                Gcf.destroy(manager)


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight")
    return file.getvalue()
