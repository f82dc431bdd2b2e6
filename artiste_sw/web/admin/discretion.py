"""Messages without the paths of the server's disk."""

import os
import re

from artiste_sw.store.home import Home

_FOLDERS = re.compile(r"""(?<![\w:/.*\]])(/[^/\n]+)/(?:(?:(?!: )[^\n])*/)?""")
"""From the root to the last slash of the clause, since a folder's name may hold spaces."""


def without_paths(home: Home, text: str) -> str:
    """A file that staff sent keeps the name they know it by, and any other its last step."""
    sent = rf"{re.escape(str(home.received))}/(catalogues|tray/[^/]+|added/[^/]+/[^/]+)/"
    text = re.sub(sent, "", text).replace(f"{home.folder}/", "")
    text = text.replace(str(home.folder), "the collection")
    text = _FOLDERS.sub(lambda found: "…/" if os.path.exists(found[1]) else found[0], text)  # noqa: PTH110
    return text.encode(errors="replace").decode()  # Old drives hold names that are not UTF-8.


def place(home: Home, where: str) -> str:
    """For a text that may be a path and nothing else, on a drive that may be gone."""
    is_elsewhere = where.startswith("/") and not where.startswith(f"{home.folder}/")
    return without_paths(home, f"…/{where.rpartition('/')[2]}" if is_elsewhere else where)
