"""One search in this museum and in every peer that offers it, as one ranking."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from pyoxigraph import Literal

from artiste_sw.searches import find
from artiste_sw.searches.find import RECORD, Found
from artiste_sw.sparql.messages import Answer, Request

PICTURES_PER_WORK = 20
"""How many of a museum's best pictures are fetched for each work asked for."""


@dataclass
class Ranking:
    found: list[Found]
    missing: dict[str, str]
    """Why, by the endpoint of each peer that did not answer."""
    pending: int
    """The pictures that the museums have yet to index."""


def search(
    answer: Callable[[Request], Answer],
    kind: str,
    what: find.Example,
    method: str | None,
    limit: int,
) -> Ranking:
    if kind == "words":
        hits = find.words_query(what.value, limit)
    else:
        hits = find.picture_query(kind, what, method, PICTURES_PER_WORK * limit)
    keys = " ".join(f"IF(?property = {name}, {Literal(key)}," for key, name in RECORD.items())
    pattern = f"""
        {{ {hits} }} BIND(COALESCE(?work, ?image) AS ?subject)
        OPTIONAL {{
          ?subject ?property ?value FILTER(?property IN ({", ".join(RECORD.values())}))
        }}"""
    reply = answer(
        Request(f"""
        SELECT ?museum ?work ?image ?file ?score ?region ?key ?value {{
          {{ {pattern} }} UNION {{ SERVICE SILENT ?museum {{ {pattern} }} }}
          FILTER(isNumeric(?score)) BIND({keys} ""{")" * len(RECORD)} AS ?key)
        }} ORDER BY ?museum""")
    )
    found, values = [], defaultdict[str, dict[str, list[str]]](dict)
    for binding in json.loads(reply.body)["results"]["bindings"]:
        row = {name: term["value"] for name, term in binding.items()}
        found.append(each := find.found_in(row, kind))
        values[each.work].setdefault(row.get("key", ""), []).append(row.get("value", ""))
    found = find.best_of_each(found)[:limit]
    for each in found:
        each.record = find.record(values[each.work]) if each.work else {}
    return Ranking(found, dict(reply.missing), reply.pending)
