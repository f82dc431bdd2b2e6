"""The SPARQL editor, which a browser gets at /sparql."""

import re
from base64 import b64encode
from hashlib import sha256
from itertools import chain
from textwrap import indent
from typing import NamedTuple
from urllib.parse import quote

from flask import Flask, Response
from pyoxigraph import Literal, NamedNode

from artiste_sw.collection import Collection
from artiste_sw.operators import registry
from artiste_sw.operators.operator import Operator
from artiste_sw.publishing.description import describe_service
from artiste_sw.searches.labels import labels
from artiste_sw.sparql.opening import latest_library
from artiste_sw.store.graphs import Graphs
from artiste_sw.vocabulary import ARTISTE, DC, PREFIXES, RDF, SD
from artiste_sw.web import layout
from artiste_sw.web.remembered import remembered

FIRST_QUERY = """SELECT ?image ?title ?maker ?date WHERE {
  ?work a artiste:Work ; dc:title ?title .
  OPTIONAL { ?work artiste:primaryImage ?image }
  OPTIONAL { ?work dc:creator ?maker }
  OPTIONAL { ?work dc:date ?date }
} LIMIT 20"""
YASGUI_STYLES = ["text-decoration:underline"]
"""The style attributes in YASGUI's own markup. The policy admits these and no others."""


class Example(NamedTuple):
    call: str
    summary: str
    query: str


def install(app: Flask, _: Collection) -> None:
    app.jinja_env.globals["in_editor"] = address


def address(query: str) -> str:
    return f"{layout.root()}sparql#query={quote(query, safe='')}"


def page(collection: Collection) -> Response:
    hashes = (b64encode(sha256(style.encode()).digest()).decode() for style in YASGUI_STYLES)
    return layout.render(
        "editor.html",
        allow={"style-src-attr": "'unsafe-hashes' " + " ".join(f"'sha256-{h}'" for h in hashes)},
        section="sparql",
        examples=remembered(collection, examples),
        settings={
            "base": collection.home.base,
            "prefixes": PREFIXES,
            "terms": sorted({*remembered(collection, labels), *registry.operators()}),
            "firstQuery": with_prefixes(FIRST_QUERY),
        },
    )


def with_prefixes(query: str) -> str:
    """This endpoint needs no declarations, but the editor's checker and other tools do."""
    used = (name for name in PREFIXES if re.search(rf"\b{name}:", query))
    return "".join(f"PREFIX {name}: <{PREFIXES[name]}>\n" for name in used) + query


def examples(folder: str, is_public: bool) -> list[Example] | None:
    """One for each function that the service description offers."""
    if not (library := latest_library(folder, is_public)):
        return None
    description = describe_service(library, library.home.base)
    offered = {fact.object for fact in description if fact.predicate == SD.extensionFunction}
    picture = _some_picture(library.graphs)
    return [
        Example(
            f"{operator.name}({', '.join(operator.arguments)})",
            operator.summary,
            _query(operator, _as_argument(library.graphs, picture, operator)),
        )
        for operator in registry.operators().values()
        if operator.node in offered
    ]


def _some_picture(graphs: Graphs) -> NamedNode | None:
    """Of a work with a title if there is one, since most examples ask for that."""
    titled = (f.subject for f in graphs.triples(None, DC.title) if isinstance(f.subject, NamedNode))
    pictures = chain(
        (image for work in titled for image in graphs.values(work, ARTISTE.primaryImage)),
        (fact.subject for fact in graphs.triples(None, RDF.type, ARTISTE.Image)),
    )
    held = (p for p in pictures if isinstance(p, NamedNode) and graphs.values(p, ARTISTE.width))
    return next(held, None)


def _as_argument(graphs: Graphs, picture: NamedNode | None, operator: Operator) -> str:
    """A function that takes a detail gets the middle of the picture."""
    if not picture or "detail" not in operator.arguments:
        return str(picture or "")
    sides = (graphs.values(picture, side)[0] for side in (ARTISTE.width, ARTISTE.height))
    width, height = (int(side.value) for side in sides if isinstance(side, Literal))
    box = width // 4, height // 4, max(1, width // 2), max(1, height // 2)
    return f"<{picture.value}#xywh={','.join(map(str, box))}>"


def _query(operator: Operator, picture: str) -> str:
    names = list(dict.fromkeys(re.findall(r"\?\w+", operator.example)))
    shown = sorted((name for name in names if name != "?picture"), key="?image".__ne__)
    binding = f"VALUES ?picture {{ {picture} }}\n" if "?picture" in names else ""
    pattern = indent(binding + operator.example, "  ")
    order = "ORDER BY DESC(?score) " if "?score" in names else ""
    return with_prefixes(f"SELECT {' '.join(shown) or '*'} WHERE {{\n{pattern}\n}} {order}LIMIT 20")
