"""A strategy that fills a mapping table from master data, where codes are equal."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from decimal import Decimal

import structlog

from qsyncd import clock
from qsyncd.codec import Json, plain
from qsyncd.connectors.sources import MasterList
from qsyncd.documents import Gap
from qsyncd.engine.lookups import Lookups
from qsyncd.engine.recipe import Fill
from qsyncd.engine.runner import Prerequisite, Runner
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.timetable import Timetable
from qsyncd.errors import Blocked, StateError
from qsyncd.store import Store
from qsyncd.store.mappings import Cells, Changes, Filling

log = structlog.get_logger()

MOST_REPEATS = 200
"""How many codes the shop is asked about again in one run, in case it has been corrected."""

type Aliases = Callable[[str, Sequence[str]], Awaitable[dict[str, str]]]
type Key = tuple[str, ...]


class Matching(Runner):
    def __init__(self, strategy: Strategy, master: MasterList, aliases: Aliases | None, store: Store) -> None:
        super().__init__(strategy, store)
        assert isinstance(strategy.write, Fill)
        self._fill = strategy.write
        # Not the strategy's name, so that its rows stay its own when it is renamed.
        self._origin = " for ".join(filter(None, (f"master data of {strategy.source}", strategy.target)))
        self._master = master
        self._aliases = aliases
        self._tried: set[Gap] = set()

    def wake(self) -> None:
        """It has no queue to look at."""

    async def _work(self) -> None:
        await self._stop.wait()

    async def _sync(self, after: Prerequisite, *, again: bool) -> None:
        await after()
        if not again or await self._has_new_gaps():
            await self._poll_now()

    def _start(self, timetable: Timetable, jobs: ExitStack) -> None:
        self._spawn(self._watch_gaps())

    async def _watch_gaps(self) -> None:
        """A code that is first seen on a document is matched then, and not only at the next poll."""
        holds = None
        while True:
            await asyncio.sleep(max(self.strategy.retry.first_delay, 0.5))
            with suppress(StateError):
                if holds != (holds := self._store.outbox.holds) and await self._has_new_gaps():
                    self._poll_bell.set()

    async def _has_new_gaps(self) -> bool:
        return not self._tried >= set(await self._held_up_by())

    async def _held_up_by(self) -> list[Gap]:
        return self.own_gaps(gap for gap, _ in await self._store.desk.gaps())

    def own_gaps(self, gaps: Iterable[Gap]) -> list[Gap]:
        systems = None, self.strategy.target
        return [gap for gap in gaps if gap.table == self._fill.table and dict(gap.where).get("system") in systems]

    async def _poll(self) -> None:
        began, started = time.time(), clock.steady()
        changes = await self.match(dry_run=False)
        await self._store.strategies.note_poll(self.strategy.name, began, read_everything=True)
        await self._store.strategies.note_completion(self.strategy.name)
        counts = {"added": changes.added, "changed": changes.changed, "removed": changes.removed}
        log.info("matched", table=self._fill.table, **counts, seconds=round(clock.steady() - started, 2))

    async def match(self, *, dry_run: bool) -> Changes:
        gaps = await self._held_up_by()
        filling = Filling(
            self._fill.table, self._origin, await self.rows(gaps), self.strategy.target, self._fill.completes
        )
        changes = await self._store.mappings.fill(filling, dry_run=dry_run)
        self._tried = set(gaps)
        return changes

    async def rows(self, gaps: Sequence[Gap]) -> list[Cells]:
        """All the rows that it has for the table, with those for the gaps that only the shop can explain."""
        fill, mappings, system = self._fill, self._store.mappings, self.strategy.target or ""
        if not (key_columns := mappings.tables().get(fill.table)):
            raise Blocked(f'there is no mapping table "{fill.table}"; import a first row of it')
        candidates, before = await self._candidates(key_columns), await mappings.filled(fill.table, self._origin)
        if before and not candidates:
            raise Blocked("the master data has gone blank, so the rows are kept; check the user's data permission")
        rows = dict(candidates) if fill.direct else {}
        if self._aliases and fill.ask_target:
            known = {row["code"]: row["matched"] for row in before if "matched" in row}
            unknown = {
                code: gap for gap in gaps if (code := dict(gap.where).get("code")) and (system, code) not in rows
            }
            asked = [*known, *(code for code, gap in unknown.items() if gap in self._tried)]
            questions = [code for code, gap in unknown.items() if gap not in self._tried]
            questions += random.sample(asked, min(len(asked), MOST_REPEATS))
            for code, alias in (known | await self._aliases(fill.table, questions)).items():
                if match := candidates.get((system, alias)):
                    rows.setdefault((system, code), match | {"code": code, "matched": alias})
        return list(rows.values())

    async def _candidates(self, key_columns: list[str]) -> dict[Key, Cells]:
        """The rows that the master data gives. A key that it gives two meanings is left for a person."""
        transform = self.strategy.transform
        best: dict[Key, tuple[int, Cells]] = {}
        async for records in self._master.records():
            for record in records:
                for line in transform.draft(record, Lookups(self._store.mappings.find)).lines:
                    row = _cells(line.fields)
                    if not all(key := tuple(row.get(column, "") for column in key_columns)):
                        continue
                    # A recipe's earlier line wins, as a material's code does over another's barcode.
                    position, earlier = best.setdefault(key, (line.position, row))
                    if line.position < position:
                        best[key] = line.position, row
                    elif line.position == position:
                        best[key] = position, dict(earlier.items() & row.items())
        return {key: dict(sorted(row.items())) for key, (_, row) in best.items() if self._fill.value in row}


def _cells(fields: Json) -> Cells:
    return {name: plain(value) if isinstance(value, Decimal) else str(value).strip() for name, value in fields.items()}
