"""Runs a search as far as one page needs, here and at the peers."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from artiste_sw.searches.faceted import hits
from artiste_sw.searches.faceted.hits import Binding, Hit
from artiste_sw.searches.faceted.queries import DATED, Query, queries
from artiste_sw.searches.faceted.search import NEWEST, Search
from artiste_sw.searches.find import PICTURES_PER_WORK
from artiste_sw.sparql.messages import Answer

MOST_LISTED, MOST_RANKED = 10_000, 1_000
"""How far one can page: through works that all match, and down a ranking by likeness."""
MOST_DATES_COUNTED = 1_000
"""Counting within a range of years costs a look-up for each work outside it too."""
MOST_GOOD, GOOD = 100, 0.7
"""The good matches, which can be sorted by date, have this share of the best score."""
MOST_POSSIBLE, POSSIBLE = 3, 0.35
"""Unverified candidates from this score up are shown for a person to judge."""
VERIFIED = 0.5
FOUND, POSSIBLY, ABSENT = "found", "possibly", "absent"
MOST_ROWS, RECORDS_AT_ONCE = 100_000, 150


@dataclass
class Results:
    hits: list[Hit] = field(default_factory=list)
    total: int | None = None
    """Of works, where it is known."""
    over: int = 0
    """Where counting stopped, if it did."""
    has_more: bool = False
    is_cut: bool = False
    """Whether this is the last page, although there are more."""
    verdict: str = ""
    is_here: bool = False
    """Whether this museum has any of them."""
    queries: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    """Why, by the endpoint of each peer that did not answer."""


def depth(search: Search) -> int:
    return MOST_RANKED if search.likeness else MOST_LISTED


def run(answer: Callable[[str], Answer], search: Search, start: int, count: int) -> Results:
    return Run(answer).page(search, start, min(start + count, depth(search)))


class Run:
    def __init__(self, answer: Callable[[str], Answer]) -> None:
        self.answer, self.results = answer, Results()

    def page(self, search: Search, start: int, end: int) -> Results:
        results, is_whole = self.results, True
        if search.is_identification:
            found = self._identified(search)
        elif search.likeness and search.order:
            found = _good(self._listed(search, MOST_GOOD), search.likeness.example.value)
        else:
            found = self._listed(search, end + 1)
            is_whole = len(found) <= end
        if search.likeness and search.order:
            self._fill_records(found)
            found.sort(key=partial(_by_date, search.order))
        results.hits, results.is_here = found[start:end], any(not hit.museum for hit in found)
        self._fill_records([hit for hit in results.hits if not hit.record])
        results.has_more = end < min(len(found), depth(search))
        results.is_cut = len(found) > depth(search)
        if is_whole:
            results.total = len(found)
        elif (search.is_about_works or search.classes) and not (search.likeness or search.peers):
            self._count(search)
        return results

    def _identified(self, search: Search) -> list[Hit]:
        assert search.likeness
        found: list[Hit] = []
        for method in ("", "Candidates"):
            asked = replace(search, likeness=replace(search.likeness, method=method))
            found = self._listed(asked, MOST_GOOD)
            if verified := [hit for hit in found if _score(hit) >= VERIFIED]:
                self.results.verdict = FOUND
                return verified
        found = [hit for hit in found[:MOST_POSSIBLE] if _score(hit) >= POSSIBLE]
        self.results.verdict = POSSIBLY if found else ABSENT
        return found

    def _listed(self, search: Search, works: int) -> list[Hit]:
        found: list[Hit] = []
        for query in queries(search):
            rows = self._fetched(query.here, search, works) if search.here else []
            rows += self._fetched(query.at_peers, search, works) if search.peers else []
            rank = partial(_by_date, search.order) if query.takes == DATED else _by_score
            found = hits.by_work([*found, *sorted(_interleaved(rows), key=rank)])
            if len(found) >= works:
                break
        return found[:works]

    def _fetched(self, query: Callable[[int], str], search: Search, works: int) -> list[Hit]:
        """Enough rows that each museum has given so many works, or all that it has."""
        limit = works * (PICTURES_PER_WORK if search.is_about_pictures or search.order else 1)
        while True:
            found = list(hits.hits_in(self._rows(text := query(limit))))
            rows = Counter(hit.museum for hit in found)
            distinct = Counter(at for at, _ in {(h.museum, h.work or h.image) for h in found})
            is_enough = all(rows[at] < limit or distinct[at] >= works for at in rows)
            if is_enough or limit > MOST_ROWS:
                self.results.queries.append(text)
                return found
            limit *= 4

    def _count(self, search: Search) -> None:
        most = MOST_DATES_COUNTED if search.has_years else MOST_LISTED
        count = int(self._rows(Query(search).count(most + 1))[0]["count"]["value"])
        self.results.total, self.results.over = (count, 0) if count <= most else (None, most)

    def _fill_records(self, found: list[Hit]) -> None:
        for group in ([h for h in found if not h.museum], [h for h in found if h.museum]):
            for start in range(0, len(group), RECORDS_AT_ONCE):
                batch = group[start : start + RECORDS_AT_ONCE]
                hits.fill_records(batch, self._rows(hits.records_query(batch)))

    def _rows(self, query: str) -> list[Binding]:
        answer = self.answer(query)
        self.results.missing |= dict(answer.missing)
        return hits.bindings(answer)


def _good(found: list[Hit], example: str) -> list[Hit]:
    """The example's own picture sets no standard."""
    best = max((_score(hit) for hit in found if hit.image != example.partition("#")[0]), default=0)
    return [hit for hit in found if _score(hit) >= GOOD * best]


def _interleaved(found: list[Hit]) -> list[Hit]:
    """The museums take turns, so that among equals a longer list begins as a shorter one does."""
    places = defaultdict[str, Iterator[int]](itertools.count)
    return sorted(found, key=lambda hit: (next(places[hit.museum]), hit.museum))


def _score(hit: Hit) -> float:
    return hit.score or 0.0


def _by_score(hit: Hit) -> tuple[float, ...]:
    return (-_score(hit),)


def _by_date(order: str, hit: Hit) -> tuple[float, ...]:
    years = [-year for year in hit.years] if order == NEWEST else hit.years
    return (min(years, default=math.inf),)
