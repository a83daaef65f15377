"""A throwaway MariaDB on a free loopback port."""

import getpass
import itertools
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import asyncmy
from asyncmy.cursors import DictCursor

from tests.support.programs import program

PASSWORD = "maria-密码-7391"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class MariaDb:
    def __init__(self, *options):
        self._own_options = options

    def __enter__(self):
        install = program("mariadb-install-db", "mariadb-server")
        self._folder = tempfile.TemporaryDirectory(prefix="mariadb-")
        self._home = Path(self._folder.name)
        self._names = itertools.count()
        self.port = free_port()
        self._options = ["--no-defaults", f"--datadir={self._home}/data", f"--user={getpass.getuser()}"]
        self._options += ["--innodb-log-file-size=8M", *self._own_options]
        subprocess.run([install, *self._options, "--skip-test-db"], check=True, capture_output=True)
        (self._home / "init.sql").write_text(
            f"CREATE USER IF NOT EXISTS qsyncd@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO qsyncd@'127.0.0.1';\n"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        log = self._home / "error.log"
        log.write_text("")
        where = [f"--socket={self._home}/socket", f"--port={self.port}", "--bind-address=127.0.0.1"]
        files = [f"--init-file={self._home}/init.sql", f"--log-error={log}", "--skip-name-resolve"]
        command = [program("mariadbd", "mariadb-server"), *self._options, *where, *files]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + 60
        while "ready for connections" not in log.read_text():
            assert self._process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def kill(self):
        self._process.kill()
        self._process.wait()

    async def new_database(self):
        """The connection table for an empty database."""
        name = f"reports{next(self._names)}"
        table = {"kind": "mysql", "host": "127.0.0.1", "port": self.port, "user": "qsyncd", "password": PASSWORD}
        await query(table, f"CREATE DATABASE {name}")
        return table | {"database": name}


async def connect(table):
    keys = ("host", "port", "user", "database")
    where = {key: table[key] for key in keys if key in table}
    return await asyncmy.connect(**where, password=PASSWORD.encode(), autocommit=True)


async def query(table, sql):
    async with await connect(table) as link, link.cursor(DictCursor) as cursor:
        await cursor.execute(sql)
        return list(await cursor.fetchall())
