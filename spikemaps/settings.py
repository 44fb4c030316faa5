"""Frozen, validated settings, merged from defaults, presets, TOML files and options."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args, get_origin

import tomlkit
from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.fields import FieldInfo

from spikemaps.errors import InputError


class Settings(BaseModel):
    """Base of all settings. Subclasses state each field's unit, bounds and meaning once."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {cls._remedy_for(key)}")
        return values

    @classmethod
    def _remedy_for(cls, key: str) -> str:
        tables = [
            name
            for name, field in cls.model_fields.items()
            if key in getattr(field.annotation, "model_fields", ())
        ]
        if tables:
            return f"it belongs under {' or '.join(tables)}, as in {tables[0]}={{{key!r}: ...}}."
        return suggest(key, list(cls.model_fields))

    @field_validator("*", mode="before")
    @classmethod
    def _accept_any_letter_case(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        return next((c for c in choices if str(c).lower() == str(value).lower()), value)

    @classmethod
    def resolve(cls, *layers: Mapping[str, Any]) -> Self:
        """Merge nested mappings over the defaults. Later layers win, and None means not given."""
        try:
            return cls.model_validate(merge(*layers))
        except ValidationError as error:
            raise InputError(" ".join(map(_explain, error.errors()))) from None

    @classmethod
    def field(cls, key: str) -> FieldInfo:
        """The type, default and description of the setting with this dotted key."""
        name, _, rest = key.partition(".")
        field: Any = cls.model_fields[name]
        return field.annotation.field(rest) if rest else field

    def as_dict(self) -> dict[str, Any]:
        """Plain nested data that `resolve` turns back into equal settings."""
        return self.model_dump(mode="json", exclude_none=True)

    def as_toml(self) -> str:
        """A file for `--config`, with each field's description as a comment."""
        document = tomlkit.parse(tomlkit.dumps(self.as_dict()))
        self._describe(document)
        return document.as_string()

    def _describe(self, table: Any) -> None:
        for name, field in type(self).model_fields.items():
            if isinstance(value := getattr(self, name), Settings):
                value._describe(table[name].value)
            elif field.description and name in table:
                table.item(name).comment(field.description)

    def differences(self, other: Self) -> dict[str, tuple[Any, Any]]:
        """Map each dotted key whose values differ to (this value, the other's). The most general
        keys come first, since they often explain the rest."""
        mine, theirs = dict(leaves(self.as_dict())), dict(leaves(other.as_dict()))
        keys = sorted(mine | theirs, key=lambda key: key.count("."))
        pairs = {key: (mine.get(key), theirs.get(key)) for key in keys}
        return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def read_toml(path: Path | str) -> dict[str, Any]:
    """Read a settings file as one layer for `Settings.resolve`."""
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write each setting as `key = value`, with text in"
            " quotes and a point for decimals."
        ) from None


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested mappings. Later layers win, and None means not given."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping):
                below = merged.get(key)
                if isinstance(below, Mapping) or merge(value) or below is None:
                    merged[key] = merge(below if isinstance(below, Mapping) else {}, value)
            elif value is not None:
                merged[key] = value
    return merged


def suggest(name: str, choices: list[str]) -> str:
    """The remedy for a misspelt name, as the end of a sentence."""
    by_letters = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(str(name).lower(), by_letters, n=1)
    return (
        f"did you mean {by_letters[close[0]]!r}?" if close else f"choose from {', '.join(choices)}."
    )


def leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of a nested mapping, with its dotted key."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _explain(problem: Mapping[str, Any]) -> str:
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        return f"{field or 'Settings'}: {problem['ctx']['error']}"
    if problem["type"] == "missing":
        return f"Setting {field} is missing; give it a value."
    remedy = problem["msg"].replace("Input should", "it should")
    return f"Setting {field} is {problem['input']!r}, but {remedy}."
