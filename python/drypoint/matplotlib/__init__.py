"""A Matplotlib back end that draws as Agg does: `matplotlib.use("module://drypoint.matplotlib")`.

It needs Matplotlib 3.11 or later, which `pip install 'drypoint[matplotlib]'` installs.
"""

import matplotlib

if matplotlib.__version_info__ < (3, 11):
    raise ImportError(f"drypoint.matplotlib needs Matplotlib 3.11 or later, not {matplotlib.__version__}")

from ._canvas import FigureCanvas
from ._notebook import FigureManager
from ._renderer import Renderer

__all__ = ["FigureCanvas", "FigureManager", "Renderer"]
