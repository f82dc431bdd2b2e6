"""Do we have this? Asked of every picture in a day's files, in all three ways."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from artiste_sw.errors import ArtisteError
from artiste_sw.pictures import RASTER_SUFFIXES, enclosed
from artiste_sw.searches import find
from artiste_sw.searches.find import Found, Select
from artiste_sw.workers import Pool, cores

SUFFIXES = RASTER_SUFFIXES | {".pdf", ".eml", ".docx"}
FOUND, MISSED, UNREAD = "same composition", "not found", "not read"


@dataclass
class Enquiry:
    name: str
    verdict: str
    """A match is no attribution: copies and other impressions match too."""
    found: list[Found] = field(default_factory=list)
    note: str = ""


def identify(
    paths: Iterable[Path],
    pool: Pool,
    select: Select,
    upload: Callable[[bytes], str],
    missed: Callable[[], str],
) -> list[Enquiry]:
    """`missed` says what was searched, for the pictures that are not found."""

    def about_picture(name: str, data: bytes) -> Enquiry:
        try:
            picture = upload(data)
            each = (find.by_picture(select, kind, picture) for kind in find.PICTURE_SEARCHES)
            found = find.with_records(
                select, find.best_of_each(one for many in each for one in many)
            )
        except ArtisteError as error:
            return Enquiry(name, UNREAD, note=str(error))
        return Enquiry(name, FOUND, found) if found else Enquiry(name, MISSED, note=missed())

    def about_file(path: Path, name: str) -> list[Enquiry]:
        try:
            pictures = pool.call(_pictures_in, path, seconds=120)
        except ArtisteError as error:
            return [Enquiry(name, UNREAD, note=str(error))]
        return [
            about_picture(name + label.removeprefix(path.name), data) for label, data in pictures
        ] or [Enquiry(name, UNREAD, note="it holds no picture")]

    def about(path: Path, name: str, is_named: bool) -> list[Enquiry]:
        if is_named or path.suffix.lower() in SUFFIXES:
            return about_file(path, name)
        return [Enquiry(name, UNREAD, note="not a picture, a PDF, a .docx or an .eml file")]

    with ThreadPoolExecutor(cores()) as threads:
        answers = threads.map(lambda file: about(*file), _files(paths))
        return [enquiry for answer in answers for enquiry in answer]


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, str, bool]]:
    for path in paths:
        if not path.is_dir():
            yield path, path.name, True
        for file in sorted(path.rglob("*")):
            name = file.relative_to(path)
            if file.is_file() and not any(part.startswith(".") for part in name.parts):
                yield file, name.as_posix(), False


def _pictures_in(path: Path) -> list[tuple[str, bytes]]:
    return list(enclosed(path))
