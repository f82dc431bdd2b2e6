"""The first page: indexing, the reports of adds, the algorithms and the peers."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from artiste_sw.collection import Collection
from artiste_sw.operators import registry
from artiste_sw.searches.status import status
from artiste_sw.web import layout
from artiste_sw.web.admin.discretion import without_paths
from artiste_sw.web.admin.jobs import Job, Jobs
from artiste_sw.web.admin.pace import Onlooker
from artiste_sw.web.admin.tray import Tray
from artiste_sw.web.remembered import remembered

LISTED = 200


class Overview:
    def __init__(self, collection: Collection, jobs: Jobs, tray: Tray) -> None:
        self.collection, self.jobs, self.tray = collection, jobs, tray
        self.onlooker = Onlooker(collection.home)

    def install(self, routes: Blueprint) -> None:
        routes.get("/", strict_slashes=False)(self.page)
        routes.get("/jobs/<name>")(self.report)
        routes.post("/jobs/<name>")(self.resume)
        routes.post("/finish")(self.finish)
        routes.post("/algorithms")(self.switch)
        routes.post("/peers")(self.add_peer)
        routes.post("/peers/remove")(self.remove_peer)
        routes.post("/peers/contact")(self.set_contact)

    def page(self) -> Response:
        return self._render(
            "admin/overview.html",
            jobs=self.jobs.all(),
            status=remembered(self.collection, status),
            peers=self.collection.peers(),
            waiting=sum(1 for _ in self.tray.folder.glob("*/*")),
            without_paths=partial(without_paths, self.collection.home),
        )

    def report(self, name: str) -> Response:
        job = self._job(name)
        return self._render(
            "admin/report.html",
            job=job,
            remarks=self.jobs.remarks(job),
            most=None if "all" in request.args else LISTED,
        )

    def resume(self, name: str) -> Response:
        self.jobs.begin(self._job(name))
        return Response(status=204)

    def finish(self) -> Response:
        self.jobs.begin(Job())
        return Response(status=204)

    def switch(self) -> Response:
        if "on" in request.form:
            self.jobs.begin(Job(algorithm=registry.algorithm_named(request.form["on"]).name))
        else:
            self.collection.disable(request.form["off"])
        return Response(status=204)

    def add_peer(self) -> Response:
        self.collection.add_peer(request.form["url"].strip(), request.form.get("name") or None)
        return Response(status=204)

    def remove_peer(self) -> Response:
        self.collection.remove_peer(request.form["url"])
        return Response(status=204)

    def set_contact(self) -> Response:
        self.collection.set_contact(request.form["contact"])
        return Response(status=204)

    def _job(self, name: str) -> Job:
        if not (job := next((job for job in self.jobs.all() if job.name == name), None)):
            raise NotFound("there is no such report")
        return job

    def _render(self, template: str, **values: Any) -> Response:
        if is_busy := bool(self.jobs.open):
            step, has_stopped = self.jobs.pace.step, False
        else:
            step, has_stopped = self.onlooker.look()
            has_stopped |= self.jobs.ended_on == self.collection.home.latest()
        return layout.render(
            template,
            section="admin",
            is_busy=is_busy,
            step=step,
            has_stopped=has_stopped,
            is_read_only=self.collection.home.is_read_only,
            **values,
        )
