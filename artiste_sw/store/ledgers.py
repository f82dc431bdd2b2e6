"""Reading the private databases that are published with the triples."""

import sqlite3
from pathlib import Path


def path(snapshot: Path, name: str) -> Path:
    return snapshot / "ledgers" / f"{name}.sqlite"


def read(snapshot: Path, name: str, schema: str) -> sqlite3.Connection:
    """One that nothing was written to reads as empty. The caller closes it."""
    file = path(snapshot, name)
    address = f"{file.as_uri()}?immutable=1" if file.exists() else ":memory:"
    connection = sqlite3.connect(address, uri=True, check_same_thread=False)
    if not file.exists():
        connection.executescript(schema)
    return connection
