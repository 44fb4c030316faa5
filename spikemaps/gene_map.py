"""How a genome becomes the values of a Brian2 network's variables."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import brian2
import numpy as np

from spikemaps.backends.population import Population
from spikemaps.backends.simulated import Key, Values
from spikemaps.errors import InputError
from spikemaps.genes import Gene, Genome, complete
from spikemaps.settings import suggest
from spikemaps.units import parse_unit

Start = Callable[[Genome, np.random.Generator], Values]


class GeneMap:
    """Calling it turns a genome into values. A gene ``x`` or ``object_x`` sets the variable `x`.

    Parameters
    ----------
    variables
        The network's, by object and variable name.
    start
        Gives the values that depend on genes in other ways, from the genome in SI units.
    known
        The genes that `start` was written for, which need set no variable themselves.

    Attributes
    ----------
    targets
        The name of the gene that sets each variable.
    """

    def __init__(
        self,
        variables: Mapping[Key, Any],
        genes: Mapping[str, Gene],
        start: Start | None = None,
        known: Mapping[str, Gene] | None = None,
    ) -> None:
        self._start, self._genes = start, genes
        self._scales = {name: float(parse_unit(gene.unit)) for name, gene in genes.items()}
        # General names first, so that `object_x` wins over `x`.
        self.targets = {
            key: name for name in sorted(genes, key=len) for key in variables_named(name, variables)
        }
        for name in sorted(genes.keys() - self.targets.values()):
            winners = sorted({self.targets[key] for key in variables_named(name, variables)})
            if winners and name not in (known or {}):
                raise InputError(
                    f"genes.{name} would set no variable, since the more specific"
                    f" {', '.join(winners)} would win. Use either name alone, and in a lesion the"
                    " name that the problem has."
                )
            _require_known(name, genes[name], known or {}, variables)
        for key, name in self.targets.items():
            if not brian2.have_same_dimensions(variables[key].dim, parse_unit(genes[name].unit)):
                raise InputError(
                    f"genes.{name}.unit is {genes[name].unit!r}, which does not fit the variable"
                    f" {key[1]} of {key[0]}, in {brian2.get_unit(variables[key].dim)!r}."
                    " Give the unit of its bounds."
                )

    def __call__(self, genome: Genome, rng: np.random.Generator | None = None) -> Values:
        """Genes that are fixed or copied are filled in. `rng` is for `start`, if there is one."""
        return self._values(self._in_si(genome), rng)

    def population(
        self, genomes: Iterable[Genome], new_rng: Callable[[], Any] = lambda: None
    ) -> Population:
        """The values of all `genomes`. Each gets a generator from `new_rng`, all in one state."""
        return Population([*map(self._in_si, genomes)], lambda si: self._values(si, new_rng()))

    def _in_si(self, genome: Genome) -> Genome:
        scales = self._scales
        return {name: value * scales[name] for name, value in complete(genome, self._genes).items()}

    def _values(self, si: Genome, rng: np.random.Generator | None) -> Values:
        values = {key: si[name] for key, name in self.targets.items()}
        if self._start is None:
            return values
        assert rng is not None
        return values | self._start(si, rng)


def variables_named(name: str, variables: Iterable[Key]) -> list[Key]:
    """Those of `variables` that a gene of this name sets."""
    return [key for key in variables if name in (key[1], "_".join(key))]


def _require_known(
    name: str, gene: Gene, known: Mapping[str, Gene], variables: Iterable[Key]
) -> None:
    """For a gene that sets no variable itself."""
    if name not in known and name.rpartition("_")[2] == "delay":
        raise InputError(
            f"genes.{name} would set a synaptic delay, which no gene can. Search once for each"
            " delay, or use a Problem whose function builds and runs the network itself."
        )
    if name not in known:
        raise InputError(
            f"genes.{name} would set no variable;"
            f" {suggest(name, [*known] or [*map('_'.join, variables)])} A gene can set a constant"
            " once the equations declare it, like `tau : second (constant)`."
        )
    if gene.unit != known[name].unit:
        raise InputError(f"genes.{name}.unit is {gene.unit!r}. Give it in {known[name].unit!r}.")
