"""What the form that corrects a mapping shows."""

from pathlib import Path
from typing import TYPE_CHECKING

from artiste_sw.catalogue.mapping import TARGETS, TEXTS
from artiste_sw.errors import CatalogueError
from artiste_sw.store.home import Home
from artiste_sw.store.snapshot import Snapshot
from artiste_sw.web import languages, layout

if TYPE_CHECKING:
    from artiste_sw.catalogue.preview import Preview

Previews = dict[Path, "Preview | str"]
"""A text says why an export has no preview."""
ROWS, MOST_FAULTS = 5, 20


def previews(home: Home, exports: list[Path], kept_in: Path) -> Previews:
    """An export that continues a source in `kept_in` is matched as that source was."""
    from artiste_sw.catalogue.preview import preview
    from artiste_sw.catalogue.shelf import Shelf
    from artiste_sw.ingest.record_sources import known_sources

    shelf = Shelf(home)
    remembered = {each.path: each.mappings for each in known_sources(Snapshot.latest(home))[::-1]}
    found: Previews = {}
    for export in exports:
        try:
            names = remembered.get(str(kept_in / export.name), [])
            found[export] = shown = preview(home, shelf, export, None, names, ROWS)
            del shown.faults[MOST_FAULTS:]
        except CatalogueError as error:
            found[export] = str(error)
    return found


def target_names() -> dict[str, str]:
    """In the visitor's language."""
    named = {target: layout.label(term.value) for target, term in TEXTS.items()}
    others = {each: languages.say(f"adding.target-{each}") for each in sorted(TARGETS - {*TEXTS})}
    return {target: layout.sentence(name) for target, name in (named | others).items()}
