import ast
import copy
import string
import tomllib
from pathlib import Path

import qsyncd
from qsyncd import codec
from qsyncd.errors import QsyncError
from qsyncd.language import Language, both, catalog, phrase, say

PACKAGE = Path(qsyncd.__file__).parent


def patterns_in_the_source():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            match node:
                case ast.Call(func=ast.Name("phrase"), args=[ast.Constant(text)]):
                    yield text
                case ast.Call(func=ast.Name("phrase"), args=[ast.TemplateStr(values)]):
                    yield "".join(one.value if isinstance(one, ast.Constant) else "{}" for one in values)
                case ast.Call(func=ast.Name("phrase"), args=[ast.JoinedStr()]):
                    raise AssertionError(f"{path}:{node.lineno} gives phrase() an f-string")


def test_every_phrase_has_its_chinese():
    patterns = set(patterns_in_the_source())
    assert patterns
    assert sorted(pattern for pattern in patterns - catalog().keys() if pattern.strip("{} :[]")) == []


def test_the_chinese_uses_every_value():
    for english, chinese in catalog().items():
        fields = [name for _, name, *_ in string.Formatter().parse(chinese) if name is not None]
        assert len({name or index for index, name in enumerate(fields)}) == english.count("{}"), english


def test_no_two_catalogs_disagree():
    for file in (PACKAGE / "locale/zh").iterdir():
        assert tomllib.loads(file.read_text("utf-8")).items() <= catalog().items(), file


def test_a_phrase_keeps_its_chinese_inside_another_and_inside_an_error():
    name = both("the {strategy}", "该{策略}")
    message = str(QsyncError(phrase(t"{name} is paused; resume it first")))
    assert codec.encode(message) == b'"the {strategy} is paused; resume it first"'
    assert say(copy.deepcopy(message), Language.ZH) == "该{策略} 已暂停，请先恢复运行"
