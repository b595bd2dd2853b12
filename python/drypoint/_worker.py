"""The process in which the shader libraries run, so that one that crashes or stalls spares this interpreter."""

import atexit
import os
import sys

from . import _native

# It loads the native module alone: importing the package would import NumPy, which takes far longer than a compile.
_PROGRAM = "import sys; sys.path.insert(0, sys.argv[1]); import _native; _native.run_worker()"


def use_this_interpreter() -> None:
    """Name this interpreter as the worker. Nothing is started until a shader needs it."""
    # In a frozen program, or a server that embeds Python, `sys.executable` would start the whole application again.
    if getattr(sys, "frozen", False) or not os.path.basename(sys.executable or "").lower().startswith("python"):
        return
    _native.use_worker(sys.executable, ["-S", "-c", _PROGRAM, os.path.dirname(_native.__file__)])
    atexit.register(_native.stop_workers)
