"""Who may sign in to the console, and who has."""

from dataclasses import dataclass

from qsyncd import clock
from qsyncd.store.database import Database


@dataclass(frozen=True)
class User:
    name: str
    password: str
    """Hashed."""
    added_at: float
    seen_at: float | None


class Users:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> list[User]:
        return [User(*row) for row in await self._database.read("SELECT * FROM users ORDER BY name")]

    async def named(self, name: str) -> User | None:
        rows = await self._database.read("SELECT * FROM users WHERE name = ?", [name])
        return User(*rows[0]) if rows else None

    async def put(self, name: str, password: str) -> None:
        """Whoever was signed in with an earlier password is signed out."""
        async with self._database.transaction() as session:
            await session.all(
                "INSERT INTO users VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO UPDATE SET password = ?2",
                [name, password, clock.steady()],
            )
            await session.all("DELETE FROM sessions WHERE user = ?", [name])

    async def remove(self, name: str) -> bool:
        async with self._database.transaction() as session:
            return bool(await session.one("DELETE FROM users WHERE name = ? RETURNING name", [name]))

    async def open_session(self, digest: str, user: User, stale_before: float) -> bool:
        """False if the user was removed, or given another password, while theirs was being checked."""
        now = clock.steady()
        async with self._database.transaction() as session:
            await session.all("DELETE FROM sessions WHERE used_at < ?", [stale_before])
            same = "UPDATE users SET seen_at = ? WHERE name = ? AND password = ? RETURNING name"
            if not await session.one(same, [now, user.name, user.password]):
                return False
            await session.all("INSERT INTO sessions VALUES (?, ?, ?)", [digest, user.name, now])
        return True

    async def session(self, digest: str) -> tuple[str, float] | None:
        """Its user, and when it was last used."""
        rows = await self._database.read("SELECT user, used_at FROM sessions WHERE digest = ?", [digest])
        return (rows[0][0], rows[0][1]) if rows else None

    async def extend_session(self, digest: str) -> None:
        async with self._database.transaction() as session:
            await session.all("UPDATE sessions SET used_at = ? WHERE digest = ?", [clock.steady(), digest])

    async def close_session(self, digest: str) -> None:
        async with self._database.transaction() as session:
            await session.all("DELETE FROM sessions WHERE digest = ?", [digest])
