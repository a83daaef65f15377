"""Submit, Audit, UnAudit, CancelAssign and Delete."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from qsyncd.sandbox.kingdee import stock
from qsyncd.sandbox.kingdee.books import Books, Place, Record, Table
from qsyncd.sandbox.kingdee.options import Options, bad_parameter
from qsyncd.sandbox.kingdee.replies import MsgCode, Outcome
from qsyncd.sandbox.kingdee.schema import Form
from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.wire import Json

OPERATIONS = ("Submit", "Audit", "UnAudit", "CancelAssign", "Delete")


def stamp(books: Books, at: datetime | None) -> datetime:
    """The database keeps milliseconds."""
    moment = books.server.moment(at)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def check_unlocked(form: Form, bill: Record) -> None:
    if bill.locked_by:
        action = f"[{form.label}-{bill.values['number']}-修改]"
        message = f"“{bill.locked_by}”使用业务单据：“{form.label}”业务操作-“{action}”冲突，请稍候再使用。"
        raise Refusal(MsgCode.DEFAULT, message)


class Lifecycle:
    """With `options` it answers an API call. Without, it is a person, whom only a bill's status stops."""

    def __init__(self, books: Books, table: Table, options: Options | None, at: datetime | None = None) -> None:
        self._books = books
        self._behaviour = books.behaviour
        self._table = table
        self._options = options
        self._now = stamp(books, at)

    def submit(self, bill: Record) -> None:
        self._require(bill, "ZAD", "只有暂存、创建和重新审核的数据才允许提交！")
        if self._options and self._behaviour.workflow == "approves_at_submit":
            self._approve(bill)
        else:
            bill.values["status"] = "B"
        if self._behaviour.submit_moves_modify_date:
            bill.values["modified"] = self._now

    def audit(self, bill: Record) -> None:
        self._require(bill, "ZABD", "单据已经审核！")
        self._require(bill, "B", "只有审核中的数据才允许审核！")  # invented text
        options = self._options
        in_workflow = self._behaviour.workflow == "refuses_audit"
        if options and in_workflow and options.flag("IsVerifyProcInst", default=True):
            raise Refusal(MsgCode.INVALID, "已关联工作流实例，不支持 WebAPI 传统审批")
        self._approve(bill)

    def unaudit(self, bill: Record) -> None:
        self._require(bill, "C", "只有已审核的数据才允许反审核！")  # invented text
        self._move_stock(bill, bill.booked if self._behaviour.stock_moves_at == "save" else {})
        bill.values["status"] = "D"
        if self._behaviour.unaudit_empties_approve_date:
            bill.values["approved"] = None

    def cancel_assign(self, bill: Record) -> None:
        self._require(bill, "B", "只有审核中的数据才允许撤销！")  # invented text
        bill.values["status"] = "D" if self._behaviour.cancel_assign == "D" else "A"

    def delete(self, bill: Record) -> None:
        self._require(bill, "ZAD", "单据状态为暂存、创建或重新审核的数据才允许删除")
        if bill.booked:
            self._move_stock(bill, {})
        self._table.remove(bill)

    def void(self, bill: Record) -> None:
        self._require(bill, "AD", "只有创建和重新审核的数据才允许作废！")  # invented text
        self._move_stock(bill, {})
        bill.values |= {"cancel_status": "B", "cancelled": self._now}

    def _approve(self, bill: Record) -> None:
        self._move_stock(bill, stock.movements(self._table.form, bill.values, bill.lines))
        bill.values |= {"status": "C", "approved": self._now}

    def _move_stock(self, bill: Record, wanted: dict[Place, Decimal]) -> None:
        if self._options:
            stock.check_period(self._books, bill.values)
            stock.check_stock(self._books, bill, wanted, warning_passes=self._options.passes_stock_warning)
        stock.book_stock(self._books, bill, wanted)

    def _require(self, bill: Record, statuses: str, complaint: str) -> None:
        if self._options:
            check_unlocked(self._table.form, bill)
        subject = f"单据编号为“{bill.values['number']}”的{self._table.form.label}"
        if bill.values["cancel_status"] == "B":
            raise Refusal(MsgCode.INVALID, f"{subject}，单据已经作废！")  # invented text
        if bill.values["status"] not in statuses:
            raise Refusal(MsgCode.INVALID, f"{subject}，{complaint}")


def operate(books: Books, table: Table, operation: str, options: Options) -> Json:
    behaviour = books.behaviour
    if table.form.entry is None or (operation == "CancelAssign" and behaviour.cancel_assign == "absent"):
        raise Refusal(MsgCode.NOT_ALLOWED, f"{table.form.label}不存在操作{operation}")  # invented text
    steps = Lifecycle(books, table, options)
    actions = (steps.submit, steps.audit, steps.unaudit, steps.cancel_assign, steps.delete)
    act = actions[OPERATIONS.index(operation)]
    outcome, done = Outcome(), []
    for index, (name, bill) in enumerate(_selected(table, options)):
        try:
            if bill is None or bill.id not in table.by_id:
                raise Refusal(MsgCode.NOT_FOUND, f"单据“{name}”不存在或已被删除")  # invented text
            before = (bill, dict(bill.values), bill.booked)
            act(bill)
        except Refusal as refusal:
            outcome.fail(index, refusal)
        else:
            outcome.succeed(index, bill.id, bill.values["number"])
            done.append(before)
    if operation == "Audit" and outcome.errors and behaviour.audit_rolls_back_batch:
        outcome.successes.clear()
        for bill, values, booked in done:
            bill.values = values
            stock.book_stock(books, bill, booked)
    return outcome.result(old=behaviour.old_replies)


def _selected(table: Table, options: Options) -> list[tuple[str, Record | None]]:
    if ids := options.text("Ids"):
        names = [name.strip() for name in ids.split(",")]
        if not all(name.isdecimal() for name in names):
            raise bad_parameter("Ids")
        return [(name, table.by_id.get(int(name))) for name in names]
    if numbers := options.texts("Numbers"):
        unknown: Sequence[Record | None] = [None]
        return [(number, bill) for number in numbers for bill in table.numbered(number) or unknown]
    raise bad_parameter("Ids")
