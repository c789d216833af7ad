import threading
from itertools import count

import pytest
from PySide6.QtCore import QObject

from geoviewer.gui.jobs import Job, Worker


@pytest.fixture
def worker(qapp):
    parent = QObject()
    yield (worker := Worker(parent))
    worker.close()
    assert worker.wait(60_000)


def test_urgent_jobs_go_first_in_their_own_order(qtbot, worker):
    started, go, order = threading.Event(), threading.Event(), []

    def long():
        started.set()
        go.wait()
        yield "step"
        return "long"

    worker.submit(Job(long, order.append, order.append))
    started.wait()
    for name, urgent in (("later", False), ("first", True), ("second", True)):
        worker.submit(Job(lambda name=name: name, order.append, urgent=urgent))
    go.set()
    qtbot.waitUntil(lambda: not worker.jobs, timeout=60_000)
    assert order == ["step", "first", "second", "long", "later"]


def test_a_cancelled_job_is_closed_and_heard_from_no_more(qtbot, worker):
    heard, made, closed = [], count(), threading.Event()

    def endless():
        try:
            yield from made
        finally:
            closed.set()

    job = worker.submit(Job(endless, heard.append, lambda item: (heard.append(item), job.cancel())))
    qtbot.waitUntil(lambda: not worker.jobs, timeout=60_000)
    assert (heard, closed.is_set()) == ([0], True)
    assert next(made) < 50  # it never ran far ahead of the GUI thread


def test_closing_ends_a_job_whose_items_nobody_takes(worker):
    worker.submit(Job(lambda: (yield from range(1000)), on_item=print))
    worker.close()
    assert worker.wait(60_000)
