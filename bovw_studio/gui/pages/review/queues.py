"""The order in which open items come up. Skipping is no decision, and so is not saved."""

from collections.abc import Sequence

from bovw_studio.datasets.edits import Edits
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.review import Item, open_copies, open_suspects
from bovw_studio.study.study import Study

SUSPECTS, COPIES = "Suspect labels", "Copies"


class Queues:
    """Keeps the open suspects and copies, each in the order in which they come up."""

    def __init__(self) -> None:
        self._items: dict[str, list[Item]] = {SUSPECTS: [], COPIES: []}
        self._turns: dict[str, dict[int, int]] = {SUSPECTS: {}, COPIES: {}}
        """By row: positive for one that was skipped, and negative for one brought forward."""
        self._moves = 0
        self._edits: Edits | None = None

    def __getitem__(self, name: str) -> list[Item]:
        return self._items[name]

    def update(self, study: Study, audit: Audit, edits: Edits) -> str | None:
        """Items that an undo has opened again come first. Returns the one queue that gained any."""
        if edits is self._edits:
            return None
        found: dict[str, Sequence[Item]] = {
            SUSPECTS: open_suspects(study, audit, edits),
            COPIES: open_copies(study, audit, edits),
        }
        gained = []
        for name, items in found.items():
            known = {each.row for each in self._items[name]}
            returned = [each for each in items if each.row not in known]
            self._items[name] = list(items)
            if self._edits is None or not returned:
                returned = []
            else:
                gained.append(name)
            self._move(name, returned, -1)
        self._edits = edits
        return gained[0] if len(gained) == 1 else None

    def skip(self, name: str, items: Sequence[Item]) -> None:
        self._move(name, items, 1)

    def bring_forward(self, name: str, item: Item) -> None:
        self._move(name, [item], -1)

    def count_skipped(self, name: str) -> int:
        return sum(self._turns[name].get(each.row, 0) > 0 for each in self._items[name])

    def _move(self, name: str, items: Sequence[Item], direction: int) -> None:
        self._moves += 1
        turns = self._turns[name]
        turns |= dict.fromkeys((each.row for each in items), direction * self._moves)
        self._items[name].sort(key=lambda each: turns.get(each.row, 0))
