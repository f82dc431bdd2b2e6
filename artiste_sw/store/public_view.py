"""The store as the public sees it.

The engine cannot hide a triple from a query, so the public gets a copy that lacks what is withheld.
The copy shares the store's files, and costs time and space only for what it lacks.
"""

from collections.abc import Iterator

from pyoxigraph import NamedNode, Quad, Store, Triple

from artiste_sw.store import files, withholding
from artiste_sw.store.graphs import Graphs, Subject, Term
from artiste_sw.store.manifest import Cache
from artiste_sw.store.writer import Transaction, checkpoint
from artiste_sw.vocabulary import ARTISTE, RDF, RDFS, SKOS

VERSION = "1"
_PUBLIC_IN_THEMSELVES = {ARTISTE.Work, ARTISTE.Image, SKOS.Concept}


def refresh(transaction: Transaction) -> None:
    graphs, manifest = transaction.graphs, transaction.manifest
    ledgers = files.writing(transaction), transaction.ledger(*withholding.LEDGER)
    hidden = withholding.withheld(graphs, *ledgers, has_catalogue=manifest.has_catalogue)
    cache = manifest.caches["public"] = Cache(VERSION)
    if hidden or any(graphs.triples(graph=graphs.deletions)) or any(_marks(graphs)):
        folder = transaction.new_cache()
        checkpoint(graphs.store, folder / "store")
        view = Graphs(transaction.home, Store(folder / "store"))
        try:
            _prune(view, hidden)
        finally:
            del view.store  # Until it is closed, the engine goes on changing its files.
        cache.folders = [folder.name]


def _prune(graphs: Graphs, hidden: set[Subject]) -> None:
    store = graphs.store
    holders = {quad.graph_name for quad in store.quads_for_pattern(None, RDF.type, ARTISTE.Work)}
    for quad in [*_marks(graphs), *_deleted(graphs)]:
        store.remove(quad)
    _erase(graphs, hidden)
    for graph in list(store.named_graphs()):
        if not isinstance(graph, NamedNode):
            continue
        # A source of withheld works alone would still give itself away by its name and fields.
        if graph in holders and not any(graphs.triples(None, RDF.type, ARTISTE.Work, graph)):
            is_source = graph != graphs.edits
            graphs.remove(graph, list(graphs.triples(graph=graph)) if is_source else [])
        if not any(graphs.triples(graph=graph)):
            store.remove_graph(graph)
    store.flush()


def _erase(graphs: Graphs, hidden: set[Subject]) -> None:
    """Remove all mention of these, of their parts, and of whatever only they referred to."""
    store, iris = graphs.store, {node.value for node in hidden}

    def is_part(term: Term) -> bool:
        if isinstance(term, Triple):
            return any(map(is_part, term))
        head, _, tail = term.value.partition("#")[0].partition(graphs.home.base)
        owner = graphs.home.base + "/".join(tail.split("/")[:2])
        return term in hidden or (isinstance(term, NamedNode) and not head and owner in iris)

    waiting, edited = list(hidden), store.quads_for_pattern(None, None, None, graphs.edits)
    for quad in [*edited, *store.quads_for_pattern(None, RDF.reifies, None)]:
        waiting += [t for t in (quad.subject, quad.object) if isinstance(t, Subject) and is_part(t)]
        if isinstance(quad.object, Triple) and is_part(quad.object):
            waiting += [quad.subject] if isinstance(quad.subject, Subject) else []
    while waiting:
        node = waiting.pop()
        said = list(store.quads_for_pattern(node, None, None))
        mentions = list(store.quads_for_pattern(None, None, node))
        for quad in (*said, *mentions):
            store.remove(quad)
        referrers = {quad.subject for quad in mentions}
        waiting += [term for term in referrers if isinstance(term, Subject) and is_part(term)]
        for term in {quad.object for quad in said}:
            if isinstance(term, Subject) and (is_part(term) or _is_orphan(graphs, term)):
                waiting.append(term)


def _is_orphan(graphs: Graphs, node: Subject) -> bool:
    if any(graphs.store.quads_for_pattern(None, None, node)):
        return False
    is_ours = any(graphs.triples(node, graph=graphs.ontology))
    return not is_ours and _PUBLIC_IN_THEMSELVES.isdisjoint(graphs.values(node, RDF.type))


def _deleted(graphs: Graphs) -> Iterator[Quad]:
    """What staff deleted, in its source and under the gallery's own name for the field."""
    for subject, predicate, value in graphs.triples(graph=graphs.deletions):
        for quad in graphs.store.quads_for_pattern(subject, None, value):
            if predicate in (quad.predicate, *graphs.values(quad.predicate, RDFS.subPropertyOf)):
                yield quad


def _marks(graphs: Graphs) -> Iterator[Quad]:
    return graphs.store.quads_for_pattern(None, ARTISTE.isPublic, None)
