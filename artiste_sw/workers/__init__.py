"""Processes that run jobs and may be killed.

The engine cannot be cancelled, and a picture decoder can crash. Here either costs one job.
"""

import os
import pickle
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import psutil

from artiste_sw.errors import ArtisteError, CrashError, OverrunError
from artiste_sw.workers.pipe import Pipe

Result = TypeVar("Result")
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "VIPS_CONCURRENCY"), "1"
)
# Without these, glibc hands each large array back to the system and faults it in anew.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
CLIENT: ContextVar[object] = ContextVar("client", default=None)
"""Whom this thread works for, where a server shares a pool among its clients."""
CHORES: list[Callable[[], None]] = []
"""What a worker does about once a second, when it is between jobs."""


class BusyError(OverrunError):
    """A job was not started, and may be sent again."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Worker:
    def __init__(self, warm_up: Callable[[], object] | None) -> None:
        ours, theirs = socket.socketpair()
        for end in ours, theirs:
            end.setblocking(True)  # Whatever default timeout the program has set.
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-Pm", __name__, str(theirs.fileno()), str(os.getpid())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                env=KEEP_MEMORY | os.environ | ONE_THREAD,
                process_group=0,  # Ctrl-C is for the parent, which then ends its workers.
            )
        self.pipe = Pipe(ours, seconds=0.05)
        self.kill: Callable[[], None] = weakref.finalize(self, _end, self.process, ours)
        assert self.process.stdin
        with self.process.stdin as first_job:
            pickle.dump(warm_up, first_job)

    def accepts(self, job: object) -> bool:
        """False if it has died while idle."""
        try:
            self.pipe.send(job)
        except OSError:
            self.kill()
            return False
        return True

    def outcome(self, seconds: float | None, memory: int | None) -> Any:
        def check() -> None:
            if seconds and time.monotonic() > start + seconds:
                raise OverrunError(f"timeout: stopped after {seconds:g} seconds")
            if memory and self._memory() > memory:
                raise OverrunError(f"stopped for needing over {memory >> 20} MB of memory")

        start = time.monotonic()
        try:
            return self.pipe.receive(check)
        except (EOFError, OSError, psutil.Error) as error:
            self.kill()
            code = self.process.returncode
            raise CrashError(f"the process that handled it crashed (exit code {code})") from error

    def _memory(self) -> int:
        used = psutil.Process(self.process.pid).memory_info()
        return int(used.rss - getattr(used, "shared", 0))  # Mapped indexes do not count.


@dataclass(eq=False)
class _Turn:
    client: object
    granted: SimpleQueue[Worker | None] = field(default_factory=SimpleQueue)


class Pool:
    """Runs module-level functions in up to `size` workers, for any number of threads.

    The last free worker is kept for a client that has none, and a freed one goes to the waiting
    client that has fewest.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._warm_up: Callable[[], object] | None = None
        self._workers: weakref.WeakSet[Worker] = weakref.WeakSet()
        self._closed = False
        self._lock = threading.Lock()
        # Last in, first out: the worker that just decoded an upload gets the query about it.
        self._idle: list[Worker | None] = [None] * size
        self._served: list[object] = []
        self._waiting: list[_Turn] = []

    def start(self, warm_up: Callable[[], object]) -> None:
        """Start every worker now, so that no job waits for one."""
        self._warm_up = warm_up
        with self._lock:
            self._idle = [worker or self._spawn() for worker in self._idle]

    def call(
        self,
        function: Callable[..., Result],
        *arguments: object,
        seconds: float | None = None,
        memory: int | None = None,
    ) -> Result:
        client = CLIENT.get()
        worker = self._take(client, seconds if client else None)
        try:
            if not (worker and worker.accepts((function, arguments))):
                (worker := self._spawn()).accepts((function, arguments))
            outcome: Result | ArtisteError = worker.outcome(seconds, memory)
        except BaseException:
            self._replace(client, worker)
            raise
        self._give_back(client, worker, self.size)
        if isinstance(outcome, ArtisteError):
            raise outcome
        return outcome

    def close(self) -> None:
        self._closed = True
        for worker in list(self._workers):
            worker.process.kill()
        with self._lock:
            for idle in filter(None, self._idle):
                idle.kill()
            self._idle = [None] * len(self._idle)

    def _take(self, client: object, seconds: float | None) -> Worker | None:
        with self._lock:
            if self._may_take(client):
                self._served.append(client)
                return self._idle.pop()
            self._waiting.append(turn := _Turn(client))
        try:
            return turn.granted.get(timeout=seconds and min(seconds, 1e6))
        except BaseException as error:
            with self._lock:
                if turn in self._waiting:
                    self._waiting.remove(turn)
            if not turn.granted.empty():
                self._give_back(client, turn.granted.get(), self.size)
            if isinstance(error, Empty):
                raise BusyError(f"busy: no worker came free in {seconds:g} seconds") from None
            raise

    def _may_take(self, client: object) -> bool:
        return len(self._idle) > (client is not None and client in self._served)

    def _give_back(self, client: object, worker: Worker | None, position: int) -> None:
        with self._lock:
            self._served.remove(client)
            self._idle.insert(position, worker)
            while self._waiting:
                turn = min(self._waiting, key=lambda turn: self._served.count(turn.client))
                if not self._may_take(turn.client):
                    break
                self._waiting.remove(turn)
                self._served.append(turn.client)
                turn.granted.put(self._idle.pop())

    def _spawn(self) -> Worker:
        if self._closed:
            raise CrashError("the collection was closed")
        worker = Worker(self._warm_up)
        self._workers.add(worker)
        return worker

    def _replace(self, client: object, worker: Worker | None) -> None:
        """The newcomer waits behind the warm workers."""
        newcomer = None
        try:
            if worker:
                worker.kill()
            newcomer = self._spawn() if self._warm_up and not self._closed else None
        finally:
            self._give_back(client, newcomer, 0)


def _end(process: subprocess.Popen[bytes], pipe: socket.socket) -> None:
    process.kill()
    process.wait()
    pipe.close()
