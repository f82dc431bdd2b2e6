"""As much of a query's structure as the planner needs: brackets, groups and calls.

The engine exposes no syntax tree. Nesting by brackets alone accepts whatever the engine does,
LATERAL and RDF 1.2 included, and text is only ever spliced by position.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from artiste_sw.store.tokens import Names, tokens
from artiste_sw.vocabulary import PREFIXES

CLOSERS = {"(": ")", "{": "}", "[": "]"}
BRACED = {"OPTIONAL", "MINUS", "GRAPH", "SERVICE", "LATERAL", "VALUES"}
_CERTAIN_IRI = re.compile(r"<(?:data:\w+/[\w.+-]+;|[\w+.-]+://|[^()'?$#&,]*+$)")


@dataclass(slots=True, eq=False)
class Node:
    kind: str
    """A token's kind, or an opening bracket."""
    word: str
    """A keyword in capitals, a variable with its ?, an IRI in full, or else the text."""
    start: int
    end: int
    inside: list["Node"] = field(default_factory=list)

    def is_(self, *words: str) -> bool:
        return self.kind in ("word", "mark") and self.word in words


Nodes = Sequence[Node]


@dataclass
class Outline:
    text: str
    nodes: list[Node]
    is_sure: bool
    """False if the brackets do not pair, or if an IRI may really be `?a<?b&&?c>?d`."""
    names: Names

    @property
    def prologue(self) -> str:
        forms = (n for n in self.nodes if n.is_("SELECT", "ASK", "CONSTRUCT", "DESCRIBE"))
        return self.text[: next((form.start for form in forms), 0)]

    @property
    def dataset(self) -> str:
        """The FROM clauses."""
        return " ".join(
            self.source(self.nodes[at : at + (3 if self.nodes[at + 1].is_("NAMED") else 2)])
            for at, node in enumerate(self.nodes[:-1])
            if node.is_("FROM")
        )

    @property
    def shows_all(self) -> bool:
        """Whether a * may show a variable that is not named."""
        return any(
            first.is_("SELECT", "DISTINCT", "REDUCED", "DESCRIBE") and second.is_("*")
            for level in levels(self.nodes)
            for first, second in pairwise(level)
        )

    def source(self, nodes: Nodes) -> str:
        return self.text[nodes[0].start : nodes[-1].end] if nodes else ""


def outline(text: str, base: str | None = None) -> Outline:
    names, is_sure = Names(PREFIXES, base or ""), True
    open_ = [Node("", "", 0, len(text))]
    for token in tokens(text):
        kind, word = token.lastgroup or "", token[0]
        names.notice(token)
        if kind == "mark" and word == CLOSERS.get(open_[-1].kind):
            open_.pop().end = token.end()
            continue
        is_sure &= not (kind == "mark" and word in CLOSERS.values())
        if kind in ("iri", "name"):
            is_sure &= kind == "name" or not _may_compare(word, open_[-1])
            if (iri := names.iri(token)) is not None:
                kind, word = "iri", iri
        elif kind == "word":
            word = word.upper()
        elif kind == "var":
            word = f"?{word[1:]}"
        node = Node(word if kind == "mark" and word in CLOSERS else kind, word, *token.span())
        open_[-1].inside.append(node)
        if node.kind in CLOSERS:
            open_.append(node)
    return Outline(text, open_[0].inside, is_sure and len(open_) == 1, names)


def _may_compare(iri: str, bracket: Node) -> bool:
    """Whether its < may be "less than", which follows an operand inside round brackets."""
    if bracket.kind != "(" or not bracket.inside or bracket.inside[-1].kind == "mark":
        return False
    return not _CERTAIN_IRI.match(iri)


def levels(nodes: Nodes) -> Iterator[Nodes]:
    """This run of nodes, and that inside each bracket at any depth."""
    waiting = [nodes]
    while waiting:
        yield (level := waiting.pop())
        waiting += [node.inside for node in level if node.inside]


def flattened(nodes: Nodes) -> Iterator[Node]:
    return (node for level in levels(nodes) for node in level)


def variables(nodes: Nodes) -> set[str]:
    """Blank nodes join patterns as variables do."""
    return {node.word for node in flattened(nodes) if node.kind in ("var", "blank")}


def split(nodes: Nodes, separator: str) -> list[list[Node]]:
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if node.is_(separator):
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


def bare(nodes: Nodes) -> Nodes:
    """An expression without the brackets around it."""
    while len(nodes) == 1 and nodes[0].kind == "(":
        nodes = nodes[0].inside
    return nodes


def conjuncts(expression: Nodes) -> list[Nodes]:
    expression = bare(expression)
    parts = split(expression, "&&")
    if len(parts) == 1 or any(node.is_("||") for node in expression):
        return [expression]
    return [conjunct for part in parts for conjunct in conjuncts(part)]


def elements(group: Nodes) -> Iterator[tuple[str, Nodes]]:
    """A group's parts, each with its keyword: "{" for groups and unions, "" for triples."""
    start = 0
    while start < len(group):
        first, stop = group[start], start + 1
        keyword = first.word if first.is_("FILTER", "BIND", *BRACED) or _is_group(first) else ""
        if keyword == "{":
            while stop < len(group) and group[stop].is_("UNION"):
                stop += 2
        elif keyword:
            last = ("{",) if keyword in BRACED else ("{", "(")
            while stop < len(group) and group[stop - 1].kind not in last:
                stop += 1
        else:
            while stop < len(group) and not first.is_(".") and not _ends_triples(group[stop]):
                stop += 1
        if not first.is_("."):
            yield keyword, group[start:stop]
        start = stop


def _is_group(node: Node) -> bool:
    return node.kind == "{" and not (node.inside and node.inside[0].is_("|"))  # {| annotates.


def _ends_triples(node: Node) -> bool:
    return node.is_(".", "FILTER", "BIND", *BRACED) or _is_group(node)


def spliced(text: str, edits: Sequence[tuple[int, int, str]]) -> str:
    pieces, end = [], 0
    for start, stop, replacement in sorted(edits):
        pieces += [text[end:start], replacement]
        end = stop
    return "".join([*pieces, text[end:]])
