"""Adding from the browser: send files, see what they would give, correct it, and add."""

from functools import partial
from pathlib import Path

from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from artiste_sw.catalogue.formats import RECORD_SUFFIXES
from artiste_sw.collection import Collection
from artiste_sw.errors import ArtisteError
from artiste_sw.store.limits import MB
from artiste_sw.web import layout
from artiste_sw.web.admin import mappings
from artiste_sw.web.admin.discretion import without_paths
from artiste_sw.web.admin.jobs import Job, Jobs
from artiste_sw.web.admin.tray import Tray

PIECE = 8 * MB
OPTIONS = "sync", "restore"


class Adding:
    def __init__(self, collection: Collection, jobs: Jobs, tray: Tray) -> None:
        self.collection, self.jobs, self.tray = collection, jobs, tray

    def install(self, routes: Blueprint) -> None:
        routes.get("/add", endpoint="tray")(self.page)
        routes.post("/add")(self.add)
        routes.post("/files")(self.receive)
        routes.post("/files/discard")(self.discard)
        routes.post("/files/catalogue")(self.name_as_catalogue)
        routes.post("/mapping")(self.correct_mapping)

    def page(self) -> Response:
        home, entries = self.collection.home, self.tray.entries()
        exports = [entry for entry, walk in entries.items() if walk.records]
        reports = (walk.report for walk in entries.values())
        left_out = [remark for report in reports for remark in report.refused + report.skipped]
        return layout.render(
            "admin/add.html",
            section="admin",
            piece=min(PIECE, (request.max_content_length or PIECE) // 2),
            entries=entries,
            pictures=sum(len(walk.pictures) for walk in entries.values()),
            left_out=sorted(left_out, key=lambda remark: not _is_table(remark.where)),
            previews=self._previews(exports),
            replaced=[entry for entry in exports if (self.tray.catalogues / entry.name).exists()],
            targets=mappings.target_names(),
            in_tray=lambda path: Path(path).relative_to(self.tray.folder).as_posix(),
            is_table=_is_table,
            without_paths=partial(without_paths, home),
        )

    def receive(self) -> Response:
        size, offset = (request.args.get(name, -1, type=int) for name in ("size", "offset"))
        if not (0 <= offset < size or offset == size == 0):
            raise BadRequest("give the file's size and this piece's offset, in bytes")
        self.tray.receive(request.args["name"], size, offset, request.stream)
        return Response(status=204)

    def discard(self) -> Response:
        self.tray.discard(request.form.get("name"))
        return Response(status=204)

    def name_as_catalogue(self) -> Response:
        self.tray.name_as_catalogue(request.form["name"])
        return Response(status=204)

    def correct_mapping(self) -> Response:
        from artiste_sw.catalogue.corrections import correct

        form = request.form
        if len(paths := form.getlist("path")) != len(targets := form.getlist("target")):
            raise BadRequest("send a target for each path")
        chosen = dict(zip(paths, targets, strict=True))
        self.collection.call(correct, self.collection.home, form["name"], form["toml"], chosen)
        return Response(status=204)

    def add(self) -> Response:
        job = Job(options={name: True for name in OPTIONS if name in request.form})
        job.paths = [self.collection.home.portable(str(p)) for p in self.tray.hand_over(job.name)]
        self.jobs.begin(job)
        return Response(status=202, headers={"Location": f"jobs/{job.name}"})

    def _previews(self, exports: list[Path]) -> mappings.Previews:
        """In a worker, which is stopped if an export or a mapping takes too long."""
        asked = self.collection.home, exports, self.tray.catalogues
        try:
            return self.collection.call(mappings.previews, *asked) if exports else {}
        except ArtisteError as error:
            return dict.fromkeys(exports, str(error))


def _is_table(path: str) -> bool:
    return Path(path).suffix.lower() in RECORD_SUFFIXES
