"""How colours and crack patterns are spread over periods and makers, by plain queries."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, QuerySolutions

from artiste_sw.sparql.opening import latest_library
from artiste_sw.store.engine import Engine


class Measure(NamedTuple):
    link: str
    """The path that every measured work has."""
    pattern: str
    """From ?work to ?class."""
    works: str
    """How many works a class amounts to. Each work adds up to 1."""


_CRACKS = "artiste:image/artiste:crackClass"
"""Of any picture: cracks show in close-ups, and a close-up is seldom the primary one."""
MEASURES = {
    "palette": Measure(
        "artiste:primaryImage/artiste:swatch",
        "?work artiste:primaryImage ?image .\n"
        "  ?image artiste:swatch ?swatch .\n"
        "  ?swatch artiste:basicColour ?class ; artiste:share ?share .",
        "SUM(?share)",
    ),
    "cracks": Measure(
        _CRACKS,
        f"?work {_CRACKS} ?class .\n"
        f"  {{ SELECT ?work (COUNT(*) AS ?pictures) {{ ?work {_CRACKS} [] }} GROUP BY ?work }}",
        "SUM(1 / ?pictures)",
    ),
}
GROUPINGS = "period", "maker"
PERIOD_YEARS = 10, 25, 50, 100, 500, 1000, 10_000
MOST_GROUPS = 15
FEW = 5
"""The shares of fewer works say little."""

_YEAR = """?work artiste:earliestYear ?first ; artiste:latestYear ?last .
  BIND((?first + ?last) / 2 AS ?year)"""


@dataclass
class Tally:
    grouping: str
    query: str
    years: int
    """The length of a period."""
    groups: dict[str, dict[str, float]]
    """For each period's first year, or each of the makers with most works: the works by class."""
    all_groups: int
    colours: dict[str, str]
    """Of the classes that have one of their own."""


def tally(folder: str, is_public: bool, measure: str, grouping: str) -> Tally | None:
    if not (library := latest_library(folder, is_public)):
        return None
    engine, by_period = Engine(library.graphs.store), grouping == "period"
    years = _period_years(engine, MEASURES[measure]) if by_period else 0
    period = f"{_YEAR}\n  BIND(xsd:integer(FLOOR(?year / {years})) * {years} AS ?period)"
    query = f"""SELECT ?{grouping} ?class ({MEASURES[measure].works} AS ?works) WHERE {{
  {period if by_period else "?work dc:creator ?maker ."}
  {MEASURES[measure].pattern}
}} GROUP BY ?{grouping} ?class ORDER BY ?{grouping} ?class"""
    groups: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for group, name, works in _rows(engine, query):
        groups[group][name] += float(works)
    sizes = Counter({group: round(sum(works.values())) for group, works in groups.items()})
    shown = list(groups) if by_period else [group for group, _ in sizes.most_common(MOST_GROUPS)]
    colours = _rows(engine, "SELECT ?class ?hex { ?class a artiste:BasicColour; artiste:hex ?hex }")
    return Tally(
        grouping,
        query,
        years,
        {group: dict(groups[group]) for group in shown if sizes[group]},
        len(groups),
        {row[0]: row[1] for row in colours},
    )


def _period_years(engine: Engine, measure: Measure) -> int:
    """The shortest periods that fit in a chart, and that do not spread few works too thin."""
    # With EXISTS, the engine would scan the path once for each work.
    measured = f"{{ SELECT DISTINCT ?work {{ ?work {measure.link} [] }} }}"
    found = _rows(engine, f"SELECT ?year {{ {_YEAR} {measured} }}")
    years = {float(year) for (year,) in found}
    most = min(MOST_GROUPS, max(FEW, len(found) // FEW))
    fitting = (n for n in PERIOD_YEARS if len({year // n for year in years}) <= most)
    return next(fitting, PERIOD_YEARS[-1])


def _rows(engine: Engine, query: str) -> list[list[str]]:
    """Less those with a gap, which an edit that put text for a number leaves."""
    solutions = engine.query(query)
    assert isinstance(solutions, QuerySolutions)
    rows = ([t.value for t in row if isinstance(t, Literal | NamedNode)] for row in solutions)
    width = len(solutions.variables)
    return [row for row in rows if len(row) == width]
