"""A worker's life: it runs jobs until its parent goes."""

import os
import pickle
import resource
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress

from artiste_sw.errors import ArtisteError, CrashError
from artiste_sw.workers import CHORES
from artiste_sw.workers.pipe import Pipe


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def _work(pipe: Pipe) -> None:
    if warm_up := pickle.load(sys.stdin.buffer):
        threading.Thread(target=warm_up, daemon=True).start()
    last_chores = time.monotonic()
    while True:
        pipe.send(_outcome(*pipe.receive(while_waiting=_do_chores)))
        if time.monotonic() > last_chores + 1:  # A busy worker never waits that long.
            _do_chores()
            last_chores = time.monotonic()


def _do_chores() -> None:
    for chore in CHORES:
        chore()


def _outcome(function: Callable[..., object], arguments: Sequence[object]) -> object:
    try:
        return function(*arguments)
    except ArtisteError as error:
        return error
    except Exception as error:
        traceback.print_exc()
        # The text of an OSError holds a path, which no response may show.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        return CrashError(f"{type(error).__name__}: {cause}")


threading.Thread(target=_die_with, args=[int(sys.argv[2])], daemon=True).start()
_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
with suppress(ValueError):  # Each mapped array holds a descriptor. macOS refuses "no limit".
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
try:
    _work(Pipe(socket.socket(fileno=int(sys.argv[1])), seconds=1))
except (EOFError, ConnectionError):
    os._exit(0)
