from rich.cells import cell_len

from qsyncd.cli import terminal


def test_columns_line_up_with_chinese_in_them(capsys):
    terminal.table(["name", "qty", "note"], [["马克杯", 12, "one\ntwo"], ["[b]", None, "\x1b[2J"]], numbers=["qty"])
    assert capsys.readouterr().out.splitlines() == [
        "name   qty note",
        "───────────────",
        "马克杯  12 one",
        "           two",
        "[b]         [2J",
    ]


def test_a_narrow_terminal_folds_the_widest_column_and_loses_nothing(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    reason = "商品表中没有 CUP-RED 的对应关系。 Add one and it goes by itself."
    terminal.table(["number", "reason"], [["JST-700101", reason]])
    lines = capsys.readouterr().out.splitlines()[2:]
    assert max(map(cell_len, lines)) <= 30
    assert "".join(lines).replace(" ", "") == "JST-700101" + reason.replace(" ", "")
