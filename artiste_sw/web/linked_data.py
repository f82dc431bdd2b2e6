"""The collection's IRIs as documents, and what the service says about itself."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from flask import Flask, Response, request
from pyoxigraph import Literal, NamedNode, RdfFormat, parse
from werkzeug.exceptions import NotFound

from artiste_sw.collection import Collection
from artiste_sw.publishing.documents import document
from artiste_sw.vocabulary import PREFIXES
from artiste_sw.web import access, layout, works

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIEnvironment

HTML, N_TRIPLES = "text/html", "application/n-triples"
FORMATS = {
    "ttl": "text/turtle",
    "jsonld": "application/ld+json",
    "rdf": "application/rdf+xml",
    "nt": N_TRIPLES,
}
"""For a link, which cannot set Accept."""
MEDIA_TYPES = [*FORMATS.values(), HTML]


def install(app: Flask, collection: Collection) -> None:
    for rule in ("/.well-known/void", "/dataset"):
        app.add_url_rule(rule, rule, partial(about_service, collection))
    app.add_url_rule("/ontology", "ontology", partial(_resource, collection, "ontology", ""))
    app.add_url_rule(
        "/<any(work,image,mappings):kind>/<path:name>",
        "resource",
        partial(_resource, collection),
        merge_slashes=False,
    )
    _serve_under(app, unquote(urlsplit(collection.home.base).path).rstrip("/"))


def about_service(collection: Collection) -> Response:
    home = collection.home
    return _resource(collection, "service", home.base if home.is_rebased else request.url_root)


def _resource(collection: Collection, kind: str, name: str) -> Response:
    accepted = request.accept_mimetypes.best_match(MEDIA_TYPES, MEDIA_TYPES[0])
    wanted = FORMATS.get(request.args.get("format", ""), accepted)
    if wanted == HTML and (page := works.page(collection, kind, name)):
        return page
    media_type = N_TRIPLES if wanted == HTML else wanted
    if not (body := collection.read(document, access.is_public(), kind, name, media_type)):
        raise NotFound(f"this collection has no such {kind.removesuffix('s')}")
    if wanted != HTML:
        return Response(body, mimetype=media_type, headers={"Vary": "Accept"})
    subjects: dict[str, list[tuple[Cell, Cell]]] = {}
    cell = partial(_cell, collection.home.base)
    for subject, predicate, value in sorted(
        (q.triple for q in parse(body, RdfFormat.N_TRIPLES)), key=str
    ):
        attribute = layout.sentence(layout.label(predicate.value)), cell(predicate)[1], ""
        subjects.setdefault(cell(subject)[0], []).append((attribute, cell(value)))
    title = name if kind != "service" and name else kind
    return layout.render("resource.html", title=title, subjects=subjects)


Cell = tuple[str, str, str]
"""A term's text, its link and its language."""


def _cell(base: str, term: object) -> Cell:
    if isinstance(term, Literal):
        return term.value, "", term.language or ""
    if not isinstance(term, NamedNode):
        return str(term), "", ""
    if term.value.startswith(base):
        return term.value.removeprefix(base), layout.link(term.value), ""
    for prefix, iri in PREFIXES.items():
        if term.value.startswith(iri):
            link = f"{layout.root()}ontology" if prefix == "artiste" else term.value
            return f"{prefix}:{term.value.removeprefix(iri)}", link, ""
    return term.value, layout.link(term.value), ""


def _serve_under(app: Flask, prefix: str) -> None:
    """A proxy may strip the path of the collection's base, or pass it on."""
    inner = app.wsgi_app

    def outer(environ: "WSGIEnvironment", start: "StartResponse") -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if (
            prefix
            and path.startswith(f"{prefix}/")
            and app.url_map.bind("").test(path[len(prefix) :], environ["REQUEST_METHOD"])
        ):
            environ["SCRIPT_NAME"], environ["PATH_INFO"] = prefix, path.removeprefix(prefix)
        return inner(environ, start)

    app.wsgi_app = outer  # type: ignore[assignment]
