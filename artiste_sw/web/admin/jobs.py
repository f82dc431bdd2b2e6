"""The adds that staff begin in the browser: run in turn, and remembered with their reports."""

import json
import logging
import threading
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from artiste_sw.collection import Collection
from artiste_sw.errors import ArtisteError
from artiste_sw.ingest.report import Report
from artiste_sw.store import disk
from artiste_sw.web.admin.discretion import place, without_paths
from artiste_sw.web.admin.pace import Pace

REMARKS = "refused", "skipped", "unlinked", "notes"
KEPT = 50


@dataclass
class Job:
    """With neither paths nor an algorithm, it finishes indexing."""

    name: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
    paths: list[str] = field(default_factory=list)
    options: dict[str, bool] = field(default_factory=dict)
    algorithm: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    """Of its report. Empty until it has one."""
    error: str = ""
    is_open: bool = False
    """Whether it runs or waits its turn. Only the running server knows."""

    @property
    def began(self) -> datetime:
        return datetime.strptime(self.name, "%Y%m%d-%H%M%S-%f").replace(tzinfo=UTC)

    @property
    def entries(self) -> list[str]:
        return [Path(path).name for path in self.paths]


class Jobs:
    def __init__(self, collection: Collection) -> None:
        self._collection, self._home = collection, collection.home
        self._folder = self._home.jobs
        self._lock = threading.Lock()
        self._last: threading.Thread | None = None
        self.open: list[str] = []
        """The names of the job that runs and of those that wait for it."""
        self.pace = Pace()
        self.ended_on = 0
        """The snapshot that the last job left."""

    def begin(self, job: Job) -> None:
        """One that was stopped may be begun again: `add` goes on where it was."""
        with self._lock:
            if job.name in self.open:
                return
            job.counts, job.error = {}, ""
            self._write(f"{job.name}.job", asdict(job))
            self.open.append(job.name)
            self._last = threading.Thread(target=self._run, args=(job, self._last), daemon=True)
            self._last.start()

    def all(self) -> list[Job]:
        """The newest first."""
        with self._lock:
            found = sorted(self._folder.glob("[!.]*.job.json"), reverse=True)
            jobs = (Job(**json.loads(file.read_bytes())) for file in found)
            return [replace(job, is_open=job.name in self.open) for job in jobs]

    def remarks(self, job: Job) -> dict[str, list[tuple[str, str]]]:
        file = self._folder / f"{job.name}.remarks.json"
        return json.loads(file.read_bytes()) if job.counts and file.exists() else {}

    def _run(self, job: Job, earlier: threading.Thread | None) -> None:
        if earlier:
            earlier.join()
        try:
            self._keep(job, self._add(job))
        except (ArtisteError, OSError) as error:
            job.error = without_paths(self._home, str(error))
        except Exception:
            logging.getLogger(__name__).exception("adding failed")
            job.error = "adding failed unexpectedly: the server's log says how"
        with self._lock:
            self.open.remove(job.name)
            self.pace, self.ended_on = Pace(), self._home.latest()
            self._write(f"{job.name}.job", asdict(job))
        for old in self.all()[KEPT:]:
            for file in self._folder.glob(f"{old.name}.*") if old.counts else ():
                file.unlink()

    def _add(self, job: Job) -> Report:
        if job.algorithm:
            return self._collection.enable(job.algorithm, progress=self.pace.note)
        paths = map(self._home.located, job.paths)
        return self._collection.add(*paths, progress=self.pace.note, **job.options)

    def _keep(self, job: Job, report: Report) -> None:
        home, fields = self._home, vars(report)
        remarks = {
            kind: [(place(home, where), without_paths(home, what)) for where, what in fields[kind]]
            for kind in REMARKS
        }
        self._write(f"{job.name}.remarks", remarks)
        job.counts = {name: n if isinstance(n, int) else len(n) for name, n in fields.items()}

    def _write(self, stem: str, value: object) -> None:
        self._folder.mkdir(exist_ok=True)
        disk.replace(self._folder / f"{stem}.json", json.dumps(value).encode())
