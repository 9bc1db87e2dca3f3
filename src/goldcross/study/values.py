"""The types of the values in a study file.

Every value arrives as text and is converted here, so that YAML cannot turn a class `no` into False.
"""

import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    model_validator,
)

from goldcross.base.errors import suggestion

Item = TypeVar("Item")


def listed(value: object) -> list[object]:
    """Accept a single value in place of a list."""
    return value if isinstance(value, list) else [value]


def choice(*words: str) -> BeforeValidator:
    """Accept one of these words in any case, and suggest the nearest for a typo."""

    def choose(value: object) -> str:
        if str(value).lower() not in words:
            raise ValueError(f"'{value}' is unknown. {suggestion(str(value), words)}")
        return str(value).lower()

    return BeforeValidator(choose, json_schema_input_type=Literal[words])


def _word_or_number(*words: str, number: str, low: float, high: float) -> BeforeValidator:
    def choose(value: object) -> str | float:
        if str(value).lower() in words:
            return str(value).lower()
        if re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", str(value)) and low < float(str(value)) < high:
            return float(str(value))
        raise ValueError(f"'{value}' must be {', '.join(words)} or {number}.")

    return BeforeValidator(choose)


def _count(value: object) -> int | str:
    # YAML reads [1,000] as the two items 1 and 000.
    if not re.fullmatch(r"all|0|[1-9]\d*", str(value).lower()):
        raise ValueError(f"'{value}' must be `all`, or a whole number with no separators.")
    return int(str(value)) if str(value).isdigit() else "all"


def _name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", value, re.ASCII):
        raise ValueError(f"'{value}' names a folder, so use up to 60 letters, digits, - and _.")
    return value


def with_prompt_slot(value: str) -> str:
    if "{}" not in value:
        raise ValueError(f"'{value}' needs a {{}}, where the prompt goes.")
    return value


def class_names(value: object) -> object:
    """Accept a list of classes in place of a mapping from each label to its class."""
    return {str(name): name for name in value} if isinstance(value, list) else value


def switch(value: object) -> object:
    """Accept `true` for a section with its defaults, and `false` for no section."""
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).lower(), value)


Many = Annotated[list[Item], BeforeValidator(listed), Field(min_length=1)]
Name = Annotated[str, AfterValidator(_name)]
StudentName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Count = Annotated[int | Literal["all"], BeforeValidator(_count)]
Share = Annotated[float, Field(ge=0, lt=1)]
FlipRate = Annotated[float, Field(ge=0, lt=0.5)]
Slope = Annotated[FiniteFloat, Field(gt=0)]
Threshold = Annotated[
    Literal["top", "prevalence"] | float,
    _word_or_number("top", "prevalence", number="a number", low=-1e300, high=1e300),
]
Filter = Annotated[
    Literal["none", "confident", "agree"] | float,
    _word_or_number("none", "confident", "agree", number="a share between 0 and 1", low=0, high=1),
]


# A mapping in the study file. It refuses unknown keys, and treats a key with no value as absent.
# Sections have no docstrings, because pydantic would copy those into the JSON schema.
class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for name in given:
            if name not in cls.model_fields:
                raise UnknownKeyError(name, suggestion(name, cls.model_fields))
        return {name: value for name, value in given.items() if value is not None}


class UnknownKeyError(ValueError):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__(f"unknown key. {hint}")
        self.name = name
