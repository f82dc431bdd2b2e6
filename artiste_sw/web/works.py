"""The page of a work, and of a picture."""

import re
from typing import NamedTuple
from urllib.parse import urlencode

from flask import Flask, Response, request
from pyoxigraph import NamedNode

from artiste_sw.collection import Collection
from artiste_sw.conservation.maps import COLOURS
from artiste_sw.errors import ArtisteError
from artiste_sw.iiif import exhibits
from artiste_sw.iiif.exhibits import Card, Exhibit
from artiste_sw.iiif.information import information
from artiste_sw.iiif.records import Texts, View
from artiste_sw.iiif.showing import Shown
from artiste_sw.pictures import Box
from artiste_sw.searches import find
from artiste_sw.searches.faceted.hits import bindings
from artiste_sw.sparql.messages import Request
from artiste_sw.vocabulary import ARTISTE, DC
from artiste_sw.web import access, iiif, languages, layout
from artiste_sw.web.pages.offers import offers

SEARCHES = "identify", "similar", "colour", "texture", "cracks"
LIKENESS, SIMILAR_WORKS = "similar", 10
VIEWER_STYLE = "'sha256-9xTiqzfwFaL2SGb1rmr8gysEwVVjIvqWAgmZgqFqpEE='"
"""Of the one style element that OpenSeadragon adds."""


class Neighbour(NamedTuple):
    iri: str
    card: Card
    shown: Shown | None


def install(app: Flask, collection: Collection) -> None:
    app.jinja_env.filters.update(told=_told)


def page(collection: Collection, kind: str, name: str) -> Response | None:
    """None unless this is a work or a picture that the reader may know of."""
    chosen, _, fragment = request.args.get("image", "").partition("#xywh=")
    if not (found := collection.read(exhibits.exhibit, access.is_public(), kind, name, chosen)):
        return None
    exhibit: Exhibit = found[0]
    record, view = exhibit.record, exhibit.view
    offered, region = offers(collection).by_picture, None
    if view and chosen in ("", view.iri, view.shown.id):
        region = _region(request.args.get("xywh", fragment), view.shown)
    return layout.render(
        "work.html",
        allow={"style-src": VIEWER_STYLE},
        kind=kind,
        DC=DC,
        ARTISTE=ARTISTE,
        crack_colours=COLOURS,
        region=region,
        source=view and information(layout.root(), view.shown.reduced()),
        searches=_searches(view, region, [kind for kind in SEARCHES if kind in offered])
        if view
        else {},
        similar=_similar(collection, exhibit) if LIKENESS in offered else [],
        iri=collection.home.base + record.path,
        **exhibit._asdict(),
    )


def _told(texts: Texts) -> list[tuple[str, str]]:
    """Those in the language that suits the reader best, and those in none. Each has its tag."""
    tags = {tag: tag for tag in texts if tag}
    chosen = [languages.best(tags)] if tags else []
    is_own = chosen and chosen[0].partition("-")[0] == languages.language()
    order = [*chosen, ""] if is_own else ["", *chosen]
    told = {text: tag for tag in order for text in texts.get(tag, ())}
    return list(told.items())


def _region(written: str, shown: Shown) -> Box | None:
    if not re.fullmatch(r"[0-9]{1,9}(,[0-9]{1,9}){3}", written):
        return None
    x, y, width, height = map(int, written.split(","))
    box = Box(x, y, min(width, shown.width - x), min(height, shown.height - y))
    return box if min(box.width, box.height) > 0 else None


def _searches(view: View, region: Box | None, kinds: list[str]) -> dict[str, str]:
    picture = view.iri + (f"#xywh={','.join(map(str, region))}" if region else "")
    return {
        kind: f"{layout.root()}search?{urlencode({'by': kind, 'picture': picture})}"
        for kind in kinds
    }


def _similar(collection: Collection, exhibit: Exhibit) -> list[Neighbour] | None:
    """None if the search failed, which must not cost the reader the record."""
    if not exhibit.view:
        return []
    is_public = access.is_public()

    def select(query: str) -> list[find.Row]:
        rows = bindings(collection.answer(Request(query, is_public=is_public)))
        return [{name: term["value"] for name, term in row.items()} for row in rows]

    own = {view.iri for view in exhibit.record.views} | {work.iri for work in exhibit.works}
    try:
        example = NamedNode(exhibit.view.iri)
        found = find.search(select, LIKENESS, example, None, SIMILAR_WORKS + len(exhibit.works) + 1)
    except ArtisteError:
        return None
    found = [each for each in found if own.isdisjoint({each.work, each.image})][:SIMILAR_WORKS]
    works = [each.work for each in found if each.work.startswith(f"{collection.home.base}work/")]
    cards = collection.read(exhibits.cards, is_public, works)
    shown = iiif.shown(collection, [each.image for each in found])
    return [
        Neighbour(
            each.work if each.work in cards else each.image,
            cards.get(each.work) or Card({"": [each.file]}, {}, {}),
            shown.get(each.image),
        )
        for each in found
    ]
