"""dlt, merging the same two tables. Run in a folder with qsyncd's config.toml."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["DLT_DATA_DIR"] = str(Path("dlt").absolute())

import dlt
import sqlalchemy
from transfers import TABLES, Row, pages

TYPES = {
    "BIGINT": {"data_type": "bigint"},
    "DATE": {"data_type": "date"},
    "DATETIME(3)": {"data_type": "timestamp", "precision": 3, "timezone": False},
    "DECIMAL(28,10)": {"data_type": "decimal", "precision": 28, "scale": 10},
    "TEXT": {"data_type": "text"},
    **{f"VARCHAR({length})": {"data_type": "text", "precision": length} for length in (8, 32, 255)},
}

config = tomllib.loads(Path("config.toml").read_text("utf-8"))
reports = config["connections"]["reports"]


@dlt.resource(selected=False)
def bills() -> Iterator[dict[str, list[Row]]]:
    yield from pages(config["connections"]["kingdee"], config["strategies"]["transfers"]["start"])


def merged(table: str) -> dlt.sources.DltResource:
    def rows(page: dict[str, list[Row]]) -> Iterator[list[Row]]:
        yield page[table]

    columns = {name: dict(TYPES[kind]) for name, (_, kind) in TABLES[table].items()}
    return dlt.transformer(
        rows, data_from=bills, name=table, columns=columns, primary_key="id", write_disposition="merge"
    )


engine = sqlalchemy.create_engine(
    sqlalchemy.URL.create("mysql+pymysql", *(reports[key] for key in ("user", "password", "host", "port", "database"))),
    connect_args={"password": reports["password"].encode()},
)
destination = dlt.destinations.sqlalchemy(engine, create_primary_keys=True)
pipeline = dlt.pipeline("transfers", destination=destination, dataset_name=reports["database"])
pipeline.run([merged(table) for table in TABLES])
