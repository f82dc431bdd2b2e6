"""Moves a collection's IRIs to another base."""

import re
from copy import copy
from functools import partial
from typing import Any

from pyoxigraph import NamedNode, Triple

from artiste_sw.errors import CollectionError
from artiste_sw.operators import upkeep
from artiste_sw.store.home import Home
from artiste_sw.store.rewriting import rewrite
from artiste_sw.store.snapshot import Snapshot
from artiste_sw.store.writer import Transaction, Writer


def rebase(home: Home, url: str) -> Home:
    """All or nothing. Gives the collection under its new base."""
    old, moved = home.base, copy(home)
    moved.is_rebased = True
    moved.base = new = url.rstrip("/") + "/"
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%-]+)*/", new, re.ASCII):
        raise CollectionError(f"{url} is not an address such as https://data.example.org/art/")
    with Writer(moved, upkeep.finish) as writer, writer.transaction(afresh=True) as transaction:
        source = Snapshot.latest(home)
        rewrite(source.graphs.store, transaction.graphs.store, partial(_moved, old, new))
        for path in (source.folder / "ledgers").glob("*.sqlite"):
            _move_ledger(transaction, path.stem, old, new)
        transaction.manifest.base = new
        transaction.manifest.caches.clear()
        del source  # So that it is swept.
    return moved


def _moved(old: str, new: str, term: Any) -> Any:
    if isinstance(term, Triple):
        return Triple(*(_moved(old, new, part) for part in term))
    is_ours = isinstance(term, NamedNode) and term.value.startswith(old)
    return NamedNode(new + term.value.removeprefix(old)) if is_ours else term


def _move_ledger(transaction: Transaction, name: str, old: str, new: str) -> None:
    ledger = transaction.ledger(name, "")
    columns = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
    for table, column in ledger.execute(f"{columns} WHERE t.type = 'table'").fetchall():
        ledger.execute(
            f"""UPDATE "{table}" SET "{column}" = replace("{column}", :old, :new)
                WHERE typeof("{column}") = 'text' AND instr("{column}", :old)""",
            {"old": old, "new": new},
        )
