"""Save and BatchSave."""

from dataclasses import dataclass
from datetime import datetime

from qsyncd.sandbox.kingdee import stock
from qsyncd.sandbox.kingdee.books import Books, Record, Table, Values
from qsyncd.sandbox.kingdee.columns import cell_format, column
from qsyncd.sandbox.kingdee.lifecycle import check_unlocked, stamp
from qsyncd.sandbox.kingdee.options import Options, bad_parameter
from qsyncd.sandbox.kingdee.replay import Replay, folded
from qsyncd.sandbox.kingdee.replies import Invalid, MsgCode, Outcome
from qsyncd.sandbox.kingdee.rules import Rules
from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.throttle import exceeds
from qsyncd.sandbox.wire import Json


@dataclass(slots=True)
class Draft:
    """A bill that has passed validation and is not stored yet."""

    existing: Record | None
    header: Values
    lines: list[Values]


class Saver:
    def __init__(self, books: Books, table: Table, options: Options, at: datetime | None = None) -> None:
        if table.form.entry is None:
            raise Refusal(MsgCode.NOT_ALLOWED, "沙箱不支持通过接口保存基础资料")  # the sandbox's own limit
        self._books = books
        self._table = table
        self._options = options
        self._rules = Rules(books, table.form, table.form.entry)
        self._now = stamp(books, at)

    def save(self) -> Json:
        outcome, echoes = self._save_all([self._options.get("Model")])
        saved = outcome.successes[0] if outcome.successes else {"Id": "", "Number": ""}
        old = self._books.behaviour.old_replies
        return outcome.result(old=old, Id=saved["Id"], Number=saved["Number"], NeedReturnData=echoes)

    def batch_save(self) -> Json:
        models = self._options.get("Model")
        if not models or not isinstance(models, list) or exceeds(len(models), self._books.server.limits.batch_size):
            raise bad_parameter("Model")
        outcome, echoes = self._save_all(models)
        if 0 < (threads := self._options.count("BatchCount")) < len(models):
            for item in outcome.successes + outcome.errors:  # each thread counts its own share from 0
                item["DIndex"] %= -(-len(models) // threads)
        return outcome.result(old=self._books.behaviour.old_replies, NeedReturnData=echoes)

    def prepare(self, model: object) -> Draft:
        keys = folded(model, "Model")
        if str(keys.get("fbillno")) in self._books.behaviour.exception_on_numbers:
            raise Refusal(MsgCode.EXCEPTION, "未将对象引用设置到对象的实例。")  # invented, after .NET's wording
        existing = self._existing(str(keys.get("fid") or 0))
        typed = Replay(self._books, self._table.form, self._options, existing).run(keys)
        self._rules.complete(typed.header, typed.lines, self._now)
        if errors := typed.errors or list(self._rules.errors(typed.header, typed.lines)):
            raise Invalid(errors)
        return Draft(existing, typed.header, typed.lines)

    def store(self, draft: Draft) -> Record:
        """Write the bill, with no further question."""
        books, header = self._books, draft.header
        self._number(header)
        bill = draft.existing or Record(next(books.ids), {})
        if draft.existing:
            self._table.remove(bill)
        else:
            header |= {"id": bill.id, "status": "A", "cancel_status": "A", "created": self._now}
        header["modified"] = self._now
        for seq, line in enumerate(draft.lines, 1):
            line |= {"id": line.get("id") or next(books.ids), "seq": seq}
        bill.values, bill.lines = header, draft.lines
        self._table.add(bill)
        if self._moves_stock(draft):
            stock.book_stock(books, bill, stock.movements(self._table.form, header, draft.lines))
        return bill

    def _save_all(self, models: list[object]) -> tuple[Outcome, list[Json]]:
        outcome, drafts, echoes = Outcome(), [], []
        for index, model in enumerate(models):
            try:
                drafts.append((index, self.prepare(model)))
            except Refusal as refusal:
                if refusal.code == MsgCode.EXCEPTION and self._books.behaviour.exception_fails_batch:
                    raise
                outcome.fail(index, refusal)
        for index, draft in drafts:
            try:
                bill = self._commit(draft)
            except Refusal as refusal:
                outcome.fail(index, refusal)
            else:
                outcome.succeed(index, bill.id, bill.values["number"])
                echoes.append(self._echo(bill))
        return outcome, echoes

    def _existing(self, bill_id: str) -> Record | None:
        if bill_id == "0":
            return None
        if bill_id.isdecimal() and (bill := self._table.by_id.get(int(bill_id))):
            return bill
        raise Refusal(MsgCode.NOT_FOUND, f"内码为{bill_id}的单据不存在")  # invented text

    def _number(self, header: Values) -> None:
        header["number"] = header.get("number") or self._table.next_number()

    def _moves_stock(self, draft: Draft) -> bool:
        return self._books.behaviour.stock_moves_at == "save" or draft.header.get("status") == "C"

    def _commit(self, draft: Draft) -> Record:
        books, behaviour, form, header = self._books, self._books.behaviour, self._table.form, draft.header
        if draft.existing:
            check_unlocked(form, draft.existing)
        if behaviour.numbering_rule_overrides:
            header["number"] = draft.existing and draft.existing.values["number"]
        self._number(header)
        is_repeat = any(other is not draft.existing for other in self._table.numbered(header["number"]))
        if is_repeat and behaviour.repeated_number == "refuse":
            message = f"违反字段唯一性要求：编码唯一。[{header['number']}]在当前系统中已经被使用。"
            raise Invalid([("FBillNo", message)])
        if behaviour.closed_period_stops == "save":
            stock.check_period(books, header)
        if self._moves_stock(draft):
            wanted = stock.movements(form, header, draft.lines)
            bill = draft.existing or Record(0, {})
            stock.check_stock(books, bill, wanted, warning_passes=self._options.passes_stock_warning)
        if behaviour.drop_line_in_next_saves > 0 and draft.lines:
            behaviour.drop_line_in_next_saves -= 1
            draft.lines.pop()
        return self.store(draft)

    def _echo(self, bill: Record) -> Json:
        """NeedReturnFields: `<entry key>.<key>` names a line's field, and unknown keys are passed over."""
        echo: Json = {}
        for asked in self._options.texts("NeedReturnFields"):
            entry_key, _, key = asked.rpartition(".")
            is_line_id = key.lower() == "fentryid"
            try:
                found = column(self._books, self._table.form, f"{entry_key}_{key}" if is_line_id else key)
            except Refusal:
                continue
            show = cell_format(found.kind, self._books.behaviour)
            if not entry_key:
                echo[key] = show(found.read(bill.values, {}))
                continue
            rows = echo.setdefault(entry_key, [{} for _ in bill.lines])
            for row, line in zip(rows, bill.lines, strict=True):
                row[key] = show(found.read(bill.values, line))
        return echo
