"""Rows as a CSV file that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable

from artiste_sw.catalogue.export import as_text


def spreadsheet(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode(
        "utf-8-sig", "replace"
    )  # Without the mark, Excel garbles accents.
