"""The rules by which staff keep works and pictures from the public."""

from collections.abc import Sequence

from artiste_sw.errors import CollectionError
from artiste_sw.store import files, withholding
from artiste_sw.store.snapshot import Snapshot
from artiste_sw.store.writer import Transaction


def rules(snapshot: Snapshot) -> list[str]:
    with snapshot.ledger(*withholding.LEDGER) as ledger:
        return [rule for (rule,) in ledger.execute("SELECT DISTINCT rule FROM rules")]


def withhold(transaction: Transaction, rules: Sequence[str]) -> list[str]:
    """Add rules, which also hold for later additions. Gives those that match nothing yet."""
    ledger, idle = transaction.ledger(*withholding.LEDGER), []
    paths = files.Files(transaction.home, transaction.read("files", files.SCHEMA))
    matches = withholding.Rules(rules).matches(transaction.graphs, paths)
    for rule in rules:
        iris = [node.value for node in matches.get(rule, ())]
        ledger.executemany(
            "INSERT OR IGNORE INTO rules VALUES (?, ?)", [(rule, i) for i in ["", *iris]]
        )
        idle += [] if iris else [rule]
    return idle


def release(transaction: Transaction, rules: Sequence[str]) -> None:
    ledger = transaction.ledger(*withholding.LEDGER)
    for rule in rules:
        if not ledger.execute("DELETE FROM rules WHERE rule = ?", [rule]).rowcount:
            raise CollectionError(f"{rule} is not a rule: `artiste withhold` lists them")
