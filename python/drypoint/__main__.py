"""The `drypoint` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command on this process's arguments, and exit with its status."""
    # The command handles Ctrl-C itself, since Python would act on it only once the command had returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(["drypoint", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
