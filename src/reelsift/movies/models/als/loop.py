"""The alternating loop: solve every user with the items fixed, then every item, and again."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, Self

from reelsift.movies.data.csr import Block

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions


class Side(Protocol):
    """What a model holds of all the users, or of all the items."""

    def solver(self, other: Self) -> Callable[[Block], Any]:
        """The function that tasks run, each on one block of this side."""

    def solved(self, other: Self, parts: list[Any]) -> Self:
        """This side anew, from what the tasks returned."""


def alternate[S: Side](ratings: Interactions, users: S, items: S, sweeps: int) -> tuple[S, S]:
    for _ in range(sweeps):
        users = users.solved(items, ratings.over_users(users.solver(items)))
        items = items.solved(users, ratings.over_items(items.solver(users)))
    return users, items
