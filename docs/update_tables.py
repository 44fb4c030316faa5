"""Write the manual's settings tables from the settings models: `python docs/update_tables.py`.

A table stands between ``<!-- settings MODULE:CLASS -->`` and ``<!-- end -->``. Keys that follow
the class are left out of it. ``<!-- settings genes -->`` stands for the MSTd network's genes.
"""

import json
import pkgutil
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from evolution import MSTdProblem
from spikemaps.settings import Settings

PAGES = sorted(Path(__file__).parent.glob("*.md"))
_TABLE = re.compile(r"(<!-- settings (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
_UNLIMITED = 10**9  # higher bounds only keep numbers within a machine word


def updated(page: str) -> str:
    """The text of a page, with each table as its model now gives it."""
    return _TABLE.sub(lambda found: f"{found[1]}{_table(*found[2].split())}{found[3]}", page)


def _table(model: str, *left_out: str) -> str:
    if model == "genes":
        return _gene_table()
    rows = [row for row in _rows(pkgutil.resolve_name(model)) if row[0] not in left_out]
    lines = [f"| `{key}` | {' | '.join(cells)} |\n" for key, *cells in rows]
    return "".join(["| Key | Default | Allowed | Meaning |\n", "|---|---|---|---|\n", *lines])


def _gene_table() -> str:
    genes = MSTdProblem().settings.genes.items()
    lines = [
        f"| `{n}` | {g.low:g} | {g.high:g} | {g.unit_label} |\n" for n, g in genes if g.evolves
    ]
    return "".join(["| Gene | Low | High | Unit |\n", "|---|---|---|---|\n", *lines])


def _rows(kind: type[Settings], values: Mapping[str, Any] | None = None) -> Iterator[list[str]]:
    if not values:
        with suppress(ValidationError):  # an instance also has the defaults that a preset gives
            values = kind().as_dict()
    for name, field in kind.model_fields.items():
        default = (values or {}).get(name, None if field.is_required() else field.default)
        inner = _inner_settings(field.annotation)
        if inner is None:
            meaning = (field.description or "").replace("|", r"\|")
            yield [name, _default(default), _allowed(field), meaning]
        elif get_origin(field.annotation) is not dict:  # the genes have a section of their own
            for key, *cells in _rows(inner, default if values else None):
                yield [f"{name}.{key}", *cells]


def _inner_settings(annotation: Any) -> type[Settings] | None:
    kinds = (each for each in (annotation, *get_args(annotation)) if isinstance(each, type))
    return next((kind for kind in kinds if issubclass(kind, Settings)), None)


def _default(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:g}"
    text = value if isinstance(value, str) else json.dumps(value)
    return text if text.isdecimal() else "<br>".join(f"`{line}`" for line in text.split("\n"))


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    bounds = {
        sign: f"{bound:,.10g}"
        for name, sign in _BOUNDS.items()
        for constraint in field.metadata
        if (bound := getattr(constraint, name, _UNLIMITED)) < _UNLIMITED
    }
    if bounds.keys() == {"≥", "≤"}:
        return " to ".join(bounds.values())
    return ", ".join(f"{sign}\N{NO-BREAK SPACE}{bound}" for sign, bound in bounds.items())


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(updated(path.read_text("utf-8")), "utf-8", newline="\n")
