from importlib.resources import files

from jinja2 import Environment, nodes

from qsyncd.language import catalog
from qsyncd.text import read_toml


def texts_in_the_templates():
    for file in files("qsyncd.web").joinpath("templates").iterdir():
        for call in Environment().parse(file.read_text("utf-8")).find_all(nodes.Call):
            if getattr(call.node, "name", "") == "_":
                yield call.args[0].value


def test_every_text_on_a_page_has_its_chinese():
    texts = set(texts_in_the_templates())
    assert len(texts) > 100
    assert sorted(texts - catalog().keys()) == []


def test_every_built_in_recipe_is_described_in_chinese():
    recipes = [file for file in files("qsyncd").joinpath("recipes").iterdir() if file.is_file()]
    assert sorted({read_toml(file)["description"] for file in recipes} - catalog().keys()) == []
