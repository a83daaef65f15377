"""What a vendor's package provides, and what it is given."""

import ssl
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any, Protocol

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.gate import Gate
from qsyncd.connectors.settings import ConnectionSettings
from qsyncd.connectors.targets import Movement
from qsyncd.errors import ConfigError


class Memory(Protocol):
    """Small values that outlast a restart, such as tokens."""

    async def recall(self, key: str) -> Any: ...

    async def remember(self, key: str, value: Json) -> None: ...


class Connection[S: ConnectionSettings](ABC):
    """A live connection. Building one calls nothing."""

    def __init__(self, settings: S, gate: Gate, zone: tzinfo, memory: Memory) -> None:
        self.settings = settings
        self.gate = gate
        self.zone = zone
        self.memory = memory

    def wall_clock(self, moment: float) -> str:
        """A time as the vendors write it, in their zone and never the host's."""
        return datetime.fromtimestamp(moment, self.zone).strftime("%Y-%m-%d %H:%M:%S")

    def tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.settings.ca_file)
        except OSError as error:
            raise ConfigError(f"connections.{self.gate.name}.ca_file: cannot be used: {error}") from None

    @property
    def clock_error(self) -> float | None:
        """How many seconds this machine's clock is ahead of the vendor's, once the vendor has said."""
        return None

    @property
    def expires_at(self) -> float | None:
        """When its credentials stop working unless a person acts, in Unix time."""
        return None

    async def aliases(self, table: str, codes: Sequence[str]) -> dict[str, str]:
        """For this system's codes in a mapping table, the other name that it has for each, such as a barcode."""
        return {}

    async def on_hand(self, items: Sequence[str], warehouses: Sequence[str]) -> list[Movement] | None:
        """The stock of these items in these warehouses. None if the system cannot be asked."""
        return None

    def counts_stock_of(self, warehouse: str) -> bool:
        return True

    async def inspect_codes(self, tables: dict[str, list[dict[str, str]]], org: str | None) -> list[Finding]:
        """Compare the mapping tables' rows with this system's master data."""
        return []

    @abstractmethod
    async def greet(self) -> None:
        """Make one call that needs the credentials and changes nothing."""

    @abstractmethod
    async def close(self) -> None: ...
