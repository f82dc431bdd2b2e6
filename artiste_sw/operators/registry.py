"""Every installed operator, and the algorithms behind them."""

import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from artiste_sw.errors import ArtisteError, CollectionError
from artiste_sw.operators.algorithm import Algorithm
from artiste_sw.operators.operator import Classification, Comparison, Operator, WordSearch
from artiste_sw.store.manifest import Manifest

OTHER_CACHES = "text", "public"
"""Names that no algorithm may take."""


@cache
def operators() -> dict[str, Operator]:
    """By IRI: the built-in ones, then those of the plug-ins in the order of their names."""
    found: list[Operator] = []
    points = entry_points(group="artiste_sw.operators")
    for point in sorted(points, key=lambda p: (not p.value.startswith("artiste_sw."), p.value)):
        try:
            found += point.load()
            _check(found)
        except Exception as error:
            if point.value.startswith("artiste_sw."):
                raise
            raise ArtisteError(_blame(point, error)) from error
    return {operator.node.value: operator for operator in found}


def _check(found: list[Operator]) -> None:
    for each in found:
        if not isinstance(each, Comparison | Classification | WordSearch):
            raise TypeError(f"{each!r:.60} is not a Comparison or a Classification")
    behind = {algorithm for operator in found for algorithm in operator.algorithms}
    for names in ([o.name for o in found], [*OTHER_CACHES, *(a.name for a in behind)]):
        for name in names:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
                raise ValueError(f"the name {name!r} must be a letter, then letters, digits or _")
            if sum(other.casefold() == name.casefold() for other in names) > 1:
                raise ValueError(f"the name {name} is taken")


def _blame(point: EntryPoint, error: Exception) -> str:
    package = point.dist.name if point.dist else point.name
    cause = f"{type(error).__name__}: {error}"
    return f"the plug-in {package} ({point.value}) is broken, so mend or uninstall it: {cause}"


@cache
def algorithms() -> dict[str, Algorithm]:
    return {each.name: each for operator in operators().values() for each in operator.algorithms}


def enabled(manifest: Manifest) -> list[Algorithm]:
    return [algorithm for algorithm in algorithms().values() if algorithm.is_enabled(manifest)]


def algorithm_named(name: str) -> Algorithm:
    for algorithm in algorithms().values():
        if algorithm.name.casefold() == name.removeprefix("artiste:").casefold():
            return algorithm
    raise CollectionError(f"there is no algorithm {name!r}: choose from {', '.join(algorithms())}")
