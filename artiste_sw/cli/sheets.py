"""A day's enquiries as one sheet."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from artiste_sw.catalogue.spreadsheet import spreadsheet
from artiste_sw.cli.terminal import printable
from artiste_sw.searches.enquiries import Enquiry
from artiste_sw.searches.find import Found

COLUMNS = [
    *("enquiry", "verdict", "inventory number", "title", "creator", "credit"),
    *("picture", "region", "score", "link", "note"),
]


def rows(enquiries: Sequence[Enquiry]) -> Iterator[list[str]]:
    """One for each matching work, or one for an enquiry that has none."""
    for enquiry in enquiries:
        for found in enquiry.found or [Found(0)]:
            record = (
                found.record.get(key, "") for key in ("identifier", "title", "creator", "credit")
            )
            link = found.record.get("link") or found.work or found.image
            place = found.file, found.region, f"{found.score:.2f}" if found.score else ""
            yield [printable(enquiry.name), enquiry.verdict, *record, *place, link, enquiry.note]


def summary(enquiries: Sequence[Enquiry]) -> str:
    counts = Counter(enquiry.verdict for enquiry in enquiries)
    verdicts = "".join(f", {count} {verdict}" for verdict, count in counts.items())
    return f"{len(enquiries)} enquiries{verdicts}."


def _csv(enquiries: Sequence[Enquiry]) -> bytes:
    return spreadsheet([COLUMNS, *rows(enquiries)])


def _html(enquiries: Sequence[Enquiry]) -> bytes:
    from jinja2 import Environment, PackageLoader

    page = Environment(loader=PackageLoader(__package__), autoescape=True).get_template(
        "sheet.html"
    )
    return page.render(columns=COLUMNS, rows=rows(enquiries), summary=summary(enquiries)).encode()


def _json(enquiries: Sequence[Enquiry]) -> bytes:
    return json.dumps([asdict(enquiry) for enquiry in enquiries], indent=2).encode() + b"\n"


WRITERS = {"csv": _csv, "html": _html, "json": _json}
