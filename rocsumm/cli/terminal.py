"""Tell whether input is waiting on the terminal, without reading any of it."""

import select
import sys


def has_typed_ahead() -> bool:
    """Whether text has been pasted or typed that no program has read yet.

    Standard input must be a terminal.
    """
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.kbhit()

    import termios
    import tty

    descriptor = sys.stdin.fileno()
    if _is_readable(descriptor):
        return True
    # A terminal holds back an unfinished line, so switch off its line buffering to look for one.
    mode = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)
        return _is_readable(descriptor)
    finally:
        termios.tcsetattr(descriptor, termios.TCSANOW, mode)


def _is_readable(descriptor: int) -> bool:
    readable, _, _ = select.select([descriptor], [], [], 0)
    return bool(readable)
