"""Kingdee's status object, and the errors that go in it."""

from collections.abc import Sequence
from enum import IntEnum

from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.wire import Json


class MsgCode(IntEnum):
    DEFAULT = 0
    LOGIN_LOST = 1
    NO_PERMISSION = 2
    EXCEPTION = 4
    NO_FORM_ID = 5
    DATABASE = 6
    BAD_PARAMETER = 8
    NO_SUCH_FIELD = 9
    NOT_FOUND = 10
    INVALID = 11
    NOT_ALLOWED = 12
    CALL_LIMIT = 14


class Invalid(Refusal):
    """One bill's validation errors, as pairs of field key and message."""

    def __init__(self, errors: Sequence[tuple[str | None, str]]) -> None:
        super().__init__(MsgCode.INVALID, errors[0][1])
        self.errors = errors


class Outcome:
    """What became of each bill of a call, by its position."""

    def __init__(self) -> None:
        self.successes: list[Json] = []
        self.errors: list[Json] = []
        self._code = 0

    def succeed(self, index: int, bill_id: int, number: str) -> None:
        self.successes.append({"Id": bill_id, "Number": number, "DIndex": index})

    def fail(self, index: int, refusal: Refusal) -> Outcome:
        errors = refusal.errors if isinstance(refusal, Invalid) else [(None, refusal.message)]
        self.errors += [{"FieldName": key, "Message": message, "DIndex": index} for key, message in errors]
        self._code = self._code or int(refusal.code)
        return self

    def result(self, *, old: bool, **more: object) -> Json:
        status: Json = {"ErrorCode": 500} if self.errors else {}
        status |= {
            "IsSuccess": not self.errors,
            "Errors": self.errors,
            "SuccessEntitys": self.successes,
            "SuccessMessages": [],
            "MsgCode": self._code,
        }
        if old:
            del status["MsgCode"]
            for item in self.errors + self.successes:
                del item["DIndex"]
        return {"Result": {"ResponseStatus": status, **more}}
