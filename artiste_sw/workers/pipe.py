"""The link between a worker and its parent."""

import pickle
import socket
import struct
from collections.abc import Callable
from typing import Any


class Pipe:
    """Objects over a socket, in few system calls: each one costs a thread the interpreter lock."""

    def __init__(self, end: socket.socket, seconds: float) -> None:
        """`seconds` is how often `receive` calls back while it waits."""
        interval = struct.pack("ll", *divmod(round(seconds * 1e6), 10**6))
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, interval)
        self.end = end

    def send(self, value: object) -> None:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self.end.sendall(len(data).to_bytes(8) + data)

    def receive(self, while_waiting: Callable[[], None]) -> Any:
        """The two ends take turns, so nothing follows the object."""
        data = bytearray()
        while len(data) < 8 + int.from_bytes(data[:8]):
            try:
                if not (chunk := self.end.recv(1 << 16)):
                    raise EOFError
                data += chunk
            except BlockingIOError:
                while_waiting()
        return pickle.loads(memoryview(data)[8:])
