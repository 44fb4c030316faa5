"""Genes: the parameters that a search may change, with their bounds and units."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spikemaps.errors import InputError
from spikemaps.settings import Settings, suggest
from spikemaps.units import parse_unit

_FAR = 10  # a plain number this many times beyond a bound is probably in another unit

Genome = Mapping[str, float]  # by gene name, in each gene's own unit


class Gene(Settings):
    """A parameter and its bounds. Equal bounds fix it.

    Parameters
    ----------
    low, high
        The bounds, as numbers in `unit` or as Brian2 quantities.
    unit
        Any of Brian2's, as text such as ``"ms"`` or ``"msiemens/cm**2"``, or as the unit itself.
        Results give the gene in this unit. If the bounds are quantities, it is by default the one
        in which Brian2 prints `low`, or `high` if `low` is 0.
    scale
        On the ``"log"`` scale, steps multiply the value. That is the default, unless the range
        includes 0 or negative values; then it is ``"linear"``.
    same_as
        The name of another gene, which this one copies instead of evolving.

    Examples
    --------
    >>> from evolution import Gene
    >>> Gene(low=5, high=50, unit="ms").evolves
    True
    """

    low: float
    high: float
    scale: Literal["log", "linear"] = "log"
    unit: str = "1"
    same_as: str | None = Field(None, description="Copy this other gene instead of evolving")

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields = {**given, "same_as": given.get("same_as") or None}  # "" undoes a lower layer's
        if quantities := [key for key in ("low", "high") if hasattr(fields.get(key), "dim")]:
            smaller = next(
                (fields[key] for key in quantities if fields[key]), fields[quantities[0]]
            )
            fields.setdefault("unit", smaller.get_best_unit())
        if hasattr(fields.get("unit"), "dim") or fields.get("unit") == 1:
            fields["unit"] = repr(fields["unit"])
        for key in quantities:
            fields[key] = _in_unit(fields[key], fields["unit"], key)
        low, high = fields.get("low"), fields.get("high")
        if isinstance(low, int | float) and (low < 0 or (low == 0 and high != 0)):
            fields.setdefault("scale", "linear")
        return fields

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.unit not in ("ms", "s", "Hz", "mV"):  # which are known without loading Brian2
            parse_unit(self.unit)
        if self.low > self.high:
            raise ValueError(f"low is {self.low} and high is {self.high}; swap them.")
        is_time = self.unit in ("ms", "s")
        if self.scale == "log" and (self.low < 0 or (self.low == 0 and (self.evolves or is_time))):
            raise ValueError(f'low is {self.low}; raise it above 0, or set scale = "linear".')
        return self

    @property
    def evolves(self) -> bool:
        return self.low < self.high and self.same_as is None

    @property
    def unit_label(self) -> str:
        return "" if self.unit == "1" else self.unit


def genome_at(genes: Mapping[str, Gene], shares: Iterable[float]) -> dict[str, float]:
    """The genome at a share of each gene's range, from 0 to 1, in the order of their names."""
    return {
        name: gene.low * (gene.high / gene.low) ** share
        if gene.scale == "log"
        else gene.low + share * (gene.high - gene.low)
        for (name, gene), share in zip(sorted(genes.items()), shares, strict=True)
        if gene.evolves
    }


def middle(genes: Mapping[str, Gene]) -> dict[str, float]:
    """The genome in the middle of every range."""
    return {
        name: (gene.low * gene.high) ** 0.5 if gene.scale == "log" else (gene.low + gene.high) / 2
        for name, gene in genes.items()
        if gene.evolves
    }


def complete(genome: Genome, genes: Mapping[str, Gene]) -> dict[str, float]:
    """The values of all genes, given at least those of the evolving ones.

    Whatever `genome` holds counts, even for a fixed gene or out of bounds, as a lesion needs.
    """
    own = {name: gene.low for name, gene in genes.items() if not gene.evolves} | dict(genome)
    return {name: genome.get(name, own[gene.same_as or name]) for name, gene in genes.items()}


def checked_genome(
    genome: Any, genes: Mapping[str, Gene], role: str, whole: bool = False
) -> dict[str, float]:
    """A user's genome as plain numbers in the genes' units. Brian2 quantities are converted.

    Raises
    ------
    InputError
        Naming the genome by its `role`, if it has unknown genes or bad values, or if it should be
        `whole` and lacks a gene that evolves.
    """
    if not isinstance(genome, Mapping):
        raise InputError(f"{role} is {genome!r:.200}. Give a dict of values by gene name.")
    checked = {}
    for name, value in genome.items():
        if name not in genes:
            raise InputError(f"{role} has {name!r}, which is not a gene; {suggest(name, [*genes])}")
        number = _in_unit(value, genes[name].unit, name) if hasattr(value, "dim") else value
        if not (isinstance(number, Real) and math.isfinite(number)):
            raise InputError(f"{role} has {name} = {value!r}. Give a finite number.")
        if not hasattr(value, "dim"):
            _require_plausible(float(number), genes[name], f"{role} has {name}")
        checked[name] = float(number)
    missing = [name for name, gene in genes.items() if gene.evolves and name not in checked]
    if whole and missing:
        raise InputError(
            f"{role} lacks {', '.join(missing)}. Give every gene that evolves a value."
        )
    return checked


def _require_plausible(number: float, gene: Gene, subject: str) -> None:
    is_far = abs(number) > _FAR * max(-gene.low, gene.high) or 0 < number < gene.low / _FAR
    if is_far and gene.evolves and gene.unit_label:
        raise InputError(
            f"{subject} = {number:g}, but that gene runs from {gene.low:g} to {gene.high:g}"
            f" {gene.unit}. Give the number in that unit, or give a Brian2 quantity."
        )


def _in_unit(quantity: Any, unit: str, name: str) -> float:
    ratio = quantity / parse_unit(unit)
    if not getattr(ratio, "is_dimensionless", True):
        raise InputError(f"{name} is {quantity}, which does not fit the unit {unit!r}.")
    return float(f"{float(ratio):.15g}")  # so that 70*mV is 70 mV, and not 70.00000000000001
