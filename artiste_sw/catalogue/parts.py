"""Records of one shape with their mapping, read one by one with their joined rows."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from os.path import isfile  # Unlike Path.is_file, it bears a name that is too long.
from pathlib import Path

from artiste_sw.catalogue import draft, paths
from artiste_sw.catalogue.convert import Converter, Work
from artiste_sw.catalogue.formats import open_document
from artiste_sw.catalogue.mapping import Join, Mapping
from artiste_sw.catalogue.record import TEXT, Document, Node, Place, Refuse, fold, where
from artiste_sw.catalogue.workbooks import Workbook
from artiste_sw.errors import CatalogueError

UNREADABLE = (CatalogueError, OSError, UnicodeError, LookupError)
"""What a file may raise. LookupError is for an encoding that does not exist."""


def cause_of(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "it holds bytes that are not text in the file's encoding"
    return getattr(error, "strerror", None) or str(error)


def read(found: list[tuple[Document, Place]], refuse: Refuse) -> Iterator[tuple[Path, int, Node]]:
    for document, place in found:
        try:
            for line, record in document.records(place, refuse):
                yield document.path, line, record
        except UNREADABLE as error:
            refuse(str(document.path), cause_of(error))


def likeliest_place(document: Document) -> tuple[Place, list[Node]]:
    """Where the most known names are. A deeper place needs more; a list of records, fewer."""

    def score(found: tuple[Place, list[Node]]) -> float:
        place, sample = found
        return draft.promise(sample) - 0.4 * len(place) + 0.9 * (len(sample) > 1)

    if (best := max(document.places(), key=score, default=None)) is None or not best[1]:
        raise CatalogueError("it holds no records")
    return best


def names_in(sample: list[Node]) -> dict[str, str]:
    return {name: name.written for node in sample for name, _ in node.items() if name != TEXT}


@dataclass
class Part:
    mapping: Mapping
    found: list[tuple[Document, Place]] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    """The names seen at the top of the records, with their spelling."""

    def joined_files(self) -> list[tuple[Join, Path]]:
        """A joined table lies beside the export, or else beside the mapping."""
        files = []
        for join in self.mapping.join:
            beside = [
                folder / join.file
                for folder in (self.found[0][0].path.parent, self.mapping.file.parent)
            ]
            if file := next(filter(isfile, beside), None):
                files.append((join, file))
            elif not join.optional:
                raise CatalogueError(f"{self.mapping.name} joins {beside[0]}, which is missing")
        return files

    def _mapped(self) -> tuple[list[str], list[str]]:
        """The mapping's fields that these records have, each with its target, and the others."""
        here = {"", *self.names, *(fold(join.name) for join, _ in self.joined_files())}
        shown, missing = [], []
        for rule in self.mapping.fields:
            start, slash, rest = rule.path.partition("/")
            if found := [name for name in start.split("|") if fold(name.partition("[")[0]) in here]:
                shown.append(f"{'|'.join(found)}{slash}{rest} → {rule.to}")
            else:
                missing.append(rule.path)
        return shown, missing

    def explain(self, converter: Converter) -> Iterator[str]:
        if self.mapping.label:
            yield f"read as {self.mapping.label}"
        if self.mapping.local_names:
            mapped, missing = self._mapped()
            yield f"mapped {', '.join(mapped)}"
            if missing and not self.mapping.label and self.found[0][0].flat:
                yield f"the mapping lists {', '.join(missing)}, which the table lacks"
            if left := self.left_out():
                yield f"left out {', '.join(left)}"
        if (encoding := getattr(self.found[0][0], "encoding", "utf")).startswith("cp"):
            yield f"read in the encoding {encoding}"
        for document, place in self.found:
            if isinstance(document, Workbook) and (others := document.other_sheets(place)):
                yield f"left out the sheets {', '.join(others)}, which have other columns"
        if converter.unread_dates:
            some = "; ".join(converter.unread_examples)
            yield f"dates that stay as text, with no years: {converter.unread_dates:,} ({some})"

    @property
    def path(self) -> Path:
        first = self.found[0][0].path
        return first if len(self.found) == 1 else first.parent

    def left_out(self) -> list[str]:
        used = self.mapping.used_names()
        return [written for name, written in self.names.items() if name not in used]

    def works(self, converter: Converter, refuse: Refuse) -> Iterator[Work]:
        skip = self.mapping.skip
        for file, line, record in self._joined(refuse):
            if skip and paths.select(skip, record):
                continue
            try:
                if work := converter.convert(record):
                    yield work
                else:
                    refuse(where(file, line), "the record has nothing in any mapped field")
            except UnicodeError as error:
                refuse(where(file, line), cause_of(error))

    def _joined(self, refuse: Refuse) -> Iterator[tuple[Path, int, Node]]:
        joins = self.joined_files()
        with closing(sqlite3.connect("")) as tables:  # On disk, as the second table may be large.
            tables.executescript("CREATE TABLE t (name, key, row); CREATE INDEX i ON t (name, key)")
            for join, file in joins:
                try:
                    document = open_document(file, self.mapping.encoding)
                    place, _ = likeliest_place(document)
                except UNREADABLE as error:
                    raise CatalogueError(f"cannot join {file}: {cause_of(error)}") from error
                rows = (
                    (join.name, key, pickle.dumps(row))
                    for _, _, row in read([(document, place)], refuse)
                    for key in _keys(join.key, row)
                )
                tables.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
            query = "SELECT row FROM t WHERE name = ? AND key = ?"
            for file, line, record in read(self.found, refuse):
                for join, _ in joins:
                    record[fold(join.name)] = [
                        pickle.loads(row)
                        for key in _keys(join.on, record)
                        for (row,) in tables.execute(query, (join.name, key))
                    ]
                yield file, line, record


def _keys(path: str, record: Node) -> list[str]:
    return [ascii(text.strip()) for text, _ in paths.texts(path, record) if text.strip()]
