"""What a model builder returns, and how a genome becomes the values of its variables."""

import importlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import brian2
import numpy as np
from brian2.core.variables import ArrayVariable

from spikemaps.errors import InputError
from spikemaps.mstd.settings import Gene, NetworkSettings
from spikemaps.settings import suggest

Genome = Mapping[str, float]  # by gene name, in each gene's own unit
Values = dict[tuple[str, str], Any]  # by object and variable name, in SI units

_UNITS = {"1": 1, "ms": brian2.ms, "s": brian2.second, "Hz": brian2.Hz, "mV": brian2.mV}
_REQUIRED = {"mt": "rate", "mstd": "spike_count", "afferent": "w"}


@dataclass(frozen=True)
class Model:
    """A network and its genes.

    Attributes
    ----------
    network
        It must hold a NeuronGroup ``mt`` with a variable `rate`, a NeuronGroup ``mstd`` that counts
        its spikes in `spike_count`, and Synapses ``afferent`` between them with weights `w`.
        Learning must stop at `learning_until`, a variable of whichever objects need it.
    genes
        A gene called ``x`` or ``object_x`` sets the variable `x` (of that object).
    start
        Gives the values that depend on genes in other ways, such as start weights. It takes the
        genome in SI units, and a random generator.
    """

    network: brian2.Network
    genes: Mapping[str, Gene]
    start: Callable[[Genome, np.random.Generator], Values]

    def __post_init__(self) -> None:
        for owner, name in _REQUIRED.items():
            if (owner, name) not in self.variables:
                raise InputError(f"The model needs an object {owner!r} with a variable {name!r}.")
        if not self.named("learning_until"):
            raise InputError("The model needs a variable `learning_until`, to stop its learning.")

    @cached_property
    def variables(self) -> dict[tuple[str, str], Any]:
        """The variables that the model's equations declare, by object and variable name."""
        return {
            (obj.name, name): variable
            for obj in self.network.sorted_objects
            if isinstance(obj, brian2.NeuronGroup | brian2.Synapses)
            for name, variable in obj.variables.items()
            if isinstance(variable, ArrayVariable)
            and variable.owner.name == obj.name
            and name == variable.name
            and not (variable.read_only or name.startswith("_"))
        }

    def assign(self, values: Values) -> None:
        for key, value in values.items():
            self.variables[key].set_value(value)

    def named(self, name: str) -> list[tuple[str, str]]:
        """The variables that a gene of this name sets."""
        return [key for key in self.variables if name in (key[1], "_".join(key))]


class Expression:
    """Turns genomes into values, for one model and one table of genes."""

    def __init__(self, model: Model, genes: Mapping[str, Gene]) -> None:
        self._start, self._genes = model.start, genes
        # General names first, so that `object_x` wins over `x`.
        self._targets = {key: name for name in sorted(genes, key=len) for key in model.named(name)}
        for name in genes:
            _check_gene(name, genes, model, sets_a_variable=name in self._targets.values())
        for key, name in self._targets.items():
            if not brian2.have_same_dimensions(model.variables[key].dim, _UNITS[genes[name].unit]):
                raise InputError(
                    f"genes.{name}.unit is {genes[name].unit!r}, which does not fit the variable"
                    f" {key[1]} of {key[0]}. Give the unit of its bounds."
                )

    def __call__(self, genome: Genome, rng: np.random.Generator) -> Values:
        """`genome` holds the evolving genes; the fixed and the copied ones are filled in."""
        si = {
            name: value * float(_UNITS[self._genes[name].unit])
            for name, value in complete(genome, self._genes).items()
        }
        return {key: si[name] for key, name in self._targets.items()} | self._start(si, rng)


def _check_gene(name: str, genes: Mapping[str, Gene], model: Model, sets_a_variable: bool) -> None:
    gene, own = genes[name], model.genes.get(name)
    if own is None and not sets_a_variable:
        raise InputError(
            f"genes.{name} would set no variable, or only such as have genes of their own;"
            f" {suggest(name, [*model.genes])}"
        )
    if own is not None and not sets_a_variable and gene.unit != own.unit:
        raise InputError(f"genes.{name}.unit is {gene.unit!r}. Give it in {own.unit!r}.")
    original = genes.get(gene.same_as or name)
    if original is None or original.same_as or original.unit != gene.unit:
        raise InputError(
            f"genes.{name}.same_as is {gene.same_as!r}. Name a gene with its own bounds, and with"
            f" the unit {gene.unit!r}."
        )


def middle(genes: Mapping[str, Gene]) -> dict[str, float]:
    """The genome in the middle of every range."""
    return {
        name: (gene.low * gene.high) ** 0.5 if gene.scale == "log" else (gene.low + gene.high) / 2
        for name, gene in genes.items()
    }


def complete(genome: Genome, genes: Mapping[str, Gene]) -> dict[str, float]:
    """The values of all genes, given those of the evolving ones."""
    own = {name: genome[name] if gene.evolves else gene.low for name, gene in genes.items()}
    return {name: own[gene.same_as or name] for name, gene in genes.items()}


Builder = Callable[[NetworkSettings, np.ndarray, np.random.Generator], Model]


def find_builder(name: str) -> Builder:
    module, _, function = name.partition(":")
    if module == "__main__":
        raise InputError(f"Setting model is {name!r}. Workers must import it: move it to a module.")
    try:
        builder = getattr(importlib.import_module(module), function)
        inspect.signature(builder).bind("settings", "pixels", "rng")
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"Setting model is {name!r}, but that cannot be loaded: {error}. Name a builder as"
            " module:function, which takes (settings, pixels, rng) and is installed or in the"
            " current folder."
        ) from error
    return builder
