"""The part of the Open Data Contract Standard that Clicksift enforces. Other keys are refused."""

from datetime import date, datetime
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from pipeline.errors import UsageError
from pipeline.settings.checks import nearest

Bound = int | FiniteFloat | date | datetime | str


class Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, frozen=True)
    notes: ClassVar[str] = (
        "id name description tags businessName synonyms deprecated authoritativeDefinitions"
    )
    """Keys that describe and promise nothing, and so may be passed over."""

    @model_validator(mode="before")
    @classmethod
    def refuse_other_keys(cls, given: Any) -> Any:
        known = [*(str(field.alias) for field in cls.model_fields.values()), *cls.notes.split()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise ValueError(f"'{key}' is not a key that is enforced; {nearest(key, known)}")
        return given


class Quality(Element):
    notes = f"{Element.notes} dimension businessImpact method customProperties"
    type: Literal["sql"]
    name: str
    query: str
    description: str = ""
    severity: Literal["error", "warning", "info"] = "error"
    must_be: float | None = None
    must_not_be: float | None = None
    must_be_greater_than: float | None = None
    must_be_greater_or_equal_to: float | None = None
    must_be_less_than: float | None = None
    must_be_less_or_equal_to: float | None = None
    must_be_between: tuple[float, float] | None = None
    must_not_be_between: tuple[float, float] | None = None

    @property
    def limits(self) -> dict[str, Any]:
        return {key: limit for key, limit in self if key.startswith("must_") and limit is not None}

    @model_validator(mode="after")
    def must_have_a_limit(self) -> Self:
        if not self.limits:
            raise ValueError("say what the query must give, with a key like mustBe")
        for key, limit in self.limits.items():
            if isinstance(limit, tuple) and limit[0] > limit[1]:
                raise ValueError(f"{to_camel(key)} takes the smaller number first")
        return self


class Options(Element):
    notes = ""
    minimum: Bound | None = None
    maximum: Bound | None = None
    exclusive_minimum: Bound | None = None
    exclusive_maximum: Bound | None = None
    multiple_of: float | None = Field(None, gt=0)
    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None
    min_items: int | None = None
    max_items: int | None = None
    unique_items: bool = False


class EnumValue(Element):
    notes = f"{Element.notes} label customProperties"
    value: bool | Bound


class Column(Element):
    notes = (
        f"{Element.notes} logicalType semanticType examples classification criticalDataElement "
        "primaryKeyPosition partitioned partitionKeyPosition transformSourceObjects "
        "transformLogic transformDescription customProperties"
    )
    name: str
    type: str = Field(alias="physicalType")
    description: str
    required: bool = False
    unique: bool = False
    primary_key: bool = False
    logical_type_options: Options | None = None
    enum: tuple[EnumValue, ...] = ()
    quality: tuple[Quality, ...] = ()


class CustomProperty(Element):
    property: str
    value: Any


class Table(Element):
    notes = f"{Element.notes} logicalType physicalType context"
    description: str
    data_granularity_description: str
    properties: tuple[Column, ...]
    quality: tuple[Quality, ...] = ()
    custom_properties: tuple[CustomProperty, ...] = ()


class Document(Element):
    notes = (
        f"{Element.notes} apiVersion kind version status tenant domain dataProduct servers support "
        "price team roles context contractCreatedTs customProperties"
    )
    tables: tuple[Table] = Field(alias="schema")


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML would keep only the last of two equal keys, and so drop a rule."""
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1}: '{key.value}' is repeated")
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def read_table(path: Path) -> Table:
    """The one table that the file describes."""
    try:
        given = yaml.load(path.read_bytes(), _Loader)
        return Document.model_validate(given).tables[0]
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise UsageError(f"{path}: {_place(given, fault['loc'])}: {cause}") from None


def _place(given: Any, keys: tuple[int | str, ...]) -> str:
    """The keys that lead to a fault, with the entries of lists by their names."""
    names = []
    for key in keys:
        if isinstance(given, list):
            given = dict(enumerate(given))
        if not isinstance(given, dict):
            break
        given = given.get(key)
        is_entry = isinstance(key, int) and isinstance(given, dict)
        names.append(str(given.get("name", key) if is_entry else key))
    return ".".join(names) or "top level"
