"""A search as SPARQL, in the shapes that the planner narrows, and fit to be read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pyoxigraph import Literal

from artiste_sw.searches.faceted.search import NEWEST, Likeness, Search, Value
from artiste_sw.searches.find import PICTURE_SEARCHES
from artiste_sw.vocabulary import ARTISTE

PASSES = 0.5
"""The score that a second comparison must reach."""
YEARS = [
    "OPTIONAL { ?work artiste:earliestYear ?earliest }",
    "OPTIONAL { ?work artiste:latestYear ?latest }",
]
FIRST_YEAR, LAST_YEAR = "COALESCE(?earliest, ?latest)", "COALESCE(?latest, ?earliest)"
"""A date with an open end counts as its other end."""


def hits(search: Search, limit: int) -> str:
    """Rows of ?work or ?image or both, the best first. A work may have several."""
    pattern = _pattern(search)
    if search.order and not search.likeness:
        direction = "DESC" if search.order == NEWEST else "ASC"
        pattern += f"\nBIND({FIRST_YEAR} AS ?year)"
        order = f" ORDER BY (!BOUND(?year)) {direction}(?year)"
    elif _score(search):
        order = f" ORDER BY DESC(?score) {'?image' if search.is_about_pictures else '?work'}"
    else:
        order = ""  # The engine would sort the whole catalogue to give one page.
    columns = " ".join(_columns(search))
    return f"SELECT {columns} {_braced(pattern)}{order} LIMIT {limit:d}"


def count(search: Search) -> str:
    counted = "COALESCE(?work, ?image)" if search.is_about_pictures else "?work"
    lines = _conditions(search, is_dated=False)
    if search.words:
        lines.append(f"FILTER({_mentions(search.words)})")
    return f"SELECT (COUNT(DISTINCT {counted}) AS ?count) " + _braced("\n".join(lines))


def at_peers(search: Search, limit: int) -> str:
    """The same with ?museum."""
    block = _braced(hits(replace(search, kinds=()), limit))
    if not search.peer:
        return f"SELECT * {_braced(f'SERVICE SILENT ?museum {block}')}"
    peer = f"<{search.peer}>"
    return f"SELECT * {_braced(f'SERVICE SILENT {peer} {block} BIND({peer} AS ?museum)')}"


def _columns(search: Search) -> Iterator[str]:
    yield "?work"
    if search.is_about_pictures or not search.is_about_works:
        yield "?image"
    if _score(search):
        yield "?score"
    if _locates(search.likeness) or search.is_identification:
        yield "?region"
    if search.is_identification:
        yield "?by"
    if search.order and not search.likeness:
        yield "?year"


def _pattern(search: Search) -> str:
    if search.likeness and search.is_identification:
        ways = {by: replace(search.likeness, function=f) for by, f in PICTURE_SEARCHES.items()}
        return _union(
            *(
                f'{_pattern(replace(search, likeness=way))}\nBIND("{by}" AS ?by)'
                for by, way in ways.items()
            )
        )
    is_dated = bool(search.order) and not search.likeness
    lines = _conditions(search, is_dated=is_dated)
    score = _score(search)
    if search.words and score != _mentions(search.words):
        lines.append(f"FILTER({_mentions(search.words)})")
    if search.also:
        lines.append(f"FILTER({_call(search.also)} >= {PASSES})")
    if score:
        must_score = search.likeness or search.words
        lines.append(f"BIND({score} AS ?score)" + (" FILTER(?score > 0)" if must_score else ""))
    if search.likeness and _locates(search.likeness):
        lines.append(f"BIND({_call(replace(search.likeness, function='region'))} AS ?region)")
    pattern = "\n".join(lines)
    if search.is_about_pictures:
        return pattern
    if not (score or search.order):
        pattern = _union(  # Those with a picture come first.
            f"{lines[0]}\n?work artiste:primaryImage ?image .{pattern.removeprefix(lines[0])}",
            f"{pattern}\nFILTER NOT EXISTS {{ ?work artiste:primaryImage ?any }}",
        )
    if search.is_about_works:
        return pattern
    unrecorded = "?image a artiste:Image .\nFILTER NOT EXISTS { ?any artiste:image ?image }"
    return _union(pattern, unrecorded) if search.order else f"{pattern} UNION {_braced(unrecorded)}"


def _conditions(search: Search, *, is_dated: bool) -> list[str]:
    """The pattern, less the words of the box and the comparisons."""
    lines, has_years = [], search.earliest is not None or search.latest is not None
    if search.kinds:
        lines.append(_of_type(search.kinds))
    lines += [f"?image {_name(each.function)} {_term(each.value)} ." for each in search.classes]
    if not search.is_about_pictures:
        lines.append("?work a artiste:Work .")
    elif search.is_about_works:
        lines.append("?work artiste:image ?image .")
    else:
        years = f" {' '.join(YEARS)}" if is_dated else ""
        lines += [] if lines else ["?image a artiste:Image ."]
        return [*lines, f"OPTIONAL {{ ?work artiste:image ?image{years} }}"]
    lines += YEARS if is_dated or has_years else []
    if search.earliest is not None:
        lines.append(f"FILTER({LAST_YEAR} >= {search.earliest:d})")
    if search.latest is not None:
        lines.append(f"FILTER({FIRST_YEAR} <= {search.latest:d})")
    for attribute, text in (
        ("creator", search.maker),
        ("type", "" if search.kinds else search.kind),
    ):
        if text:
            words = " ".join(f"{attribute}:{word}" for word in re.findall(r'[^\s"“”„«»]+', text))
            lines.append(f"FILTER({_mentions(words)})")
    return lines


def _of_type(kinds: tuple[Value, ...]) -> str:
    if len(kinds) == 1:
        return f"?work dc:type {kinds[0]} ."
    return f"VALUES ?type {{ {' '.join(map(str, kinds))} }} ?work dc:type ?type ."


def _score(search: Search) -> str:
    if search.likeness:
        return _call(search.likeness)
    if search.words:
        return _mentions(search.words)
    graded = (each for each in search.classes if each.has_membership)
    return next((f"{_name(c.function)}(?image, {_term(c.value)})" for c in graded), "")


def _locates(likeness: Likeness | None) -> bool:
    return likeness is not None and likeness.function == PICTURE_SEARCHES["detail"]


def _call(likeness: Likeness) -> str:
    method = f", {_name(likeness.method)}" if likeness.method else ""
    return f"{_name(likeness.function)}({likeness.example}, ?image{method})"


def _mentions(words: str) -> str:
    return f"artiste:mentions({Literal(words)}, ?work)"


def _name(name: str) -> str:
    return _term(ARTISTE[name])


def _term(term: Value) -> str:
    return re.sub(rf"^<{re.escape(ARTISTE.iri)}([A-Za-z]\w*)>$", r"artiste:\1", str(term))


def _braced(pattern: str) -> str:
    lines = pattern.split("\n")  # Not splitlines: a literal may hold other line separators.
    return "{\n" + "".join(f"  {line}\n" for line in lines) + "}"


def _union(*patterns: str) -> str:
    return " UNION ".join(map(_braced, patterns))
