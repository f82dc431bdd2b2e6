"""The one public object."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Self

from pyoxigraph import (
    QueryBoolean,
    QueryResultsFormat,
    RdfFormat,
    Triple,
    parse,
    parse_query_results,
)

from artiste_sw.conservation import correcting, measurements, reports
from artiste_sw.editing.editor import Editor
from artiste_sw.errors import CollectionError, LimitError, PictureError
from artiste_sw.ingest import adding, rebasing, removal, withholding
from artiste_sw.ingest.report import Report
from artiste_sw.operators import registry, upkeep
from artiste_sw.progress import Progress
from artiste_sw.publishing import exporting
from artiste_sw.searches import enquiries, everywhere, find
from artiste_sw.searches.find import Found, Row
from artiste_sw.searches.status import Status, status
from artiste_sw.sparql import evaluate
from artiste_sw.sparql.messages import N_TRIPLES, Answer, Request
from artiste_sw.store import disk, peers, uploads
from artiste_sw.store.engine import Dataset
from artiste_sw.store.graphs import Term
from artiste_sw.store.home import Home
from artiste_sw.store.limits import MB, Limits
from artiste_sw.store.peers import Peers
from artiste_sw.store.snapshot import Snapshot
from artiste_sw.store.writer import Transaction, Writer
from artiste_sw.workers import Pool, Result, cores

AnyPath = str | PathLike[str]


def _silent(task: str, done: int, total: int) -> None:
    pass


class Collection:
    """A museum's pictures and records, in one folder that is made on first use.

    Any number of threads and processes may use one collection at once.
    """

    def __init__(self, folder: AnyPath = "collection", *, timeout: float | None = None) -> None:
        self.home = Home(Path(folder))
        limits = Limits.of(self.home)
        self.limits = replace(limits, query_seconds=timeout) if timeout else limits
        self._pool = Pool(cores() + 2)
        self.editor = Editor(self.home, self.call)
        self._uploaded, self._swept = 0, 0.0
        if not self.home.latest():
            self._rebuild_caches()
        self._in_use = disk.Hold(self.home.data, exclusive=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.editor.close()
        self._pool.close()
        self._in_use.release()

    def warm_up(self) -> None:
        """Start the query workers now, as a server does."""
        self._pool.start(evaluate.warm_up)

    def add(self, *paths: AnyPath, progress: Progress = _silent, **options: Any) -> Report:
        """Add or refresh pictures, folders and catalogues. The options are the command's."""
        self._open_caches()
        return adding.add(self.home, [*map(Path, paths)], adding.Options(**options), progress)

    def expect_pictures(self) -> None:
        """Make answers say that indexing is incomplete, until the next `add` has counted."""
        with self._transaction() as transaction:
            transaction.manifest.waiting = max(1, transaction.manifest.waiting)

    def remove(self, *targets: AnyPath) -> removal.Removed:
        """Remove works and pictures by inventory number, IRI or path. Later adds leave them out."""
        with Writer(self.home, adding.relink_and_finish) as writer, writer.transaction() as change:
            return removal.remove(change, map(str, targets))

    def enable(
        self, algorithm: str, *, jobs: int | None = None, progress: Progress = _silent
    ) -> Report:
        self._switch(algorithm, on=True)
        return self.add(jobs=jobs, progress=progress)

    def disable(self, algorithm: str) -> None:
        """Its descriptors stay in the store, so enabling it again is quick."""
        self._switch(algorithm, on=False)

    def status(self, *, public: bool = False) -> Status:
        return self.read(status, public)

    def publish(self) -> None:
        """From now on keep a view of the collection that lacks what is withheld."""
        if not Snapshot.latest(self.home).manifest.is_published:
            with self._transaction() as transaction:
                transaction.manifest.is_published = True

    def withhold(self, *rules: str) -> list[str]:
        """By inventory number, IRI, path or pattern. Gives the rules that match nothing yet."""
        with self._transaction() as transaction:
            return withholding.withhold(transaction, rules)

    def release(self, *rules: str) -> None:
        with self._transaction() as transaction:
            withholding.release(transaction, rules)

    def withholding_rules(self) -> list[str]:
        return withholding.rules(Snapshot.latest(self.home))

    def rebase(self, url: str) -> None:
        """Move every IRI under this address. Nothing else may have the collection open."""
        self._in_use.release()
        try:
            with disk.Hold(self.home.data, exclusive=True, wait=False):
                self.editor.close()
                self.home = rebasing.rebase(self.home, url)
                self.editor = Editor(self.home, self.call)
        except BlockingIOError as error:
            raise CollectionError("the collection is in use: stop its server first") from error
        finally:
            self._in_use = disk.Hold(self.home.data, exclusive=False)

    def export(self, output: BinaryIO, suffix: str = "ttl", *, public: bool = False) -> None:
        """As csv, ttl, nt, jsonld, rdf or nq."""
        if public:
            self.publish()
            self._open_caches()
        snapshot = Snapshot.latest(self.home)
        snapshot = snapshot.public() if public else snapshot
        exporting.export(snapshot.graphs, output, suffix)

    def pending(self) -> int:
        """The pictures that indexing has yet to finish."""
        return Snapshot.latest(self.home).manifest.pending

    def upload(self, picture: AnyPath | bytes) -> str:
        """An IRI for a query picture, good for an hour."""
        most = self.limits.upload_mb * MB
        try:
            size = len(picture) if isinstance(picture, bytes) else Path(picture).stat().st_size
            if size > most:
                raise LimitError(f"the picture is over {self.limits.upload_mb:g} MB")
            data = picture if isinstance(picture, bytes) else Path(picture).read_bytes()
        except OSError as error:
            raise PictureError(f"cannot read {picture!s}: {error.strerror}") from error
        self.call(evaluate.check_upload, data, self.limits.upload_pixels)
        room = int(self.limits.stored_uploads_mb * MB)
        self._uploaded += size
        if self._uploaded > room / 10 or time.time() - self._swept > 60:
            self._uploaded, self._swept = 0, time.time()
            uploads.sweep(self.home, int(0.9 * room) - size)
        return uploads.keep(self.home, data)

    def query(self, text: str) -> list[dict[str, Term]] | bool | list[Triple]:
        """SELECT gives rows of pyoxigraph terms, ASK a truth, CONSTRUCT and DESCRIBE triples."""
        answer = self.answer(Request(text))
        if answer.media_type == N_TRIPLES:
            return [quad.triple for quad in parse(answer.body, RdfFormat.N_TRIPLES)]
        rows = parse_query_results(answer.body, QueryResultsFormat.JSON)
        if isinstance(rows, QueryBoolean):
            return bool(rows)
        names = [variable.value for variable in rows.variables]
        return [
            {n: term for n, term in zip(names, row, strict=True) if term is not None}
            for row in rows
        ]

    def answer(self, request: Request) -> Answer:
        """A query's results, serialised."""
        if len(request.text) > self.limits.query_mb * MB:
            raise LimitError(f"the query is over {self.limits.query_mb:g} MB")
        if "service" in request.text.lower():
            from artiste_sw.sparql.federation import courier  # Loads asyncio.

            self._open_caches()
            return courier.answer(self.home, request, self.limits, self.call)
        return self.read(evaluate.answer, request, int(self.limits.result_mb * MB))

    def update(self, text: str, using: Dataset | None = None) -> None:
        """Run a SPARQL Update: all of it or none. `using` stands for USING clauses."""
        if len(text) > self.limits.query_mb * MB:
            raise LimitError(f"the update is over {self.limits.query_mb:g} MB")
        self._open_caches()
        self.editor.update(text, using or Dataset())

    def read(self, function: Callable[..., Result | None], *arguments: object) -> Result:
        """`call` a function of the folder, which gives None when `latest_library` does."""
        for _ in range(3):
            if (result := self.call(function, str(self.home.folder), *arguments)) is not None:
                return result
            self._rebuild_caches()
        raise CollectionError("the search indexes vanish as soon as they are rebuilt")

    def find(
        self, kind: str, what: AnyPath | bytes, *, method: str | None = None, limit: int = 10
    ) -> list[Found]:
        """Works, best first, by one of the searches that `artiste find` lists."""
        found = find.search(
            self._select, kind, find.example(kind, what, self.upload), method, limit
        )
        return find.with_records(self._select, found)

    def find_everywhere(
        self, kind: str, what: AnyPath | bytes, *, method: str | None = None, limit: int = 10
    ) -> everywhere.Ranking:
        """`find`, here and at every peer that offers the search."""
        asked = find.example(kind, what, self.upload)
        return everywhere.search(self.answer, kind, asked, method, limit)

    def identify(self, *paths: AnyPath) -> list[enquiries.Enquiry]:
        """Do we have this? For each picture in these files and folders, attached ones included."""
        missed = self.status().searched()
        return enquiries.identify(map(Path, paths), self._pool, self._select, self.upload, missed)

    def duplicates(self) -> list[list[Found]]:
        """It takes as long as it needs: the time limit is for clients' queries."""
        with Collection(self.home.folder, timeout=float("inf")) as patient:
            return find.duplicates(patient._select)

    def peers(self) -> Peers:
        return Peers.of(self.home)

    def add_peer(self, url: str, name: str | None = None) -> None:
        """Let SERVICE call this endpoint."""
        peers.add(self.home, url, name)

    def remove_peer(self, url: str) -> None:
        peers.remove(self.home, url)

    def set_contact(self, contact: str) -> None:
        """What peers see in the User-Agent."""
        peers.set_contact(self.home, contact)

    def correct_cracks(self, picture: AnyPath, **change: Any) -> str:
        """Correct a picture or its #xywh=…, with the fields of `Change`. Gives the new IRI."""
        with self._transaction() as transaction:
            return correcting.correct(transaction, str(picture), correcting.Change(**change))

    def withdraw_crack_corrections(self, target: AnyPath) -> int:
        """One by its IRI, or all of a picture's."""
        with self._transaction() as transaction:
            return correcting.withdraw(transaction, str(target))

    def crack_measurements(self) -> bytes:
        """CSV, with a row for each picture and each region."""
        return measurements.as_csv(self.read(reports.crack_rows, False, None))

    def _select(self, text: str) -> list[Row]:
        rows = json.loads(self.answer(Request(text)).body)["results"]["bindings"]
        return [{name: term["value"] for name, term in row.items()} for row in rows]

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Run a module-level function in a worker, within the limits of a query."""
        seconds, memory = self.limits.query_seconds, int(self.limits.query_memory_mb * MB)
        return self._pool.call(function, *arguments, seconds=seconds, memory=memory)

    def _switch(self, name: str, *, on: bool) -> None:
        with self._transaction() as transaction:
            registry.algorithm_named(name).switch(transaction, on=on)

    def _open_caches(self) -> None:
        if not upkeep.is_current(self.home, Snapshot.latest(self.home).manifest):
            self._rebuild_caches()

    def _rebuild_caches(self) -> None:
        with self._transaction():
            pass

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        with Writer(self.home, upkeep.finish) as writer, writer.transaction() as transaction:
            yield transaction
