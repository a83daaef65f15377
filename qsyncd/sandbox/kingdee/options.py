"""The `data` argument of a call, whose flags and numbers may also arrive as text."""

from typing import Any

from qsyncd.sandbox.kingdee.behaviour import Behaviour
from qsyncd.sandbox.kingdee.replies import MsgCode
from qsyncd.sandbox.kingdee.schema import Kind, convert
from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.wire import Json


def bad_parameter(name: str) -> Refusal:
    return Refusal(MsgCode.BAD_PARAMETER, f"参数{name}不正确")  # invented text


class Options:
    def __init__(self, data: Json, behaviour: Behaviour) -> None:
        self._behaviour = behaviour
        self._fold = str.lower if behaviour.option_names_ignore_case else str
        self._data = {self._fold(name): value for name, value in data.items()}

    def get(self, name: str) -> Any:
        return self._data.get(self._fold(name))

    def flag(self, name: str, *, default: bool) -> bool:
        return bool(self._converted(name, "flag", default))

    def count(self, name: str) -> int:
        value = int(self._converted(name, "integer", 0))
        if value < 0:
            raise bad_parameter(name)
        return value

    def text(self, name: str) -> str:
        return str(self._converted(name, "text", ""))

    def texts(self, name: str) -> list[str]:
        value = self.get(name) or []
        if not isinstance(value, list):
            raise bad_parameter(name)
        return [str(item) for item in value]

    @property
    def passes_stock_warning(self) -> bool:
        return "STK_InvCheckResult" in self.text("InterationFlags").split(";") or (
            self._behaviour.ignore_flag_passes_stock_warning and self.flag("IgnoreInterationFlag", default=True)
        )

    def _converted(self, name: str, kind: Kind, default: object) -> Any:
        value = self.get(name)
        try:
            return default if value in (None, "") else convert(kind, value)
        except ValueError:
            raise bad_parameter(name) from None
