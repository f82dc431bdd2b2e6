"""A work that a search found, and its record."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pyoxigraph import NamedNode

from artiste_sw.searches.find import RECORD
from artiste_sw.sparql.messages import Answer

Binding = dict[str, dict[str, str]]
"""A row of SPARQL's JSON results."""

FIELDS = RECORD | {
    "picture": "artiste:primaryImage",
    "earliest": "artiste:earliestYear",
    "latest": "artiste:latestYear",
    "file": "artiste:fileName",
}


@dataclass
class Hit:
    """With its best picture. A picture that has no record stands alone."""

    work: str
    image: str
    museum: str = ""
    """The endpoint of the peer that holds it."""
    score: float | None = None
    region: tuple[int, ...] = ()
    """x, y, width and height of a detail in that picture."""
    years: list[int] = field(default_factory=list)
    pictures: set[str] = field(default_factory=set)
    """All of the work's pictures that matched."""
    record: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """By the keys of FIELDS, then by language tag."""


def bindings(answer: Answer) -> list[Binding]:
    rows: list[Binding] = json.loads(answer.body)["results"]["bindings"]
    return rows


def hits_in(rows: Iterable[Binding]) -> Iterator[Hit]:
    """A peer may send anything, so what is not of the right form is dropped."""
    for row in rows:
        work, image, museum = (_iri(row, name) for name in ("work", "image", "museum"))
        if work or image:
            region = region_in(_iri(row, "region"))
            score, years = _score(_text(row, "score")), _years([_text(row, "year")])
            yield Hit(work, image, museum, score, region, years)


def region_in(iri: str) -> tuple[int, ...]:
    box = re.search(r"#xywh=(?:pixel:)?(\d{1,9}),(\d{1,9}),(\d{1,9}),(\d{1,9})$", iri)
    return tuple(map(int, box.groups())) if box else ()


def by_work(ranked: Iterable[Hit]) -> list[Hit]:
    best: dict[tuple[str, str], Hit] = {}
    for hit in ranked:
        first = best.setdefault((hit.museum, hit.work or hit.image), hit)
        first.pictures |= {hit.image} - {""}
        if hit.image == first.image and not first.region:
            first.region = hit.region
    return list(best.values())


def records_query(hits: list[Hit]) -> str:
    """For hits of one museum, or of peers only."""
    subjects = defaultdict[str, set[str]](set)
    for hit in hits:
        subjects[hit.museum] |= {f"<{iri}>" for iri in (hit.work, hit.image) if iri}
    parts = []
    for museum, iris in subjects.items():
        listed = f"VALUES ?subject {{ {' '.join(sorted(iris))} }}"
        fields = " UNION ".join(
            f'{{ {listed} ?subject {name} ?value BIND("{key}" AS ?key) }}'
            for key, name in FIELDS.items()
        )
        at_peer = f"{{ SERVICE SILENT <{museum}> {{ {fields} }} BIND(<{museum}> AS ?museum) }}"
        parts.append(at_peer if museum else fields)
    return f"SELECT * {{ {' UNION '.join(parts)} }}"


def fill_records(hits: list[Hit], rows: Iterable[Binding]) -> None:
    records = defaultdict[tuple[str, str], dict[str, dict[str, list[str]]]](dict)
    for row in sorted(rows, key=lambda row: _text(row, "value")):
        record = records[_text(row, "museum"), _text(row, "subject")]
        tag = row.get("value", {}).get("xml:lang", "")
        record.setdefault(_text(row, "key"), {}).setdefault(tag, []).append(_text(row, "value"))
    for hit in hits:
        hit.record = records[hit.museum, hit.image] | records[hit.museum, hit.work]
        plain = {key: texts.get("", []) for key, texts in hit.record.items()}
        hit.image = hit.image or min(plain.get("picture", []), default="")
        hit.years = _years(plain.get("earliest", []) + plain.get("latest", []))


def _text(row: Binding, name: str) -> str:
    text = row.get(name, {}).get("value")
    return text if isinstance(text, str) else ""


def _iri(row: Binding, name: str) -> str:
    with suppress(ValueError):
        return NamedNode(_text(row, name)).value
    return ""


def _score(text: str) -> float | None:
    with suppress(ValueError):
        return min(1.0, max(0.0, float(text))) if math.isfinite(float(text)) else None
    return None


def _years(texts: list[str]) -> list[int]:
    return [int(text) for text in texts if re.fullmatch(r"-?\d{1,9}", text)]
