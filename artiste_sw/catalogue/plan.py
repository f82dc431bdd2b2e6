"""What a file or folder holds: which records, under which mapping."""

from collections.abc import Iterator
from pathlib import Path

from artiste_sw.catalogue import draft
from artiste_sw.catalogue.formats import is_rdf, open_document
from artiste_sw.catalogue.mapping import Mapping
from artiste_sw.catalogue.parts import UNREADABLE, Part, cause_of, likeliest_place, names_in
from artiste_sw.catalogue.rdf_files import Description, RdfFiles
from artiste_sw.catalogue.record import Document, Node, Place, Refuse
from artiste_sw.catalogue.shelf import Shelf, shipped
from artiste_sw.catalogue.unknown import Unknown
from artiste_sw.vocabulary import ARTISTE, SKOS

_TELLING = ("number", "title", "creator", "medium", "file")


class Plan:
    def __init__(self, shelf: Shelf, named: Mapping | None, remembered: list[str]) -> None:
        """`remembered` names the mappings that read this source last time."""
        self.parts: list[Part] = []
        self.concepts = 0
        self.as_is: Iterator[Description] = iter(())
        """A thesaurus, or RDF that is already in this project's terms."""
        self.not_records: list[tuple[Path, str]] = []
        self.blank_draft: Mapping | None = None
        """For records in which nothing was recognised."""
        self._shelf, self._named, self._remembered = shelf, named, remembered
        self._unknown: list[Unknown] = []

    def study(self, files: list[Path], scratch: Path, refuse: Refuse) -> None:
        rdf = []
        for file in files:
            try:
                if is_rdf(file):
                    rdf.append(file)
                else:
                    self._sort(open_document(file, self._named.encoding if self._named else ""))
            except UNREADABLE as error:
                refuse(str(file), cause_of(error))
        if rdf:
            self._sort_rdf(RdfFiles(rdf, scratch, refuse))
        joined = {file for part in self.parts for _, file in part.joined_files()}
        for part in self.parts:
            part.found = [found for found in part.found if found[0].path not in joined]
        self.parts = [part for part in self.parts if part.found]
        self.not_records = [(file, why) for file, why in self.not_records if file not in joined]
        self._draft([group for group in self._unknown if group.path not in joined])

    def _sort_rdf(self, graph: RdfFiles) -> None:
        concepts, subjects = graph.count(SKOS.Concept), graph.count(None)
        if not subjects:
            self.not_records.append((graph.path, "read as RDF, it states nothing"))
            return
        match = self._match(graph)
        has_works = bool(match and match[0].records) or graph.has_titles()
        if (graph.count(ARTISTE.Work) and not self._named) or (
            concepts * 2 >= subjects and not has_works
        ):
            self.as_is = graph.subjects()
        else:
            # Of a catalogue that brings its own thesaurus, only the thesaurus escapes the mapping.
            self.as_is = graph.subjects(skos_only=True)
            if has_works or concepts < subjects / 10:
                self._sort(graph)
        self.concepts = concepts

    def _needed(self, mapping: Mapping) -> float:
        """The share of a mapping's telling fields that records must have. Exports drift."""
        if mapping is self._named:
            return 0.01
        if any(mapping.name == other.name for other in shipped()):
            return 1
        return 0.4 if mapping.name in self._remembered else 0.75

    def _match(self, document: Document) -> tuple[Mapping, Place, list[Node]] | None:
        """The named mapping, else the collection's own that fits best, else one that ships."""
        places = list(document.places())
        for candidates in [[self._named]] if self._named else [self._shelf.edited, shipped()]:
            fitting = []
            for mapping in candidates:
                needed = self._needed(mapping)
                # A lone table is the records, whatever its sheet is called today.
                lone = document.flat and len(places) == 1 and needed < 1
                for place, sample in places:
                    if lone or mapping.lies_at(place):
                        fit = mapping.fit(sample, by_fields=mapping is self._named)
                        if fit >= needed:
                            fitting.append((fit, -len(place), mapping, place, sample))
            if fitting:
                return max(fitting, key=lambda found: found[:2])[2:]
        return None

    def _sort(self, document: Document) -> None:
        if match := self._match(document):
            mapping, place, sample = match
            if mapping.encoding and not isinstance(document, RdfFiles):
                document = open_document(document.path, mapping.encoding)
            kind = mapping, type(document)
            part = next((p for p in self.parts if (p.mapping, type(p.found[0][0])) == kind), None)
            if part is None:
                self.parts.append(part := Part(mapping))
            part.found.append((document, place))
            part.names |= names_in(sample)
            return
        place, sample = likeliest_place(document)
        names = names_in(sample)
        if self._named:
            why = f"it has none of the fields of the mapping {self._named.name}"
            self.not_records.append((document.path, f"{why}, only {_some(names)}"))
        elif not any(group.take(document, place, names) for group in self._unknown):
            self._unknown.append(Unknown(document, place, names))

    def _draft(self, groups: list[Unknown]) -> None:
        for group in groups:
            group.study()
        groups.sort(key=lambda group: (bool(group.column("view")), -len(group.rules)))
        mains: list[Unknown] = []
        for group in groups:
            is_works = draft.lists_works(group.survey, group.rules)
            if is_works and any(main.join(group) for main in mains):
                continue
            # Beside a catalogue, a list of loans or books also has titles, dates and numbers.
            telling = sum(bool(group.column(to)) for to in _TELLING)
            if is_works and (telling > 1 or not (self.parts or mains)):
                mains.append(group)
            else:
                why = f"its fields do not show that it lists works: {_some(group.names)}"
                self.not_records += [(document.path, why) for document, _ in group.found]
        for group in mains:
            mapping = self._shelf.draft(group.toml(), group.path, self._remembered)
            self.parts.append(Part(mapping, group.found, group.names))
        if groups and groups[0].survey and not self.parts:
            self.blank_draft = self._shelf.draft(groups[0].toml(blank=True), groups[0].path, [])


def _some(names: dict[str, str]) -> str:
    return ", ".join(name[:40] for name in [*names.values()][:8]) + ", …" * (len(names) > 8)
