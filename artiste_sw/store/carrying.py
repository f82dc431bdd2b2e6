"""What a small write changes in the public's view, worked out without pruning afresh.

It knows two kinds of change, which cannot alter what is pruned around them: to pictures that only
the indexer has spoken of, and to the literal values of works. All else is `Unusual`.
"""

from functools import cache
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Quad

from artiste_sw.store import pruning
from artiste_sw.store.graphs import DEFAULT, Graphs, Subject, Term
from artiste_sw.store.withholding import Withheld
from artiste_sw.vocabulary import ARTISTE, DC, RDF, RDFS

_DECISIVE = {ARTISTE.isPublic, ARTISTE.image, DC.identifier, RDF.reifies, RDFS.subPropertyOf}
"""These bear on what else is withheld."""


class Unusual(Exception):
    """The view must be made afresh."""


class Patch(NamedTuple):
    shown: set[Quad]
    unshown: set[Quad]
    pictures: set[NamedNode]
    """Those that the write touched."""
    withheld: set[NamedNode]
    """Those of them that are now withheld."""


def patch(
    before: Graphs, now: Withheld, view: Graphs, pictures: set[NamedNode], entangled: set[NamedNode]
) -> Patch:
    """The quads to take out of the view of `before`, then to put in, to make the view of `now`.

    `pictures` are those whose files changed, and `entangled` is what pruning gave.
    """
    graphs, changed = now.graphs, now.graphs.changed()
    if changed is None or graphs.home.is_plain:
        raise Unusual
    base, prefix = graphs.home.base, f"<{graphs.home.base}image/"
    owners = {pruning.owner(base, t) for quad in changed for t in (quad.subject, quad.object)}
    pictures = pictures | {
        t for t in owners if isinstance(t, NamedNode) and str(t).startswith(prefix)
    }
    _require(pictures.isdisjoint(entangled))
    is_withheld = cache(now.decide)

    @cache
    def is_shown(work: Subject) -> bool:
        _require(pruning.owner(base, work) == work and not str(work).startswith(prefix))
        is_in_view = ARTISTE.Work in view.values(work, RDF.type)
        _require(is_in_view != is_withheld(work))
        return is_in_view

    @cache
    def is_inert(term: Term) -> bool:
        """Whether the view has the same of it, whoever refers to it."""
        if not isinstance(term, NamedNode) or str(term).startswith(prefix):
            return isinstance(term, Literal)
        if is_withheld(term) or is_withheld(pruning.owner(base, term)):
            return False
        is_described = any(graphs.store.quads_for_pattern(term, None, None))
        return not is_described or pruning.stands_alone(view, term)

    shown, known = set[Quad](), set[Quad]()
    for picture in pictures:
        old, new = _quads_of(before, picture), _quads_of(graphs, picture)
        _require(old ^ new <= changed)  # Or else a part has come loose.
        for quad in old | new:
            if pruning.owner(base, quad.subject) == picture:
                _require(quad.predicate not in _DECISIVE and quad.object != ARTISTE.Work)
                _require(pruning.owner(base, quad.object) == picture or is_inert(quad.object))
            else:
                assert isinstance(quad.subject, Subject)
                is_implied = is_shown(quad.subject) or is_withheld(picture) or quad not in new
                _require(quad.object == picture and is_implied)
        shown |= set() if is_withheld(picture) else new
        known |= old | new
    for quad in changed - known:
        work, value = quad.subject, quad.object
        _require(isinstance(value, Literal) and quad.predicate not in _DECISIVE)
        assert isinstance(work, Subject)
        known.add(quad)
        if is_shown(work):
            alike = set(graphs.store.quads_for_pattern(work, None, value))
            _require(all(_is_kept(view, each) for each in (quad, *alike)))
            shown |= alike.difference(pruning.deleted(graphs, work, value))
            known |= alike
    return Patch(shown, known - shown, pictures, set(filter(is_withheld, pictures)))


def _quads_of(graphs: Graphs, picture: NamedNode) -> set[Quad]:
    """All that mentions a picture, or one of the parts that it leads to."""
    store, base = graphs.store, graphs.home.base
    found, seen, waiting = set[Quad](), {picture}, [picture]
    while waiting:
        node = waiting.pop()
        for quad in (
            *store.quads_for_pattern(node, None, None),
            *store.quads_for_pattern(None, None, node),
        ):
            found.add(quad)
            for term in {quad.subject, quad.object} - seen:
                if isinstance(term, NamedNode) and pruning.owner(base, term) == picture:
                    seen.add(term)
                    waiting.append(term)
    indexers = {DEFAULT, graphs.pictures, graphs.descriptors, graphs.analysis, graphs.links}
    _require({quad.graph_name for quad in found} <= indexers)
    return found


def _is_kept(view: Graphs, quad: Quad) -> bool:
    """Whether pruning is sure to take this quad neither as a mark nor with its whole graph."""
    graph = quad.graph_name
    if quad.predicate == ARTISTE.isPublic or graph == view.ontology:
        return False
    if graph in (DEFAULT, view.edits, view.deletions):
        return True
    return any(view.store.quads_for_pattern(None, RDF.type, ARTISTE.Work, graph))


def _require(condition: bool) -> None:
    if not condition:
        raise Unusual
