"""Copies every quad of a store to a new one."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from pyoxigraph import Literal, Quad, Store

BATCH_BYTES = 128 << 20
"""The loader holds a million quads at a time, however long their literals."""


def rewrite(source: Store, target: Store, renamed: Callable[[Any], Any] | None = None) -> None:
    """`renamed` gives each term's replacement."""
    quads = (Quad(*map(renamed, quad)) for quad in source) if renamed else iter(source)
    for first in quads:
        target.bulk_extend(_batch(chain([first], quads)))
    for graph in source.named_graphs():  # An empty one has no quad.
        target.add_graph(renamed(graph) if renamed else graph)
    target.optimize()


def _batch(quads: Iterator[Quad]) -> Iterator[Quad]:
    size = 0
    for quad in quads:
        yield quad
        size += 200 + (len(value.value) if isinstance(value := quad.object, Literal) else 0)
        if size > BATCH_BYTES:
            return
