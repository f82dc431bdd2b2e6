"""A mapping's CONSTRUCT, run on one record at a time, for what paths cannot say."""

from collections.abc import Iterator
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, QueryTriples, Store, Variable

from artiste_sw.catalogue.mapping import TEXTS, Mapping
from artiste_sw.catalogue.rdf_files import Resource
from artiste_sw.catalogue.record import TEXT, Node, Tagged, listed
from artiste_sw.catalogue.values import language_tag
from artiste_sw.errors import ArtisteError, CatalogueError
from artiste_sw.store.engine import guarded
from artiste_sw.store.home import Home
from artiste_sw.vocabulary import PREFIXES

_TARGETS = {node: target for target, node in TEXTS.items()}


class Construct:
    def __init__(self, home: Home, mapping: Mapping) -> None:
        self._fields = home.iri("field").value + "/"
        self._record = home.iri("record")
        try:
            self._query = guarded(f"PREFIX field: <{self._fields}> {mapping.construct}")
            self._run(Store(), self._record)
        except (SyntaxError, RuntimeError, ArtisteError) as error:
            raise CatalogueError(f"the construct of {mapping.name} is unusable: {error}") from error

    def statements(self, record: Node, texts: dict[str, tuple[str, ...]]) -> Iterator[str]:
        """What the query says of ?work. Its titles, numbers and dates are added to `texts`."""
        if isinstance(record, Resource):
            store, work = record.graph.store, record.subject
        else:
            store, work = Store(), self._record
            store.extend(self._quads(work, record))
        for subject, predicate, value in sorted(self._run(store, work), key=str):
            if subject == work and isinstance(value, NamedNode | Literal):
                yield f"{predicate} {value}\n"
                if isinstance(value, Literal) and (target := _TARGETS.get(predicate)):
                    texts[target] = (*texts.get(target, ()), value.value)

    def _run(self, store: Store, work: NamedNode | BlankNode) -> QueryTriples:
        bound = {Variable("work"): work}
        result = store.query(self._query, prefixes=PREFIXES, substitutions=dict(bound))
        if not isinstance(result, QueryTriples):
            raise SyntaxError("it must be a CONSTRUCT")
        return result

    def _quads(self, subject: NamedNode | BlankNode, node: Node) -> Iterator[Quad]:
        for name, values in node.items():
            predicate = NamedNode(self._fields + quote("text" if name == TEXT else name))
            for value in listed(values):
                if isinstance(value, dict):
                    yield Quad(subject, predicate, child := BlankNode())
                    yield from self._quads(child, value)
                elif value:
                    text, tag = value if isinstance(value, Tagged) else (value, None)
                    yield Quad(subject, predicate, Literal(text, language=language_tag(tag)))
