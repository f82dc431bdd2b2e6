"""The operators as the engine calls them, row by row: look-ups in what was searched beforehand."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial

import numpy as np
from pyoxigraph import Literal, NamedNode

from artiste_sw.errors import ModelError, QueryError
from artiste_sw.matchers.arrays import Array
from artiste_sw.operators import registry
from artiste_sw.operators.library import Library, Named
from artiste_sw.operators.operator import (
    Classification,
    Comparison,
    Finder,
    Match,
    Method,
    Operator,
)
from artiste_sw.operators.scores import Scores
from artiste_sw.store.engine import Functions
from artiste_sw.store.graphs import Term
from artiste_sw.vocabulary import ARTISTE, RDF, XSD

ALL_VERIFIED = 300
"""Up to so many pictures are each compared with the example, without asking an index."""
TEXT = '"'
"""An example is known by its IRI, or by its string after this mark."""


def example_key(term: Term | None) -> str | None:
    if isinstance(term, Literal):
        return TEXT + term.value if term.language or term.datatype == XSD.string else None
    return term.value if isinstance(term, NamedNode) else None


class Search:
    """What is known of one example under one method."""

    def __init__(self) -> None:
        self.matches: dict[str, Match] = {}
        self.searched: list[frozenset[str]] = []
        self.wanted: set[str] = set()
        self.scans: list[Scores] = []

    def match(self, target: str) -> Match | None:
        found = (scores.get(target) for scores in (self.matches, *self.scans))
        return next(filter(None, found), None)

    def runs(self) -> list[tuple[Sequence[str], Array]]:
        """Targets with their scores."""
        own = list(self.matches), np.array([match.score for match in self.matches.values()])
        return [own, *((scan.index.images, scan.array) for scan in self.scans)]


class Calls:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.handles: dict[str, str] = {}
        self.failure: Exception | None = None
        """The engine turns an exception into "unbound", so it is kept here to fail the request."""
        self.on_miss: Callable[[Method, str, str], None] = self.compare_now
        self.searches: dict[tuple[Method, str], Search] = {}
        self.picture = cache(self._picture)
        self.works_mentioning = cache(lambda words: library.works_mentioning(words))
        self._finders: dict[tuple[Method, str], Finder] = {}

    def functions(self) -> Functions:
        return {each.node: partial(self._call, each) for each in registry.operators().values()}

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure

    def method(self, operator: Comparison, option: Term | None) -> Method:
        name = self.option(operator, option)
        method = operator.methods[name] if name else operator.default
        for algorithm in method.algorithms:
            self.require(algorithm.name)
        return method

    def option(self, operator: Operator, term: Term | None) -> str | None:
        name = term.value.removeprefix(ARTISTE.iri) if isinstance(term, NamedNode) else None
        if term is not None and name not in operator.options:
            options = ", ".join(f"artiste:{option}" for option in operator.options)
            raise QueryError(f"artiste:{operator.name} takes one of {options} last, not {term}")
        return name

    def require(self, name: str) -> None:
        manifest = self.library.snapshot.manifest
        if why := manifest.unavailable.get(name):
            raise ModelError(f"{name} has not described every picture, as {why}")
        if not registry.algorithms()[name].is_enabled(manifest):
            raise QueryError(
                f"{name} is off in this collection: run `artiste algorithms enable {name}`"
            )

    def takes(self, method: Method, example: str) -> bool:
        if example.startswith(TEXT):
            return method.prepare_text is not None
        return method.prepare is not None and self.picture(example) is not None

    def search(self, method: Method, examples: Iterable[str], targets: frozenset[str]) -> None:
        """Score each example against the targets in one batch."""
        examples = [example for example in examples if self.takes(method, example)]
        few = (
            min(ALL_VERIFIED, 10 * ALL_VERIFIED // max(1, len(examples))) if method.verifies else 1
        )
        stored, others = self.library.sort_out(targets)
        for example in examples:
            search = self.searches.setdefault((method, example), Search())
            if not targets or targets in search.searched:
                continue
            finder = self.finder(method, example)
            one_by_one = others | stored if len(stored) <= few else others
            for target in one_by_one - search.matches.keys():
                if (picture := self.picture(target)) and (match := finder.against(picture)):
                    search.matches[target] = match
            if len(stored) > few:
                if isinstance(found := finder.among(stored), Scores):
                    search.scans.append(found)
                else:
                    search.matches.update(found)
            search.searched.append(targets)

    def compare_now(self, method: Method, example: str, target: str) -> None:
        picture = self.picture(target)
        if picture and (match := self.finder(method, example).against(picture)):
            self.searches[method, example].matches[target] = match

    def note_wanted(self, method: Method, example: str, target: str) -> None:
        self.searches[method, example].wanted.add(target)

    def finder(self, method: Method, example: str) -> Finder:
        """For an example that the method takes."""
        if (method, example) not in self._finders:
            if len(self._finders) > 16:
                del self._finders[next(iter(self._finders))]
            self._finders[method, example] = self._prepared(method, example)
        return self._finders[method, example]

    def _prepared(self, method: Method, example: str) -> Finder:
        if method.prepare_text and example.startswith(TEXT):
            return method.prepare_text(self.library, example.removeprefix(TEXT))
        picture = self.picture(example)
        assert method.prepare and picture
        return method.prepare(self.library, picture)

    def _picture(self, iri: str) -> Named | None:
        return self.library.picture(self.handles.get(iri, iri))

    def _call(self, operator: Operator, *terms: Term) -> Term | None:
        if self.failure:
            return None
        try:
            if isinstance(operator, Comparison):
                return self._compare(operator, *terms)
            if isinstance(operator, Classification):
                return self._classify(operator, *terms)
            return self._mention(*terms)
        except Exception as error:
            self.failure = error
            return None

    def _compare(
        self, operator: Comparison, example: Term, target: Term, option: Term | None = None
    ) -> Term | None:
        method = self.method(operator, option)
        if not (key := example_key(example)) or not isinstance(target, NamedNode):
            return None
        iri, picture = target.value, self.picture(target.value)
        if picture is None or not self.takes(method, key):
            return None
        search = self.searches.setdefault((method, key), Search())
        if iri not in search.matches and not any(iri in done for done in search.searched):
            self.on_miss(method, key, iri)
        return operator.answer(search.match(iri), picture)

    def _classify(
        self, operator: Classification, target: Term, option: Term | None = None
    ) -> Term | None:
        name = self.option(operator, option)
        self.require(operator.algorithm.name)
        picture = self.picture(target.value) if isinstance(target, NamedNode) else None
        predicate = operator.memberships[name] if name else operator.node
        return picture.fact(operator.algorithm, predicate) if picture else None

    def _mention(self, words: Term, target: Term) -> Term | None:
        if not isinstance(words, Literal):
            return None
        if isinstance(target, Literal):
            return Literal(self.library.text.score(words.value, target.value, target.language))
        scores: Mapping[str, float] = self.works_mentioning(words.value)
        if isinstance(target, NamedNode) and ARTISTE.Work in self.library.graphs.values(
            target, RDF.type
        ):
            return Literal(float(scores.get(target.value, 0)))
        return None
