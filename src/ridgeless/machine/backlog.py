"""The loop that hands work out ahead of time and takes its results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result", covariant=True)

# A function and its own arguments. It runs as `function(shared, device, *arguments)`.
Task = tuple[Callable[..., Any], *tuple[object, ...]]
# From tasks to their results, in the same order.
TaskMap = Callable[[Iterable[Task]], Iterator[Any]]


class Pending(Protocol[Result]):
    """Work that has been handed out, such as a future."""

    def result(self) -> Result: ...


def in_order(
    submit: Callable[[Item], Pending[Result]], items: Iterable[Item], backlog: Callable[[], int]
) -> Iterator[Result]:
    """The items' results in order, with at most `backlog()` of them handed out and not yet taken.

    The bound limits both the memory held and the work to cancel. It is asked for again at each
    step, since a cluster can grow.
    """
    waiting = iter(items)
    running: deque[Pending[Result]] = deque()
    while True:
        room = max(backlog() - len(running), 0)
        running.extend(map(submit, islice(waiting, room)))
        if not running:
            return
        yield running.popleft().result()
