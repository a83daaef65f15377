"""FilterString, parsed once into a predicate and into hints for the indexes."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from qsyncd.sandbox.kingdee.books import Books, Table, Values
from qsyncd.sandbox.kingdee.columns import Column, column
from qsyncd.sandbox.kingdee.options import bad_parameter
from qsyncd.sandbox.kingdee.replies import MsgCode
from qsyncd.sandbox.kingdee.schema import convert
from qsyncd.sandbox.server import Refusal

type Test = Callable[[Values, Values], bool]

_TOKEN = re.compile(r"N?'(?:[^']|'')*'|-?\d+(?:\.\d+)?|[A-Za-z_][\w.]*|<>|!=|<=|>=|\S")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True, slots=True)
class Filter:
    test: Test
    on_line: bool = False
    only_ids: set[int] | None = None  # no other record can match
    lowest_id: int = 0  # nor can one below this


def compile_filter(books: Books, table: Table, source: object) -> Filter:
    text = _as_text(source) if isinstance(source, list) else source or ""
    if not isinstance(text, str):
        raise bad_parameter("FilterString")
    return _Parser(books, table, text).parse() if text.strip() else Filter(lambda header, line: True)


def syntax_error(near: str) -> Refusal:
    return Refusal(MsgCode.DATABASE, f"“{near}”附近有语法错误。")  # invented, after SQL Server's wording


def _as_text(rows: list[Any]) -> str:
    """The list form, of whose comparison codes only 67, text equality, is known."""
    words: list[str] = []
    for row in rows:
        if not isinstance(row, dict) or str(row.get("Compare")) != "67":
            raise bad_parameter("FilterString")
        value = str(row.get("Value", "")).replace("'", "''")
        words.append(f"{row.get('Left', '')}{row.get('FieldName')}='{value}'{row.get('Right', '')}")
        words.append("or" if str(row.get("Logic")) == "1" else "and")
    return " ".join(words[:-1])


def _both(left: Filter, right: Filter) -> Filter:
    first, second = left.test, right.test
    return Filter(
        lambda header, line: first(header, line) and second(header, line),
        left.on_line or right.on_line,
        right.only_ids if left.only_ids is None else left.only_ids,
        max(left.lowest_id, right.lowest_id),
    )


def _any_of(parts: list[Filter]) -> Filter:
    tests = [part.test for part in parts]
    id_sets = [part.only_ids for part in parts if part.only_ids is not None]

    def test(header: Values, line: Values) -> bool:
        for alternative in tests:  # noqa: SIM110 - twice as fast as any(), and run for every record
            if alternative(header, line):
                return True
        return False

    return Filter(
        test,
        any(part.on_line for part in parts),
        set().union(*id_sets) if len(id_sets) == len(parts) else None,
        min(part.lowest_id for part in parts),
    )


def _known_and(subject: Column, holds: Callable[[Any], object], **hints: Any) -> Filter:
    """As in SQL, nothing holds of a null."""
    read = subject.read
    return Filter(
        lambda header, line: (value := read(header, line)) is not None and bool(holds(value)),
        subject.on_line,
        **hints,
    )


class _Parser:
    def __init__(self, books: Books, table: Table, text: str) -> None:
        self._books = books
        self._table = table
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]

    def parse(self) -> Filter:
        parsed = self._disjunction()
        if self._tokens:
            raise syntax_error(self._tokens[-1])
        return parsed

    def _next(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _accept(self, word: str) -> bool:
        found = bool(self._tokens) and self._tokens[-1].lower() == word
        if found:
            self._tokens.pop()
        return found

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise syntax_error(self._next())

    def _disjunction(self) -> Filter:
        parts = [self._conjunction()]
        while self._accept("or"):
            parts.append(self._conjunction())
        return _any_of(parts) if len(parts) > 1 else parts[0]

    def _conjunction(self) -> Filter:
        parsed = self._term()
        while self._accept("and"):
            parsed = _both(parsed, self._term())
        return parsed

    def _term(self) -> Filter:
        if self._accept("not"):
            negated = self._term()
            return Filter(lambda header, line: not negated.test(header, line), negated.on_line)
        if self._accept("("):
            inner = self._disjunction()
            self._expect(")")
            return inner
        return self._condition(self._subject())

    def _subject(self) -> Column:
        token = self._next()
        if _NUMBER.fullmatch(token):  # as in `1=1`
            return Column(lambda header, line: Decimal(token), "decimal", False, False, "")
        if not token[:1].isalpha():
            raise syntax_error(token)
        return column(self._books, self._table.form, token)

    def _condition(self, subject: Column) -> Filter:
        if self._accept("is"):
            wants_null = not self._accept("not")
            self._expect("null")
            return Filter(lambda *row: (subject.read(*row) is None) == wants_null, subject.on_line)
        negated = self._accept("not")
        if self._accept("in"):
            return self._membership(subject, self._list(subject), negated=negated)
        if self._accept("like"):
            wildcards = {"%": ".*", "_": "."}
            pattern = "".join(wildcards.get(c) or re.escape(c) for c in self._literal())
            matches = re.compile(pattern, re.DOTALL).fullmatch
            return _known_and(subject, lambda value: bool(matches(str(value))) != negated)
        sign = self._next()
        if negated or sign not in _COMPARISONS:
            raise syntax_error(sign)
        compare, bound = _COMPARISONS[sign], self._value(subject)
        if sign == "=":
            return self._membership(subject, {bound}, negated=False)
        is_floor = subject.header_name == "id" and subject.kind == "integer" and sign in (">", ">=")
        return _known_and(subject, lambda value: compare(value, bound), lowest_id=bound if is_floor else 0)

    def _membership(self, subject: Column, members: set[Any], *, negated: bool) -> Filter:
        only_ids = None
        if not negated and subject.header_name == "id" and subject.kind == "integer":
            only_ids = members
        elif not negated and subject.header_name == "number":
            only_ids = {record.id for number in members for record in self._table.numbered(number)}
        return _known_and(subject, lambda value: (value in members) != negated, only_ids=only_ids)

    def _list(self, subject: Column) -> set[Any]:
        self._expect("(")
        members = {self._value(subject)}
        while self._accept(","):
            members.add(self._value(subject))
        self._expect(")")
        return members

    def _literal(self) -> str:
        token = self._next()
        if len(token) > 1 and token.endswith("'"):
            return token.removeprefix("N")[1:-1].replace("''", "'")
        if _NUMBER.fullmatch(token):
            return token
        raise syntax_error(token)

    def _value(self, subject: Column) -> Any:
        literal = self._literal()
        try:
            value = convert(subject.kind, literal)
        except ValueError:
            raise syntax_error(literal) from None
        # SQL Server ignores trailing spaces, which is how ' ' matches empty text.
        return value.rstrip(" ") if subject.kind == "text" else value
