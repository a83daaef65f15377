from datetime import UTC
from decimal import Decimal

import pytest

from qsyncd.engine.lookups import Lookups
from qsyncd.engine.recipe import Recipe
from qsyncd.engine.transform import Transform

ROWS = [
    {"code": "A", "kingdee": "M1", "unit": "Pcs"},
    {"code": "B", "kingdee": "M1", "unit": "Pcs"},
    {"code": "C", "kingdee": "M2", "preferred": "是"},
    {"code": "D", "kingdee": "M2"},
]
DOC = {"code": "1e5", "zero": 0, "none": None, "price": Decimal("0.10"), "text": "3.0000", "items": [1], "lines": [{}]}


def find(_, criteria):
    return [row for row in ROWS if all(row.get(column) == code for column, code in criteria)]


def draft(**tables):
    recipe = Recipe.model_validate({"reads": "a", "writes": "b", "eligible": {"since": ""}} | tables)
    return Transform(recipe, {"options": {}}, UTC).draft(DOC, Lookups(find))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("{{ doc.code }}", "1e5"),
        ("0017", "0017"),
        ("{{ doc.zero }}", 0),
        ("{{ false }}", False),
        ("{{ doc.items | length }}", 1),
        ("{{ doc.price + 0.2 }}", Decimal("0.3")),
        ("{{ doc.text * 2 }}", Decimal(6)),
        ("{{ 1 / 8 }}", Decimal("0.125")),
        ("{{ 2.5 | round }}", Decimal(3)),
        ("{{ doc.text | int }}", 3),
        ("{{ doc.text | plain }}", "3"),
        ("{{ '2026-03-02T09:15:07.43' | date }}", "2026-03-02"),
        ("a{{ doc.none }}b", "ab"),
        ("{% if doc.zero %}a{% elif doc.code %}b{% else %}c{% endif %}!", "b!"),
        ("{{ ('长' * 1) if false else 'abcdefgh' | truncate(6, true) }}", "abc..."),
        ("{{ lookup('t', kingdee='M1').unit }}", "Pcs"),
        ("{{ lookup('t', kingdee='M2').code }}", "C"),
        ("{{ lookup('t', code='D').unit or 'Box' }}", "Box"),
        ({"FNumber": "{{ doc.code }}", "FName": ""}, {"FNumber": "1e5"}),
    ],
)
def test_values(expression, value):
    result = draft(header={"F": expression})
    assert (result.headers, result.header_faults) == ({"": {"F": value}}, [])
    assert type(result.headers[""]["F"]) is type(value)


@pytest.mark.parametrize(
    "expression",
    ["{{ doc.none }}", "{{ doc.absent.deeper }}", "{{ doc.none | truncate(200) }}", " ", {"FNumber": "{{ doc.none }}"}],
)
def test_an_empty_field_is_left_out(expression):
    result = draft(header={"F": expression})
    assert (result.headers, result.header_faults) == ({"": {}}, [])


@pytest.mark.parametrize(
    ("expression", "code", "words"),
    [
        ("{{ lookup('t', code='X').kingdee }}", "no_mapping", 'The t table has no row for code "X"'),
        ("{{ lookup('t', code='X').kingdee or 'default' }}", "no_mapping", "no row"),
        ("{{ lookup('t', kingdee='M1').code }}", "ambiguous_mapping", '"A", "B"'),
        ("{{ lookup('t', code='D').unit }}", "empty_mapping", "has no unit"),
        ("x{{ lookup('t', code='D').unit | upper }}", "empty_mapping", "has no unit"),
        ("{{ lookup('t', code='D').unit | truncate(9) }}", "empty_mapping", "has no unit"),
        ("{{ 2 * lookup('t', code='D').factor | decimal + 1 }}", "empty_mapping", "has no factor"),
        ("{{ lookup('t', code=doc.none).kingdee }}", "expression", "there is no code to look up"),
        ("{{ 1.5 | int }}", "expression", "header.F cannot be worked out: 1.5 is not a whole number"),
        ("{{ 1 / doc.zero }}", "expression", "divides by zero"),
        ("{{ doc.none + 1 }}", "expression", "none is empty"),
        ("{{ doc.code.__class__() }}", "expression", "unsafe"),
    ],
)
def test_faults(expression, code, words):
    [fault] = draft(header={"E": "fine", "F": expression, "G": "fine"}).header_faults
    assert fault.code == code
    assert words in fault.text


def test_every_fault_is_reported_at_once():
    result = draft(
        checks={"never": {"that": False, "message": "Header {{ doc.code }}."}},
        lines={"each": "{{ ['X', 'A', 'dropped', 'Y'] }}", "keep": "{{ line != 'dropped' }}"},
        line_let={"item": "{{ lookup('t', code=line) }}"},
        line_checks={"not_y": {"that": "{{ line != 'Y' }}", "message": "No Y."}},
        line={"F": "{{ item.kingdee }}"},
    )
    assert [str(fault) for fault in result.header_faults + result.line_faults] == [
        "Header 1e5.",
        'Line 1: The t table has no row for code "X". Add one.',
        "Line 4: No Y.",
        'Line 4: The t table has no row for code "Y". Add one.',
    ]
    assert [line.fields for line in result.lines] == [{"F": "M1"}]
