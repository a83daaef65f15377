"""ExecuteBillQuery."""

from collections.abc import Iterable, Iterator
from itertools import islice

from qsyncd.sandbox.kingdee.books import Books, Record, Table, Values
from qsyncd.sandbox.kingdee.columns import Column, cell_format, column
from qsyncd.sandbox.kingdee.filters import Filter, compile_filter, syntax_error
from qsyncd.sandbox.kingdee.options import Options, bad_parameter
from qsyncd.sandbox.throttle import exceeds

type Row = tuple[Values, Values]
type Order = list[tuple[Column, bool]]  # with whether it descends

_DEFAULT_LIMIT = 2000


def execute_bill_query(books: Books, options: Options) -> list[list[object]]:
    table = books.table(options.get("FormId"))
    if not options.text("FieldKeys"):
        raise bad_parameter("FieldKeys")
    columns = [column(books, table.form, key) for key in options.text("FieldKeys").split(",")]
    if exceeds(sum(c.is_dotted for c in columns), books.server.limits.reference_columns):
        raise bad_parameter("FieldKeys")
    where = compile_filter(books, table, options.get("FilterString"))
    order = _order(books, table, options.text("OrderString"))
    start = options.count("StartRow")
    stop = start + _limit(books, options)
    if top := options.count("TopRowCount"):
        stop = min(stop, top)
    if books.behaviour.no_data_permission:
        return []

    per_line = where.on_line or any(c.on_line for c in [*columns, *(c for c, _ in order)])
    bills = _matches(books, _candidates(books, table, where), where, per_line=per_line)
    return list(_cells(books, columns, islice(_ordered(books, bills, order), start, stop)))


def _cells(books: Books, columns: list[Column], rows: Iterable[Row]) -> Iterator[list[object]]:
    """A bill's own cells are worked out once for all its lines."""
    cells = [(c.read, cell_format(c.kind, books.behaviour)) for c in columns]
    line_cells = [(place, *cells[place]) for place, c in enumerate(columns) if c.on_line]
    last = None
    for header, line in rows:
        if header is not last:
            last, row = header, [show(read(header, line)) for read, show in cells]
        else:
            row = row.copy()
            for place, read, show in line_cells:
                row[place] = show(read(header, line))
        yield row


def _limit(books: Books, options: Options) -> int:
    asked, most = options.count("Limit"), books.server.limits.query_rows
    if exceeds(asked, most) and books.behaviour.over_limit == "refuse":
        raise bad_parameter("Limit")
    limit = asked or _DEFAULT_LIMIT
    return min(limit, most or limit)


def _order(books: Books, table: Table, text: str) -> Order:
    order = []
    for term in text.split(",") if text.strip() else []:
        key, _, direction = term.strip().partition(" ")
        direction = direction.strip().lower()
        if direction not in ("", "asc", "desc"):
            raise syntax_error(direction)
        order.append((column(books, table.form, key), direction == "desc"))
    return order


def _candidates(books: Books, table: Table, where: Filter) -> Iterator[Record]:
    if where.only_ids is None:
        return books.visible(table.from_id(where.lowest_id))
    return books.visible(table.by_id[i] for i in sorted(where.only_ids) if i in table.by_id)


def _matches(books: Books, records: Iterable[Record], where: Filter, *, per_line: bool) -> Iterator[list[Row]]:
    """The rows of each matching record, in the order of their ids."""
    behaviour, test = books.behaviour, where.test
    no_line: Values = {}
    in_place_of_lines = [] if per_line and behaviour.header_without_lines == "hidden" else [no_line]
    for record in records:
        header = record.values
        lines = (record.lines if per_line else None) or in_place_of_lines
        if where.on_line:
            matching = [line for line in lines if test(header, line)]
            if behaviour.line_filter_hides_other_lines or not matching:
                lines = matching
        elif not test(header, no_line):
            continue
        yield [(header, line) for line in lines]


def _ordered(books: Books, bills: Iterator[list[Row]], order: Order) -> Iterator[Row]:
    # Records come in id order already, so that a page ordered by id stops reading once it is full.
    if order and order[0][0].header_name == "id" and not order[0][1]:
        for rows in bills:
            yield from _sorted(books, rows, order[1:])
    else:
        yield from _sorted(books, [row for rows in bills for row in rows], order)


def _sorted(books: Books, rows: list[Row], order: Order) -> list[Row]:
    if books.behaviour.ties_shuffled:
        books.server.rng.shuffle(rows)
    for key, descending in reversed(order):
        rows.sort(key=lambda row: ((value := key.read(*row)) is not None, value), reverse=descending)
    return rows
