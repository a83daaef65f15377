"""A recipe's expressions, checked at load and compiled into programs that compute many values in one go."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from qsyncd.codec import Json
from qsyncd.engine.environment import environment
from qsyncd.errors import ConfigError, QsyncError
from qsyncd.language import Phrase, phrase
from qsyncd.validation import suggest

type Attributes = Mapping[str, Collection[str]]
"""By name, all the attributes that it can have, where that is known."""


@dataclass(frozen=True)
class Step:
    name: str
    """Later steps can use the value by this name."""
    key: str
    """Where it is written, for error messages."""
    value: Any
    only_if: str | None = None
    unless: str | None = None
    """Names of earlier steps that decide whether this one is computed."""


class Failure(Exception):
    def __init__(self, key: str, cause: Exception) -> None:
        why = str(cause) if isinstance(str(cause), Phrase) else str(cause).rstrip(".") or type(cause).__name__
        super().__init__(phrase(t"{key} cannot be worked out: {why}."))


class Scope(Context):
    """Jinja's context, sharing all that an expression cannot change. A document needs two for each line."""

    environment = environment
    eval_ctx = nodes.EvalContext(environment)
    name = None
    blocks = {}
    globals_keys = set()

    def __init__(self, names: Json) -> None:
        self.parent, self.vars, self.exported_vars = names, {}, set()


class Program:
    def __init__(self, steps: Iterable[Step], names: Collection[str], attributes: Attributes) -> None:
        self._steps = list(steps)
        self.names = {*names, *environment.globals}
        """What the expressions can use, and then what they define."""
        body: list[nodes.Node] = []
        for step in self._steps:
            try:
                expression = _checked(_expression(step.value), self.names, attributes)
            except TemplateSyntaxError as error:
                raise ConfigError(f"{step.key}: {error.message}") from None
            if step.only_if:
                expression = nodes.CondExpr(nodes.Name(step.only_if, "load"), expression, nodes.Const(None))
            if step.unless:
                expression = nodes.CondExpr(nodes.Name(step.unless, "load"), nodes.Const(None), expression)
            body.append(nodes.Assign(nodes.Name(step.name, "store"), expression))
            self.names.add(step.name)
        self._tree = nodes.Template(body)

    @cached_property
    def _render(self) -> Callable[[Context], Iterator[str]]:
        """Compiled when it is first run, because most commands load every recipe and run none."""
        self._tree.set_lineno(1).set_environment(environment)
        return environment.from_string(self._tree).root_render_func

    def run(self, scope: Json) -> Json:
        """The value of each step, by name."""
        context = Scope(scope)
        try:
            for _ in self._render(context):
                pass
        except QsyncError:
            raise
        except Exception as cause:
            failed = next((step for step in self._steps if step.name not in context.vars), self._steps[-1])
            raise Failure(failed.key, cause) from None
        return context.vars


def _expression(value: Any) -> nodes.Expr:
    match value:
        case str():
            parts = environment.parse(value.strip()).body
            # A lone expression keeps its type; anything else is text.
            match parts:
                case [nodes.Output(nodes=[only])] if not isinstance(only, nodes.TemplateData):
                    return only
            return _text(environment.parse(value).body)
        case dict():
            return nodes.Dict([nodes.Pair(nodes.Const(key), _expression(item)) for key, item in value.items()])
        case list():
            return nodes.List([_expression(item) for item in value])
        case Decimal():
            return _decimal(value)
        case bool() | int() | None:
            return nodes.Const(value)
        case date():
            return nodes.Const(str(value))
    raise TemplateSyntaxError(f"{value} should be text, a number, a date or a table", 1)


def _text(body: list[nodes.Node]) -> nodes.Expr:
    pieces: list[nodes.Expr] = []
    for node in body:
        if isinstance(node, nodes.Output):
            pieces += [nodes.Const(one.data) if isinstance(one, nodes.TemplateData) else one for one in node.nodes]
        elif isinstance(node, nodes.If):
            choice = _text(node.else_)
            for branch in reversed([node, *node.elif_]):
                choice = nodes.CondExpr(branch.test, _text(branch.body), choice)
            pieces.append(choice)
        else:
            raise TemplateSyntaxError("only {{ … }} and {% if %} can be used; for lists there are map and join", 1)
    return nodes.Concat([nodes.Const(""), *pieces])


def _decimal(number: object) -> nodes.Expr:
    return nodes.Filter(nodes.Const(str(number)), "decimal", [], [], None, None)


class ExactNumbers(NodeTransformer):
    def visit_Const(self, node: nodes.Const) -> nodes.Expr:  # noqa: N802
        return _decimal(node.value) if isinstance(node.value, float) else node


def _checked(expression: nodes.Expr, names: Collection[str], attributes: Attributes) -> nodes.Expr:
    for node in nodes.Output([expression]).find_all(nodes.Expr):
        match node:
            case nodes.Name(name=name):
                what, known = "name", names
            case nodes.Filter(name=name):
                what, known = "filter", environment.filters
            case nodes.Test(name=name):
                what, known = "test", environment.tests
            case nodes.Getattr(node=nodes.Name(name=owner), attr=name) if owner in attributes:
                what, known = "option" if owner == "options" else f"{owner} field", attributes[owner]
            case _:
                continue
        if name not in known:
            visible = [one for one in known if not one.startswith("_")]
            raise TemplateSyntaxError(f'unknown {what} "{name}"; {suggest(name, visible)}', 1)
    exact: nodes.Expr = ExactNumbers().visit(expression)
    return exact
