"""Who may sign in to the console."""

import asyncio
import os
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from qsyncd.codec import Json
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.operations.status import timestamp
from qsyncd.service import Service
from qsyncd.store.users import User, Users
from qsyncd.validation import suggest

NAME = re.compile(r"\w[\w.@·-]{0,63}")
SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 256
# One at a time, so that a flood of sign-ins takes neither the memory nor the threads that delivery needs.
_hasher = ThreadPoolExecutor(1)


async def add(service: Service, name: str, password: str, actor: str) -> Json:
    """For a user who is there already, it replaces the password."""
    name, users = normal(name), Users(service.store.database)
    if not NAME.fullmatch(name):
        raise QsyncError("a user's name has up to 64 letters, digits and . _ - @, and starts with a letter or digit")
    if name.lower() in ("qsyncd", "source"):
        raise QsyncError(f'"{name}" has another meaning in the history of a document; choose another name')
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise QsyncError(phrase(t"a password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters"))
    known = await users.named(name)
    await users.put(name, await asyncio.get_running_loop().run_in_executor(_hasher, _hash, password))
    return {"name": known.name if known else name, "new": not known}


async def remove(service: Service, name: str, actor: str) -> Json:
    users = Users(service.store.database)
    if not await users.remove(normal(name)):
        raise QsyncError(f'there is no user "{name}"; {suggest(name, [user.name for user in await users.all()])}')
    return {"name": name}


async def listing(service: Service) -> Json:
    zone = service.config.zone
    return {
        "users": [
            {"name": user.name, "added": timestamp(user.added_at, zone), "last_sign_in": timestamp(user.seen_at, zone)}
            for user in await Users(service.store.database).all()
        ]
    }


async def verify(service: Service, name: str, password: str) -> User | None:
    user = await Users(service.store.database).named(normal(name))
    right = await asyncio.get_running_loop().run_in_executor(_hasher, _matches, password, user)
    return user if right else None


def normal(name: str) -> str:
    """A Chinese input method may type full-width letters."""
    return unicodedata.normalize("NFKC", name).strip()


def _bytes(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _hash(password: str) -> str:
    argon = Argon2id(salt=os.urandom(16), length=32, iterations=2, lanes=1, memory_cost=19 * 1024)
    return argon.derive_phc_encoded(_bytes(password))


def _matches(password: str, user: User | None) -> bool:
    if not user:
        # As slow as a real check, so that the time does not tell which names exist.
        _hash(password)
        return False
    try:
        Argon2id.verify_phc_encoded(_bytes(password), user.password)
    except InvalidKey:
        return False
    return True
