"""Kingdee's status object, and what its messages mean for a document."""

from dataclasses import dataclass
from typing import Any

from qsyncd.codec import Json
from qsyncd.connectors.targets import Refusal, Remedy
from qsyncd.language import phrase

LOGIN_LOST, NO_PERMISSION, EXCEPTION, DATABASE_FAILURE, LICENCE = 1, 2, 4, 6, 7
LOCKED, CALL_LIMIT, ADMINISTRATOR = 13, 14, 15

# Several errors share a code, or have none, and differ only in their Chinese text.
MEANINGS = (
    (
        ("冲突，请稍候", "冲突,请稍候"),
        Remedy.RETRY,
        "locked",
        phrase("Someone has the bill open in Kingdee. Ask them to close it."),
    ),
    (
        ("已关账",),
        Remedy.PERSON,
        "closed_period",
        phrase(
            "The bill's date is in a closed period. Reopen the period in Kingdee and retry, or redate it, or skip it."
        ),
    ),
    (
        ("更新库存", "可发量不足"),
        Remedy.WAIT,
        "stock",
        phrase("Kingdee has too little stock for it. It goes by itself when the stock is there."),
    ),
    (
        ("工作流",),
        Remedy.PERSON,
        "workflow",
        phrase('This form has an approval workflow. Set the option final_status = "submitted", and retry.'),
    ),
    (
        ("不存在",),
        Remedy.PERSON,
        "unknown_code",
        phrase("Kingdee does not know a code on it. Mend the mapping or the master data, and retry."),
    ),
    (
        ("必填", "必录", "不能为空"),
        Remedy.PERSON,
        "required_field",
        phrase("Kingdee requires a field that is empty. Fill it in the mapping or the strategy, and retry."),
    ),
)


@dataclass(slots=True)
class Status:
    succeeded: bool
    code: int
    errors: list[Json]
    successes: list[Json]

    @classmethod
    def of(cls, reply: Any) -> Status | None:
        """The status in a reply. A failed query hides it in the first cell of what looks like a row."""
        match reply:
            case [[dict() as inner, *_], *_] | [dict() as inner, *_]:
                return cls.of(inner)
            case {"Result": {"ResponseStatus": dict() as status}}:
                return cls(
                    str(status.get("IsSuccess")).lower() == "true",
                    int(status.get("MsgCode") or 0),
                    status.get("Errors") or [],
                    status.get("SuccessEntitys") or [],
                )
        return None

    @property
    def message(self) -> str:
        return "; ".join(str(error.get("Message")) for error in self.errors)

    @property
    def crashed(self) -> bool:
        explained = any(phrase in self.message for phrases, *_ in MEANINGS for phrase in phrases)
        return self.code in (EXCEPTION, DATABASE_FAILURE) and not explained and not self.succeeded

    @property
    def login_lost(self) -> bool:
        return self.code == LOGIN_LOST or "会话信息已丢失" in self.message


def refusal(message: str, code: int) -> Refusal:
    if code == NO_PERMISSION:
        advice = phrase("The Kingdee user lacks a permission for it. It goes by itself once that is granted.")
        return Refusal(Remedy.WAIT, "permission", advice, message)
    for phrases, remedy, name, advice in MEANINGS:
        if any(phrase in message for phrase in phrases):
            return Refusal(remedy, name, advice, message)
    if code == LOCKED:
        return Refusal(Remedy.RETRY, "locked", phrase("Kingdee has the bill locked."), message)
    return Refusal(Remedy.PERSON, "refused", phrase("Kingdee refused it. Mend the cause, and retry."), message)
