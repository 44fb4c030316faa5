"""Settings of the sheet model. Lengths are in sheet units, in which V1 is `area` wide.

The defaults are GCAL as published by Stevens et al. (2013). `model` and `input` select a preset
that lies under whatever else is given, so ``V1Settings(model="lissom", density=96)`` is complete.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from spikemaps.reading import Variable
from spikemaps.settings import Settings, merge
from spikemaps.v1.presets import PATTERNS, PICTURES, preset
from spikemaps.v1.spiking_settings import SpikingSettings, STDPSettings

if TYPE_CHECKING:
    from spikemaps.v1.geometry import Grid

LGN_RADIUS = 0.375
FUNCTION = "<function>"  #: the `input.pattern` of a model that learns from a function


class InputSettings(Settings):
    pattern: str = Field(
        default="gaussians",
        description="gaussians, round, signed, waves, disks, noise, natural, scenes, landscapes,"
        " goggles, or an image or a folder of images",
    )
    variable: Variable = None
    contrast: float = Field(
        default=1.0, gt=0, le=10, description="The contrast of the inputs, where 1 is 100%"
    )
    separation: float = Field(
        default=0.0, ge=0, description="The least distance between the centres of two Gaussians"
    )
    wave_noise: float = Field(
        default=0.5, ge=0, description="The height of a wave's noise, relative to that of its disk"
    )
    rotate: bool = Field(default=True, description="Turn photographs at random")
    goggle_blur: float = Field(
        default=1.25,
        gt=0,
        le=10,
        description="The width σ of the goggles' vertical blur. Sideways it is a tenth of that",
    )
    prenatal_iterations: int = Field(
        default=0, ge=0, description="How many of the first iterations see the prenatal pattern"
    )
    prenatal_pattern: str = Field(
        default="waves", description="The pattern that the prenatal iterations see"
    )
    eyes: int = Field(
        default=1,
        ge=1,
        le=2,
        description="The number of eyes. With 2, an ocular dominance map grows",
    )
    dimmest_eye: float = Field(
        default=0.3,
        ge=0,
        le=1,
        description="The least brightness of one eye. The brightnesses of both add up to 2",
    )
    lags: int = Field(
        default=1,
        ge=1,
        le=8,
        description="How many frames of motion V1 sees at once. With 4, a direction map grows",
    )
    speed: float = Field(
        default=2 / 24, ge=0, description="The distance that a pattern moves between frames"
    )

    @model_validator(mode="before")
    @classmethod
    def _keep_the_goggles_of_old_runs(cls, given: Any) -> Any:
        """Saved settings that lack this one key are from a release with less blur."""
        if not (isinstance(given, Mapping) and "goggles" in given.values()):
            return given
        is_old = set(cls.model_fields) - {"variable", *given} == {"goggle_blur"}
        return {**given, "goggle_blur": 0.25} if is_old else given

    @property
    def photographic(self) -> bool:
        return self.pattern in PICTURES or self.pattern not in PATTERNS

    @property
    def channels(self) -> int:
        """LGN sheets: ON and OFF for each eye and lag."""
        return 2 * self.eyes * self.lags


class LGNSettings(Settings):
    retina_density: float = Field(
        default=24.0,
        ge=8,
        le=1000,
        description="The number of photoreceptors along one unit of length",
    )
    density: float = Field(
        default=24.0, ge=8, le=1000, description="The number of LGN cells along one unit of length"
    )
    margin: float = Field(
        default=0.75, ge=0, le=10, description="How far the LGN extends beyond V1 on each side"
    )
    centre_sigma: float = Field(
        default=0.036925, gt=0, description="The width σ of the centre of an LGN cell's field"
    )
    surround_sigma: float = Field(
        default=0.1477, gt=0, description="The width σ of that field's surround"
    )
    gain: float = Field(default=13.98, gt=0, description="γ_L, the gain of the LGN's input")
    gain_control: bool = Field(
        default=True, description="Divide each LGN response by its neighbours' activity"
    )
    saturate: bool = Field(default=False, description="Clip LGN responses at 1")


class ProjectionSettings(Settings):
    radius: float = Field(gt=0, description="The radius of a connection field")
    sigma: float = Field(
        gt=0, description="The width σ of the Gaussian envelope of the initial weights"
    )
    random: bool = Field(description="Multiply that envelope by uniform noise")
    strength: float = Field(ge=0, description="γ, the gain of the projection")
    learning_rate: float = Field(
        ge=0,
        le=1000,
        description="The learning rate α, which is divided among the connections of one field",
    )


class AfferentSettings(ProjectionSettings):
    normalisation: float = Field(
        default=0.0,
        ge=0,
        description="γ_n. The drive is divided by 1 + γ_n × the field's mean input",
    )


class ResponseSettings(Settings):
    threshold: float = Field(
        default=0.2, description="The threshold θ, or its starting value if homeostasis is on"
    )
    saturation: float | None = Field(
        default=None, description="θ_u, the drive at which LISSOM's response reaches 1"
    )
    steps: int = Field(
        default=16,
        ge=1,
        le=1000,
        description="How many steps activity settles for. The first has only afferent input",
    )
    homeostasis: bool = Field(
        default=True, description="Adapt each unit's threshold to reach the target activity"
    )
    target_activity: float = Field(
        default=0.024, gt=0, description="The mean activity that homeostasis aims at"
    )
    threshold_rate: float = Field(
        default=0.01, ge=0, description="How fast homeostasis moves the threshold"
    )
    smoothing: float = Field(
        default=0.991,
        ge=0,
        lt=1,
        description="The share of a unit's mean activity that is kept at each input",
    )

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.saturation is not None and self.saturation <= self.threshold:
            raise ValueError(f"saturation is {self.saturation}; set it above the threshold.")
        return self


class Change(Settings):
    """Values that take effect once `iteration` inputs have been learned."""

    iteration: int = Field(ge=0, description="How many inputs are learned before this change")
    excitatory_radius: float | None = Field(
        default=None, gt=0, description="A smaller excitatory.radius"
    )
    threshold: float | None = Field(default=None, description="A new response.threshold")
    saturation: float | None = Field(default=None, description="A new response.saturation")
    steps: int | None = Field(default=None, ge=1, le=1000, description="A new response.steps")
    afferent_rate: float | None = Field(
        default=None, ge=0, le=1000, description="A new afferent.learning_rate"
    )
    excitatory_rate_per_connection: float | None = Field(
        default=None,
        ge=0,
        le=1000,
        description="A new learning rate for each excitatory connection",
    )
    inhibitory_rate: float | None = Field(
        default=None, ge=0, le=1000, description="A new inhibitory.learning_rate"
    )
    inhibitory_strength: float | None = Field(
        default=None, ge=0, description="A new inhibitory.strength"
    )
    prune_below: float | None = Field(
        default=None, gt=0, lt=1, description="Remove the inhibitory weights below this"
    )


class V1Settings(Settings):
    """Everything that decides a run's result.

    Besides the keys below, it takes each table of the map settings as a dict, as in
    ``V1Settings(model="gcal", input={"eyes": 2})``.
    """

    model: Literal["gcal", "lissom", "spiking", "stdp", "l", "al", "gcl"] = Field(
        default="gcal", description="The model to grow. l, al and gcl are reduced forms of GCAL"
    )
    iterations: int = Field(default=20_000, ge=0, description="How many inputs to learn from")
    density: float = Field(
        default=48.0,
        ge=4,
        le=1e5,
        description="The number of V1 units along one unit of length. The GCAL paper has 98",
    )
    area: float = Field(
        default=1.0,
        ge=0.25,
        le=1000,
        description="The width of V1, in those units of length. The GCAL paper has 1.5",
    )
    periodic: bool = Field(
        default=False, description="Join the opposite edges of every sheet, which makes it a torus"
    )
    seed: int = Field(default=0, ge=0, description="Decides the inputs and the initial weights")
    weight_seed: int | None = Field(
        default=None, ge=0, description="Decides the initial weights alone, in place of seed"
    )
    snapshot_interval: int = Field(
        default=1000,
        ge=1,
        description="How many iterations pass between two measurements of the map",
    )
    input: InputSettings = InputSettings()
    lgn: LGNSettings = LGNSettings()
    afferent: AfferentSettings
    excitatory: ProjectionSettings
    inhibitory: ProjectionSettings
    response: ResponseSettings = ResponseSettings()
    spiking: SpikingSettings | None = None
    stdp: STDPSettings | None = None
    schedule: tuple[Change, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _lay_over_preset(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        given = {k: v.as_dict() if isinstance(v, Settings) else v for k, v in given.items()}
        if isinstance(given.get("model"), str):
            given["model"] = given["model"].lower()
        try:
            inputs = InputSettings.model_validate(merge(given.get("input") or {}))
        except (ValidationError, AttributeError):
            inputs = InputSettings()  # the field's own validation reports the fault
        return merge(preset(given.get("model"), inputs), given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.cortex.side < 4:
            raise ValueError(f"density × area is {self.density * self.area:g}; make it 4 or more.")
        for table in ("spiking", "stdp"):
            if (getattr(self, table) is None) == (self.model == table):
                raise ValueError(
                    f"the [{table}] table is for model = {table!r}; remove one of them."
                )
        if self.stdp:
            self._check_stdp()
        if self.spiking and (self.schedule or self.response.saturation is not None):
            raise ValueError("the spiking model takes no schedule or saturation; remove them.")
        for change in self.schedule:
            self._check_change(change)
        if self.periodic:
            self._check_torus()
        return self

    def _check_stdp(self) -> None:
        unused = {
            "periodic": self.periodic,
            "schedule": self.schedule,
            "response": self.response != ResponseSettings(),
            "afferent.normalisation": self.afferent.normalisation,
        }
        for name in ("excitatory", "inhibitory"):
            for key in ("learning_rate", "random"):
                unused[f"{name}.{key}"] = getattr(getattr(self, name), key)
        for key, is_given in unused.items():
            if is_given:
                raise ValueError(f"{key} is set, but the stdp model has no use for it; remove it.")

    def _check_change(self, change: Change) -> None:
        reshapes = change.excitatory_radius or change.excitatory_rate_per_connection
        if reshapes and not self.excitatory.learning_rate:
            raise ValueError(
                f"the change at iteration {change.iteration} alters excitatory connections, which"
                " are fixed; give excitatory.learning_rate a value above 0."
            )
        threshold, saturation = change.threshold, change.saturation
        if saturation is None:
            valid = threshold is None or self.response.saturation is None
        else:
            valid = threshold is not None and saturation > threshold
        if not valid:
            raise ValueError(
                f"the change at iteration {change.iteration} has threshold {threshold} and"
                f" saturation {saturation}; give both, with saturation the greater."
            )

    def _check_torus(self) -> None:
        radii = (LGN_RADIUS, self.afferent.radius, self.excitatory.radius, self.inhibitory.radius)
        if self.area < 2 * max(radii) + 0.05:
            raise ValueError(
                f"area is {self.area:g}, so periodic fields would overlap themselves; use"
                f" {2 * max(radii) + 0.05:g} or more."
            )
        for density in (self.lgn.density, self.lgn.retina_density):
            if not math.isclose(self.area * density, round(self.area * density)):
                raise ValueError(
                    f"area is {self.area:g}, but a periodic sheet needs a whole number of cells at"
                    f" density {density:g}; try {round(self.area * density) / density:.10g}."
                )

    @property
    def cortex(self) -> "Grid":
        return self._grid(self.area, self.density)

    @property
    def thalamus(self) -> "Grid":
        margin = 0 if self.periodic else self.lgn.margin
        return self._grid(self.area + 2 * margin, self.lgn.density)

    @property
    def retina(self) -> "Grid":
        margin = 0 if self.periodic else LGN_RADIUS
        return self._grid(self.thalamus.width + 2 * margin, self.lgn.retina_density)

    def _grid(self, width: float, density: float) -> "Grid":
        from spikemaps.v1.geometry import Grid  # it needs NumPy, for which --help must not wait

        return Grid(width, density, self.periodic)


def for_rearing(settings: V1Settings, changes: Mapping[str, Any]) -> V1Settings:
    """`settings` with `changes`, in which the old input's presets give way to the new input's.

    A function has no presets. It keeps those of the input before it, which may have been any.
    """
    old, new = settings.input, V1Settings.resolve(settings.as_dict(), changes).input
    followed: dict[str, Any] = {}
    if new.pattern != FUNCTION:
        patterns = PATTERNS if old.pattern == FUNCTION else (old.pattern,)
        earlier = [preset(settings.model, old.model_copy(update={"pattern": p})) for p in patterns]
        for table, key in (("input", "contrast"), ("lgn", "gain")):
            default = V1Settings.field(f"{table}.{key}").default
            *before, after = (
                layer.get(table, {}).get(key, default)
                for layer in (*earlier, preset(settings.model, new))
            )
            if getattr(getattr(settings, table), key) in before:
                followed[table] = {key: after}
    return V1Settings.resolve(settings.as_dict(), followed, changes)
