"""Ctrl-C ends a command promptly and quietly, whatever it is doing."""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

from ridgeless.files import discard_partial_files

STATUS = 130
MESSAGE = "Interrupted. Run the same command again to resume."
# Time to save the finished draws. Compiling and long matrix products cannot be unwound in it.
_GRACE_SECONDS = 1.2

pressed = threading.Event()
_leaving = threading.Lock()


def watch() -> None:
    """Take over Ctrl-C for the rest of this process, unless its parent has turned that off."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    signal.signal(signal.SIGINT, _unwind)
    # A handler waits for the main thread to return to Python, but this socket is written at once.
    ends = socket.socketpair()
    ends[1].setblocking(False)
    signal.set_wakeup_fd(ends[1].fileno())
    threading.Thread(target=_leave_after_grace, args=(ends,), daemon=True).start()


def leave() -> NoReturn:
    """End the process without waiting for its threads."""
    with _leaving:
        try:
            discard_partial_files()
            print(MESSAGE, file=sys.stderr, flush=True)
        finally:
            os._exit(STATUS)


def _unwind(*_signal: object) -> None:
    if not pressed.is_set():  # A second press would break into the tidying up.
        pressed.set()
        # Raised inside a destructor or a callback from C, the exception is printed and dropped.
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt


def _leave_after_grace(ends: tuple[socket.socket, socket.socket]) -> None:
    while ends[0].recv(1)[0] != signal.SIGINT:
        pass
    time.sleep(_GRACE_SECONDS)
    leave()
