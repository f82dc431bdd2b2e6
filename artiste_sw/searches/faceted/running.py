"""Runs a search as far as one page needs, here and at the peers."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from artiste_sw.searches.faceted import hits, queries
from artiste_sw.searches.faceted.hits import Binding, Hit
from artiste_sw.searches.faceted.search import NEWEST, Search
from artiste_sw.searches.find import PICTURES_PER_WORK
from artiste_sw.sparql.messages import Answer

MOST_LISTED, MOST_RANKED = 10_000, 1_000
"""How far one can page: through works that all match, and down a ranking by likeness."""
MOST_GOOD, GOOD = 100, 0.8
"""The good matches, which can be sorted by date, have this share of the best score."""
MOST_POSSIBLE, POSSIBLE = 3, 0.25
"""Unverified candidates from this score up are shown for a person to judge."""
VERIFIED = 0.5
FOUND, POSSIBLY, ABSENT = "found", "possibly", "absent"
RECORDS_AT_ONCE = 150


@dataclass
class Results:
    hits: list[Hit] = field(default_factory=list)
    total: int | None = None
    """Of works, where it is known."""
    has_more: bool = False
    is_cut: bool = False
    """Whether there are more than one can page through."""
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
            found = _good(self._ranked(search, MOST_GOOD), search.likeness.example.value)
        else:
            found = self._ranked(search, end + 1)
            is_whole = len(found) <= end
        if search.likeness and search.order:
            self._fill_records(found)
            found.sort(key=lambda hit: _by_date(hit, search.order))
        results.hits, results.is_here = found[start:end], any(not hit.museum for hit in found)
        self._fill_records([hit for hit in results.hits if not hit.record])
        results.has_more = len(found) > end and end < depth(search)
        results.total = len(found) if is_whole else self._count(search)
        results.is_cut = max(results.total or 0, len(found)) > depth(search)
        return results

    def _identified(self, search: Search) -> list[Hit]:
        assert search.likeness
        if found := [hit for hit in self._ranked(search, MOST_GOOD) if _score(hit) >= VERIFIED]:
            self.results.verdict = FOUND
            return found
        hopeful = replace(search, likeness=replace(search.likeness, method="Candidates"))
        found = [hit for hit in self._ranked(hopeful, MOST_POSSIBLE) if _score(hit) >= POSSIBLE]
        self.results.verdict = POSSIBLY if found else ABSENT
        return found

    def _ranked(self, search: Search, works: int) -> list[Hit]:
        found = self._fetched(queries.hits, search, works) if search.here else []
        if search.peers:
            found += self._fetched(queries.at_peers, search, works)
        is_dated = bool(search.order) and not search.likeness
        # Equals keep each museum's own order, so that a longer list begins as a shorter one does.
        places = list(_places(found))
        ranked = sorted(
            zip(found, places, strict=True),
            key=lambda pair: (
                _by_date(pair[0], search.order) if is_dated else -_score(pair[0]),
                pair[1],
                pair[0].museum,
            ),
        )
        return hits.by_work(hit for hit, _ in ranked)[:works]

    def _fetched(
        self, query: Callable[[Search, int], str], search: Search, works: int
    ) -> list[Hit]:
        """Enough rows that each museum has given so many works, or all that it has."""
        limit = works * (PICTURES_PER_WORK if search.is_about_pictures else 1)
        while True:
            found = list(hits.hits_in(self._rows(text := query(search, limit))))
            rows = Counter(hit.museum for hit in found)
            distinct = Counter(at for at, _ in {(h.museum, h.work or h.image) for h in found})
            is_enough = all(rows[at] < limit or distinct[at] >= works for at in rows)
            if is_enough or limit > PICTURES_PER_WORK * MOST_LISTED:
                self.results.queries.append(text)
                return found
            limit *= 4

    def _count(self, search: Search) -> int | None:
        if search.likeness or search.peers or not (search.is_about_works or search.classes):
            return None
        return int(self._rows(queries.count(search))[0]["count"]["value"])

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


def _places(found: list[Hit]) -> Iterator[int]:
    seen = Counter[str]()
    for hit in found:
        seen[hit.museum] += 1
        yield seen[hit.museum]


def _score(hit: Hit) -> float:
    return hit.score or 0.0


def _by_date(hit: Hit, order: str) -> tuple[bool, int]:
    return hit.year is None, (hit.year or 0) * (-1 if order == NEWEST else 1)
