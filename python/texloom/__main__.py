"""The `texloom` command."""

import os
import signal
import sys

from texloom import _core


def main() -> int:
    # The command runs outside the interpreter, which would hold back Ctrl-C and a closed pipe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
