"""Crashes, full disks, lost caches and unplugged drives."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from artiste_sw import Collection
from artiste_sw.errors import CollectionError
from artiste_sw.store.snapshot import Snapshot

SCRIPT = Path(__file__).parents[2] / "scripts" / "survive_crashes.py"
LEVELS = int(os.environ.get("FILL_LEVELS", 3))


def test_a_killed_command_loses_nothing():
    line = [sys.executable, SCRIPT, "--kills", "4", "add", "remove", "rebase", "backup"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.stdout.endswith("4 kills; nothing was lost\n"), done.stderr


def test_a_full_disk_loses_nothing(small, tmp_path, mounted, painting, quads, finds):
    painting(4, tmp_path / "more" / "A-4.png", (96, 72))
    (tmp_path / "more.csv").write_text("Inventory number,Title,Artist\nA-4,Later,Visser\n")
    with (
        mounted("-t", "tmpfs", "-o", "size=24m", "tmpfs") as drive,
        Collection(shutil.copytree(small / "c", drive / "c"), timeout=120) as collection,
    ):
        collection.publish()
        writes = [
            lambda n: collection.update(f"INSERT DATA {{ <urn:a> <urn:b> {n} }}"),
            lambda n: collection.withhold(f"A-2*{n}", "A-2"),
            lambda n: collection.add_peer(f"http://127.0.0.1:1/{n}"),
            lambda _: collection.compact(),
            lambda _: collection.backup(drive / "copy"),
            lambda _: collection.add(tmp_path / "more.csv", restore=True),
            lambda _: collection.add(tmp_path / "more", restore=True, jobs=1),
            lambda _: collection.remove("A-4") if collection.find("words", "later") else None,
        ]
        refusals = 0
        for level in range(LEVELS):
            room = int(4096 * 700 ** (level / (LEVELS - 1))) - 4096
            for write in writes:
                before = quads(collection)
                (filler := drive / "filler").write_bytes(b"")
                filler.write_bytes(bytes(max(0, shutil.disk_usage(drive).free - room)))
                try:
                    for remark in getattr(report := write(level), "refused", []):
                        assert not report.records_added
                        raise CollectionError(remark.what)
                except CollectionError as error:
                    assert "the disk is full" in str(error)
                    assert quads(collection) == before or write is writes[6]  # That has batches.
                    refusals += 1
                if write is writes[0]:
                    assert finds(collection, 1) == ["A-1"]
                filler.unlink()
                assert Snapshot.latest(collection.home).is_intact()
        assert 0 < refusals < LEVELS * len(writes)
        for write in writes[:-1]:
            write(LEVELS)
        assert collection.query(f"ASK {{ <urn:a> <urn:b> {LEVELS} . ?w dc:title 'Later' }}")
        assert (collection.status().pictures, collection.pending()) == (4, 0)


def cut_short(pattern):
    def damage(home):
        for path in home.cache.rglob(pattern):
            os.truncate(path, path.stat().st_size // 2)

    return damage


def delete_all(home):
    for folder in (home.cache, home.scratch, home.uploads):
        shutil.rmtree(folder)


def test_a_lost_cache_is_rebuilt_while_serving(held, small):
    def answers():
        public = held.status(public=True)
        return held.find("photo", small / "scans/A-1.png"), held.find("words", "orchards"), public

    held.withhold("A-2")
    held.publish()
    held.update("INSERT DATA { <urn:a> <urn:b> 0 }")
    expected = answers()
    assert all(expected) and expected[2].works == 2
    for damage in (delete_all, *map(cut_short, ("*.npy", "*.txt", "*.json", "*.term"))):
        damage(held.home)
        if damage is delete_all:
            held.update("INSERT DATA { <urn:a> <urn:b> 1 }")
        assert answers() == expected


def test_an_unplugged_drive_removes_nothing(held, small, quads):
    before, drive = quads(held), held.home.received / "added" / "1"
    shutil.rmtree(drive)
    assert held.add(drive, small / "catalogue.csv", sync=True).refused
    drive.mkdir()  # As its mount point is.
    assert held.add(drive, small / "catalogue.csv", sync=True).refused
    held.compact()
    assert quads(held) == before
