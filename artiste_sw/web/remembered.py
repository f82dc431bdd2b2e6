"""What pages read on every request, kept until the collection changes."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import cast

from artiste_sw.collection import Collection
from artiste_sw.web import access
from artiste_sw.workers import Result


def remembered(
    collection: Collection, function: Callable[..., Result | None], *arguments: Hashable
) -> Result:
    """`collection.read` of function(folder, is_public, *arguments), as this visitor may see it."""
    snapshot = collection.home.latest()
    return cast(Result, _read(collection, snapshot, function, access.is_public(), *arguments))


@lru_cache(maxsize=32)
def _read(
    collection: Collection, _snapshot: int, function: Callable[..., object], *arguments: Hashable
) -> object:
    return collection.read(function, *arguments)
