"""Command-line options made from settings, whose type, meaning and default are written there."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Option

from spikemaps.settings import Settings, merge

Command = Callable[..., None]
Config = Annotated[
    Path | None, Option(help="A TOML file of settings. Other options override what it says.")
]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]


def settings_options(
    kind: type[Settings], *keys: str, **renamed: str
) -> Callable[[Command], Command]:
    """Give a command an option for each of some settings.

    The command's parameter `settings` receives those that the user gave, as a layer for
    `Settings.resolve`. That leaves all checks to the settings, and the rest to a file or a preset.

    Parameters
    ----------
    kind
        The command's settings.
    *keys
        Dotted keys. Each option is named after the last part: ``"input.eyes"`` gives ``--eyes``.
    **renamed
        Further keys, by the name of their option.
    """
    named = {key.rpartition(".")[2]: key for key in keys} | renamed

    def add_options(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            given = [_nested(key, arguments.pop(name)) for name, key in named.items()]
            command(settings=merge(*given), **arguments)

        parameters = []
        for own in inspect.signature(command).parameters.values():
            if own.name == "settings":
                parameters += [_option(name, kind.field(key)) for name, key in named.items()]
            else:
                parameters.append(own.replace(kind=own.KEYWORD_ONLY))
        # Typer reads both.
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return add_options


def _nested(key: str, value: Any) -> dict[str, Any]:
    table, _, rest = key.partition(".")
    return {table: _nested(rest, value) if rest else value}


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    flag, kind, metavar = f"--{name.replace('_', '-')}", _plain(field.annotation), None
    if get_origin(kind) is Literal:
        kind, metavar = str, "|".join(get_args(kind))
    elif get_origin(kind) is tuple:
        kind = list[_plain(get_args(kind)[0])]  # type: ignore[misc]
    text = f"{field.description}." if field.description else ""
    if not (field.is_required() or field.default is None or kind is bool):
        values = field.default if isinstance(field.default, tuple) else [field.default]
        text += f"  [default: {', '.join(str(value).removesuffix('.0') for value in values)}]"
    option = Option(flag, metavar=metavar, help=text.strip(), show_default=False)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _plain(annotation: Any) -> Any:
    """A type without its bounds, and without None as an alternative."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = get_args(annotation)[0]
    return annotation
