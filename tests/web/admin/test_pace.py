import os

import pytest

from artiste_sw.operators import upkeep
from artiste_sw.store.writer import Writer
from artiste_sw.web.admin.pace import Onlooker, Pace, Step


def test_the_time_left_follows_from_the_part_of_the_step_that_was_seen():
    pace = Pace()
    pace.note("Indexing", 100, 400, at=1000)
    assert pace.step.seconds_left is None
    pace.note("Indexing", 200, 400, at=1050)
    assert pace.step.seconds_left == 100
    pace.note("Indexing", 1, 400, at=1060)
    assert pace.step == Step("Indexing", 1, 400, None)


def test_another_process_is_followed_by_its_snapshots(empty):
    def publish(waiting, at):
        with Writer(empty.home, upkeep.finish) as writer, writer.transaction() as transaction:
            transaction.manifest.waiting = waiting
        os.utime(empty.home.snapshot(empty.home.latest()), (at, at))
        return onlooker.look()

    onlooker = Onlooker(empty.home)
    assert onlooker.look() == (None, False)
    publish(300, at=1000)
    step, has_stopped = publish(200, at=1020)
    assert (step.task, step.seconds_left, has_stopped) == ("Indexing", pytest.approx(40), True)
