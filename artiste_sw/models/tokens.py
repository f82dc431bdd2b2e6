"""SigLIP's tokenizer, without its 256,000 entries in memory.

A merge can only apply to a text that contains its result. So the entries stay on disk, and each
text gets a tokenizer made of the few that occur in it.
"""

import json
import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.models import BPE

from artiste_sw.errors import LimitError
from artiste_sw.models.folder import TOKENS

_PADDING, _END = 0, 1
_LONGEST_PIECE, _MOST_CHARACTERS = 31, 1000
_TOO_LONG = f"the description is too long: the model reads {TOKENS - 1} tokens, about 40 words"
_BYTES = "\t", *(f"<0x{byte:02X}>" for byte in range(256))
"""They spell any other character. The tab stands for its own byte."""


def write(source: Path, target: Path) -> None:
    model = json.loads(source.read_bytes())["model"]
    merges = ((a + b, rank, len(a)) for rank, (a, b) in enumerate(model["merges"]))
    with closing(sqlite3.connect(target)) as database, database:
        database.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, id) WITHOUT ROWID")
        database.execute(
            "CREATE TABLE merges (piece TEXT, rank, cut, PRIMARY KEY (piece, rank)) WITHOUT ROWID"
        )
        database.executemany("INSERT INTO pieces VALUES (?, ?)", sorted(model["vocab"].items()))
        database.executemany("INSERT INTO merges VALUES (?, ?, ?)", sorted(merges))


def numbers(table: Path, text: str) -> list[int]:
    """In lower case, as the model was trained, and padded to its length."""
    if len(text) > _MOST_CHARACTERS:
        raise LimitError(_TOO_LONG)
    text = "▁".join(unicodedata.normalize("NFC", text).lower().split())
    spans = {text[at : at + n + 1] for at in range(len(text)) for n in range(_LONGEST_PIECE)}
    wanted = [json.dumps([*spans, *_BYTES])]
    among = "WHERE piece IN (SELECT value FROM json_each(?))"
    with closing(sqlite3.connect(f"{table.absolute().as_uri()}?immutable=1", uri=True)) as database:
        pieces = dict(database.execute(f"SELECT piece, id FROM pieces {among}", wanted))
        found = database.execute(f"SELECT piece, cut FROM merges {among} ORDER BY rank", wanted)
        merges = [(piece[:cut], piece[cut:]) for piece, cut in found]
    ids = Tokenizer(BPE(pieces, merges, byte_fallback=True)).compile().encode(text).ids
    if len(ids) >= TOKENS:
        raise LimitError(_TOO_LONG)
    return [*ids, _END, *[_PADDING] * TOKENS][:TOKENS]
