import itertools
import threading
import time

import pytest

from ridgeless.machine.tasks import task_map
from ridgeless.machine.threads import Threads


@pytest.mark.parametrize(("threads", "device"), [(1, "cpu"), (3, "cpu"), (3, "cuda")])
def test_results_keep_their_order_and_tasks_are_taken_only_a_few_ahead(threads, device):
    taken = []

    def work(shared, device, number):
        time.sleep(0.003 * (2 - number % 3))
        return shared + number, device

    def endless():
        for number in itertools.count():
            taken.append(number)
            yield work, number

    with task_map(100, threads=threads, device=device) as results_of:
        found = list(itertools.islice(results_of(endless()), 9))
    assert found == [(100 + number, device) for number in range(9)]
    assert len(taken) <= 9 + threads


def test_a_gpu_takes_its_tasks_in_turn_on_the_calling_thread():
    with task_map(None, threads=4, device="cuda") as results_of:
        found = set(results_of([(lambda *_: threading.get_ident(),)] * 8))
    assert found == {threading.get_ident()}


@pytest.mark.parametrize("method", ["map", "map_unordered"])
def test_an_interrupt_stops_running_work_and_drops_the_rest(method):
    begun, finished = [], []
    pool = Threads(2)

    def work(number):
        begun.append(number)
        if number == 0:
            raise KeyboardInterrupt
        for _ in range(2000):
            pool.check()
            time.sleep(0.001)
        finished.append(number)

    with pytest.raises(KeyboardInterrupt), pool:
        list(getattr(pool, method)(work, range(100)))
    assert len(begun) <= 8
    assert not finished
