"""Strict models for what people type, and their errors in plain words."""

import difflib
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from qsyncd.errors import ConfigError


def suggest(word: str, known: Iterable[str]) -> str:
    """The nearest right word, as the end of an error message."""
    names = {name.lower(): name for name in sorted(known)}
    if nearest := difflib.get_close_matches(word.lower(), names, n=1, cutoff=0.5):
        return f'did you mean "{names[nearest[0]]}"?'
    return f"choose from: {', '.join(list(names.values())[:30])}" if names else "there are none"


class Strict(BaseModel):
    """A table that refuses unknown keys."""

    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        unknown = [
            InitErrorDetails(
                type=PydanticCustomError("unknown", "unknown key; {hint}", {"hint": suggest(key, known)}),
                loc=(key,),
                input=None,
            )
            for key in data
            if key not in known
        ]
        if unknown:
            raise ValidationError.from_exception_data(cls.__name__, unknown)
        return data


def validate[M: BaseModel](model: type[M], data: object, where: str, context: object = None) -> M:
    """Build the model, or report every fault with its dotted key below `where`."""
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        raise ConfigError("\n".join(_explain(where, fault) for fault in error.errors())) from None


def _explain(where: str, fault: ErrorDetails) -> str:
    key = ".".join(str(step) for step in (where, *fault["loc"]) if step != "")
    match fault["type"]:
        case "missing":
            return f"{key}: is required; add it"
        case "dict_type" | "model_type":
            return f"{key}: should be a table"
        case _:
            return f"{key}: {fault['msg'].removeprefix('Value error, ').removeprefix('Input ')}"
