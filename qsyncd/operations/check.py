"""Trying the config against the live systems, without writing to them."""

import asyncio
import re
import time
from collections.abc import Awaitable, Iterator

from qsyncd import wiring
from qsyncd.codec import Json
from qsyncd.config.loader import Config, load_config
from qsyncd.connectors.findings import Finding
from qsyncd.engine.schedule import Schedule
from qsyncd.engine.strategy import Strategy
from qsyncd.errors import Blocked, QsyncError, Unavailable
from qsyncd.service import Service
from qsyncd.store.mappings import Cells
from qsyncd.wiring import Link, Links

NOTABLE_SKEW = 30
# The strictest vendor refuses calls at five minutes.
DANGEROUS_SKEW = 240


async def check(service: Service, names: list[str]) -> Json:
    # The file as it is now, so that a change can be checked before the daemon is told to load it.
    config = await asyncio.to_thread(load_config, service.config.path)
    strategies = [config.strategies[name] for name in config.choose(names)]
    used = list(dict.fromkeys(name for one in strategies for name in one.connections)) if names else config.connections
    sections: dict[str, list[Finding]] = {}
    async with service.trial(config) as links:
        greetings = dict(zip(used, await asyncio.gather(*(_connection(links[name]) for name in used)), strict=True))
        sections |= {f"connection {name}": findings for name, findings in greetings.items()}
        working = {name: links[name] for name, found in greetings.items() if not found[0].is_problem}
        for strategy in strategies:
            sections[f"strategy {strategy.name}"] = await _strategy(service, config, strategy, working)
        for system, (link, org) in _mapped_systems(strategies, working):
            found = await _attempt(link.inspect_codes(await _rows_of(service, system), org))
            sections[f"mappings of {system}"] = list(dict.fromkeys(sections.get(f"mappings of {system}", []) + found))
    findings = [
        {"about": about, "level": one.level, "text": one.text} for about, some in sections.items() for one in some
    ]
    return {"findings": findings, "problems": sum(one.is_problem for some in sections.values() for one in some)}


async def _attempt(inspection: Awaitable[list[Finding]]) -> list[Finding]:
    try:
        return await inspection
    except Blocked as error:
        return [Finding.problem(f"{error}. Grant the permission or correct the strategy, as the message says.")]
    except QsyncError as error:
        return [Finding.problem(f"{error}.")]


async def _connection(link: Link) -> list[Finding]:
    try:
        await link.greet()
        findings = [Finding.fine(f"{link.settings.account} answers.")]
    except (Unavailable, Blocked) as error:
        findings = [Finding.problem(f"{error}.")]
    if (skew := link.clock_error) is not None:
        text = f"This machine's clock is {abs(round(skew))} s {'ahead of' if skew > 0 else 'behind'} the server's."
        level = Finding.problem if abs(skew) > DANGEROUS_SKEW else Finding.note
        findings.append(level(f"{text} Set both by NTP.") if abs(skew) > NOTABLE_SKEW else Finding.fine(text))
    return findings


async def _strategy(service: Service, config: Config, strategy: Strategy, working: Links) -> list[Finding]:
    findings = [*_schedule("poll", strategy.poll, config), *_schedule("drain", strategy.drain, config)]
    for name, option in strategy.recipe.options.items():
        if option.type == "boolean" and strategy.options[name] is None:
            findings.append(Finding.note(f"The option {name} is not set. {option.about}"))
    for reader in config.strategies.values() if strategy.profile.binding.form and not strategy.mark else ():
        if strategy.writes_into(reader) and reader.posts:
            findings.append(
                Finding.note(
                    f"{reader.name} knows this strategy's bills only by the ledger, and would post them back if the "
                    'state were lost. If you can, start `number` with a prefix that ends in a dash, such as "JST-".'
                )
            )
    try:
        await service.store.strategies.check(strategy.profile)
    except QsyncError as error:
        findings.append(Finding.problem(str(error)))
    if strategy.source in working:
        findings += await _attempt(wiring.source_of(strategy, working).inspect())
    if strategy.target in working and not strategy.fills:
        recipe = strategy.recipe
        findings += await _attempt(wiring.target_of(strategy, working).inspect(recipe.header, recipe.line))
    elif strategy.target and strategy.target in working and strategy.transform.write.get("ask_target"):
        findings += await _attempt(_aliases(working[strategy.target], strategy.transform.write["table"]))
    return findings


async def _aliases(link: Link, table: str) -> list[Finding]:
    await link.aliases(table, ["1"])
    return []


def _schedule(name: str, schedule: Schedule | None, config: Config) -> Iterator[Finding]:
    if schedule is None:
        return
    firings = [schedule.after(time.time(), config.zone)]
    for _ in range(2):
        firings.append(schedule.after(firings[-1].timestamp(), config.zone))
    yield Finding.fine(f"The next {name}s are at {', '.join(f'{moment:%m-%d %H:%M}' for moment in firings)}.")
    for crontab in schedule.crontabs:
        fields = crontab.split()[-5:]
        for field, unit, cycle, whole in ((fields[0], "minute", 60, "hour"), (fields[1], "hour", 24, "day")):
            stepped = re.fullmatch(rf"(?:\*|(\d+)-{cycle - 1})/(\d+)", field)
            if stepped and cycle % (step := int(stepped[2])):
                times = ", ".join(map(str, range(int(stepped[1] or 0), cycle, step)))
                yield Finding.note(
                    f'In {name}, "{field}" is not "every {step} {unit}s": it fires at {unit}s {times}, and starts '
                    f"again each {whole}. For even gaps, choose a step that divides {cycle}."
                )


def _mapped_systems(strategies: list[Strategy], working: Links) -> list[tuple[str, tuple[Link, str | None]]]:
    """Each system, with each connection that its codes are mapped to and the organization that is fixed, if any."""
    pairs = [
        (system, (working[other], one.options.get("org")))
        for one in strategies
        if one.posts and one.target
        for system, other in ((one.source, one.target), (one.target, one.source))
        if other in working
    ]
    return list(dict.fromkeys(pairs))


async def _rows_of(service: Service, system: str) -> dict[str, list[Cells]]:
    """Those that people have set. Of a strategy's, only the cells that come from its options need checking."""
    mappings = service.store.mappings

    def ours(rows: list[Cells]) -> list[Cells]:
        return [row for row in rows if row.get("system", system) == system]

    tables = {table: ours(await mappings.rows(table, by_people=True)) for table in mappings.tables()}
    filled = [row for row in ours(await mappings.rows("warehouses")) if row not in tables["warehouses"]]
    typed = {tuple((name, row[name]) for name in ("org", "department", "cost_item") if name in row) for row in filled}
    tables["warehouses"] += [
        {"system": system, "code": "(filled by a strategy)", **dict(cells)} for cells in sorted(typed)
    ]
    return tables
