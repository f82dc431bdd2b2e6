"""Rows as a CSV file that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def spreadsheet(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    # Without the mark, Excel garbles accents.
    return text.getvalue().encode("utf-8-sig", "replace")


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell. A year BC needs none."""
    return f"'{cell}" if _FORMULA.match(cell) and not re.fullmatch(r"-[0-9]+", cell) else cell
