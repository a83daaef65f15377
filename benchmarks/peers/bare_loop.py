"""Read and insert, with no outbox, no history and no checks. Run in a folder with qsyncd's config.toml."""

import asyncio
import tomllib
from pathlib import Path

import asyncmy
from transfers import TABLES, pages

config = tomllib.loads(Path("config.toml").read_text("utf-8"))


async def main() -> None:
    reports = config["connections"]["reports"]
    where = {key: reports[key] for key in ("host", "port", "user", "database")}
    async with await asyncmy.connect(**where, password=reports["password"].encode()) as link, link.cursor() as cursor:
        for table, columns in TABLES.items():
            declared = ", ".join(f"{name} {kind}" for name, (_, kind) in columns.items())
            await cursor.execute(f"CREATE TABLE {table} ({declared}, PRIMARY KEY (id))")
        for page in pages(config["connections"]["kingdee"], config["strategies"]["transfers"]["start"]):
            for table, rows in page.items():
                insert = f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(TABLES[table]))})"
                await cursor.executemany(insert, [tuple(row.values()) for row in rows])
            await link.commit()


asyncio.run(main())
