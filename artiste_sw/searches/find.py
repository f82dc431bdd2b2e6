"""Searches by a picture or by words, grouped by work."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from os.path import isfile

from pyoxigraph import Literal, NamedNode

from artiste_sw.errors import QueryError
from artiste_sw.vocabulary import ARTISTE

Given = str | PathLike[str] | bytes
Example = NamedNode | Literal
Row = Mapping[str, str]
Select = Callable[[str], list[Row]]
"""Runs a SELECT, and gives the text of each bound value."""

PICTURE_SEARCHES = {"detail": "partOf", "fax": "faxLike", "photo": "sameWork"}
"""Those that identify a work."""
SEARCHES = PICTURE_SEARCHES | {
    "similar": "similar",
    "depicts": "depicts",
    "colour": "colourLike",
    "texture": "textureLike",
    "sketch": "sketchLike",
    "cracks": "cracksLike",
    "border": "borderLike",
}
PICTURES_PER_WORK = 4
"""How many pictures are fetched at first for each work that is asked for."""
RECORD = {
    "title": "dc:title",
    "creator": "dc:creator",
    "date": "dc:date",
    "identifier": "dc:identifier",
    "credit": "artiste:creditLine",
    "link": "owl:sameAs",
}


@dataclass
class Found:
    """A work, or a picture that has no record, with its best picture."""

    score: float
    work: str = ""
    image: str = ""
    file: str = ""
    region: str = ""
    """x,y,w,h of a detail in that picture."""
    by: str = ""
    """The search that found it."""
    record: dict[str, str] = field(default_factory=dict)
    """Its title, creator, date, identifier, credit and link, as far as it has them."""
    museum: str = ""
    """The endpoint of the peer that holds it."""


def example(kind: str, what: Given, upload: Callable[[Given], str]) -> Example:
    """Words, a colour, a picture's IRI, or a picture to upload."""
    text = what if isinstance(what, str) else ""
    if kind in ("words", "depicts"):
        return Literal(str(what))
    if re.fullmatch(r"https?://[^\s<>\"{}|\\^`]+", text):
        return NamedNode(text)
    is_colour = kind == "colour" and text and not isfile(text)  # noqa: PTH113  It never raises.
    return Literal(text) if is_colour else NamedNode(upload(what))


def search(select: Select, kind: str, what: Example, method: str | None, limit: int) -> list[Found]:
    if kind == "words":
        return best_of_each(found_in(row, kind) for row in select(words_query(what.value, limit)))
    pictures = PICTURES_PER_WORK * limit
    while True:
        rows = select(picture_query(kind, what, method, pictures))
        found = best_of_each(found_in(row, kind) for row in rows)
        if len(found) >= limit or len(rows) < pictures:
            return found[:limit]
        pictures *= 4


def by_picture(select: Select, kind: str, picture: str, method: str | None = None) -> list[Found]:
    rows = select(picture_query(kind, NamedNode(picture), method))
    return best_of_each(found_in(row, kind) for row in rows)


def picture_query(kind: str, what: Example, method: str | None, limit: int | None = None) -> str:
    if kind not in SEARCHES:
        raise QueryError(f"find takes words, {', '.join(SEARCHES)}; not {kind!r}")
    if method and not re.fullmatch(r"\w+", method):
        raise QueryError(f"{method!r} is not the name of a method")
    arguments = f"{what}, ?image" + (f", {ARTISTE[method]}" if method else "")
    region = f"BIND(artiste:region({arguments}) AS ?region)" if kind == "detail" else ""
    return f"""
        SELECT ?work ?image ?file ?score ?region {{
          ?image a artiste:Image ; artiste:fileName ?file .
          BIND(artiste:{SEARCHES[kind]}({arguments}) AS ?score) FILTER(?score > 0) {region}
          OPTIONAL {{ ?work artiste:image ?image }}
        }} {f"ORDER BY DESC(?score) ?file LIMIT {limit:d}" if limit else ""}"""


def words_query(words: str, limit: int) -> str:
    return f"""
        SELECT ?work ?image ?file ?score {{
          {{ SELECT * {{
            ?work a artiste:Work . BIND(artiste:mentions({Literal(words)}, ?work) AS ?score)
            FILTER(?score > 0)
          }} ORDER BY DESC(?score) ?work LIMIT {limit:d} }}
          OPTIONAL {{ ?work artiste:primaryImage ?image . ?image artiste:fileName ?file }}
        }}"""


def found_in(row: Row, by: str) -> Found:
    work, image, file, region = (row.get(key, "") for key in ("work", "image", "file", "region"))
    place = region.partition("#xywh=")[2]
    return Found(float(row["score"]), work, image, file, place, by, museum=row.get("museum", ""))


def best_of_each(found: Iterable[Found]) -> list[Found]:
    best: dict[str, Found] = {}
    for each in sorted(found, key=lambda each: (-each.score, each.file, each.work)):
        best.setdefault(each.work or each.image, each)
    return list(best.values())


def with_records(select: Select, found: list[Found]) -> list[Found]:
    works = sorted({each.work for each in found if each.work})
    values: dict[tuple[str, str], set[str]] = {}
    for start in range(0, len(works), 50):
        listed = " ".join(f"<{work}>" for work in works[start : start + 50])
        branches = (
            f'{{ VALUES ?work {{{listed}}} ?work {name} ?value BIND("{key}" AS ?key) }}'
            for key, name in RECORD.items()
        )
        for row in select(f"SELECT * {{ {' UNION '.join(branches)} }}"):
            values.setdefault((row["work"], row["key"]), set()).add(row["value"])
    for each in found:
        each.record = record({key: values.get((each.work, key), ()) for key in RECORD})
    return found


def record(values: Mapping[str, Iterable[str]]) -> dict[str, str]:
    held = {key: sorted(set(values.get(key, ())))[: 1 if key == "link" else None] for key in RECORD}
    return {key: "; ".join(texts) for key, texts in held.items() if texts}


def duplicates(select: Select) -> list[list[Found]]:
    """Groups of pictures that show one composition."""
    pairs = select("""
        SELECT ?a ?b ?score {
          ?a a artiste:Image . ?b a artiste:Image .
          BIND(artiste:sameWork(?a, ?b) AS ?score) FILTER(?score > 0 && ?a != ?b)
        }""")
    group_of: dict[str, set[str]] = {}
    scores: dict[str, float] = {}
    for pair in pairs:
        ends = pair["a"], pair["b"]
        small, large = sorted((group_of.setdefault(end, {end}) for end in ends), key=len)
        if small is not large:
            large |= small
            group_of.update(dict.fromkeys(small, large))
        scores |= {end: max(scores.get(end, 0), float(pair["score"])) for end in ends}
    groups: dict[int, list[Found]] = {}
    listed = " ".join(f"<{image}>" for image in scores)
    for row in select(f"""
        SELECT * {{ {{ SELECT * {{ VALUES ?image {{{listed}}} }} }} ?image artiste:fileName ?file
                    OPTIONAL {{ ?work artiste:image ?image }} }} ORDER BY ?file"""):
        each = found_in({**row, "score": str(scores[row["image"]])}, "photo")
        groups.setdefault(id(group_of[each.image]), []).append(each)
    with_records(select, [each for group in groups.values() for each in group])
    return list(groups.values())
