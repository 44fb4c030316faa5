"""A model is copied, reared anew and saved again as its user expects, or says why not."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from analysis.maps.sheet_figures import lateral_figure
from analysis.report import Report
from spikemaps import InputError, v1
from spikemaps.aligned import CACHE_LINE
from spikemaps.settings import suggest
from spikemaps.v1 import V1Settings, sections, training
from spikemaps.v1.aftereffect import tilt_aftereffect
from spikemaps.v1.checkpoint import digest
from spikemaps.v1.tuning import size_tuning
from stimuli.retina import gaussians, round_gaussians

SETTINGS = V1Settings(density=8, iterations=4)


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(training, "build_report", lambda *_: Report("", []))
    monkeypatch.setattr(training, "development_movie", lambda *_: b"")


@pytest.fixture
def model():
    model = v1.build(SETTINGS)
    model.train(3)
    return model


class Keeper(v1.Model):
    """It takes no threads, has a parameter of its own, and keeps the arrays that it is given."""

    def __init__(self, settings, rate=1):
        super().__init__(settings)
        self.rate, self.step, self.seed = rate, 1, settings.seed
        self.sums = np.ones((self.grid.side,) * 2)

    def respond(self, image):
        return self.sums * np.mean(image)

    def learn(self, image):
        self.sums += self.rate
        self.iteration += self.step
        return self.respond(image)

    def state(self):
        return {"iteration": self.iteration, "sums": self.sums}

    def restore(self, state):
        self.iteration, self.sums = int(state["iteration"]), state["sums"]

    def count_connections(self):
        return 0


def right(x, y):
    return x > 0


def test_lissom_has_narrower_goggles():
    assert V1Settings(model="lissom", input={"pattern": "goggles"}).input.goggle_blur == 0.25


@pytest.mark.parametrize("kind", ["gcal", "lissom", "spiking"])
def test_copies_and_pickles_are_exact(kind):
    model = v1.build(V1Settings(model=kind, density=12))
    model.train(2)
    models = [copy.deepcopy(model), pickle.loads(pickle.dumps(model)), model]
    for each in models:
        each.sheet.lesion(right)
        each.train(3)
        assert each.afferent.weights.blocks.entries.ctypes.data % CACHE_LINE == 0
    assert len({digest(each.state()) for each in models}) == 1


def test_presets_follow_the_input_unless_they_are_the_users(model):
    def contrast(parent, **inputs):
        return v1.branch(parent, input=inputs).settings.input.contrast

    assert contrast(model, pattern="waves") == 0.1
    assert contrast(model, pattern="waves", contrast=1) == 1
    assert contrast(v1.branch(model, input={"contrast": 0.5}), pattern="waves") == 0.5
    for source in ("waves", round_gaussians):
        model.inputs = source
        assert (model.settings.input.contrast, contrast(model, pattern="goggles")) == (0.1, 1)

    lissom = v1.build(V1Settings(model="lissom", density=8))
    assert v1.branch(lissom, input={"pattern": "natural"}).settings.lgn.gain == 4.7
    reared, image = v1.branch(lissom, input={"pattern": "disks"}), lissom.inputs[0]
    lissom.inputs = "disks"
    assert_array_equal(lissom.lgn_response(image), reared.lgn_response(image))


def test_a_function_that_was_edited_for_later_iterations_is_noticed(tmp_path):
    def run(turn):
        def line(retina, rng, iteration):
            return gaussians(retina, [(0, 0, 0 if iteration < turn else 1.57)])

        model = v1.build(SETTINGS)
        model.inputs = line
        v1.develop(model, tmp_path, quiet=True, iterations=80)

    run(30)
    run(30)
    with pytest.raises(InputError, match="input function have changed"):
        run(60)


def test_a_branch_of_a_subclass_is_alike_and_independent():
    parent = Keeper(SETTINGS, rate=np.array(5))
    parent.step = 2
    child = v1.branch(parent, seed=7)
    child.train(1)
    assert (child.rate, child.step, child.seed) == (5, 2, 7)
    assert (parent.sums.max(), child.sums.max()) == (1, 6)


def test_a_subclass_is_loaded_with_plain_arrays(tmp_path):
    v1.develop(Keeper(SETTINGS), tmp_path, quiet=True)
    assert type(v1.load(tmp_path, kind=Keeper).sums) is np.ndarray
    assert v1.branch(v1.load(tmp_path, kind=partial(Keeper, rate=5))).rate == 5
    with pytest.raises(InputError, match="from the settings alone"):
        v1.load(tmp_path, kind=lambda settings, rate: None)


def test_a_subclass_that_does_not_count_is_refused(tmp_path):
    stuck = Keeper(SETTINGS)
    stuck.step = 0
    with pytest.raises(InputError, match=r"self\.iteration \+= 1"):
        v1.develop(stuck, tmp_path, quiet=True)


def test_misnamed_writes_are_refused(model):
    for owner, key, remedy in [
        (model, "plastic", r"\['afferent'\]\.plastic"),
        (model, "input", r"Set model\.inputs\."),
        (model, "inhibitory_strength", r"\['inhibitory'\]\.strength"),
        (model.inputs, "contrast", r"v1\.branch"),
    ]:
        with pytest.raises(InputError, match=remedy):
            setattr(owner, key, 0)

    class Mine(v1.SheetModel):
        pass

    Mine(SETTINGS).plastic = False


def test_one_threshold_for_all_leaves_a_lesion(model):
    intact = model.thresholds.copy()
    model.sheet.lesion(right)
    model.sheet.thresholds = 0.25
    assert_array_equal(model.thresholds, np.where(model.grid.select(right), np.inf, 0.25))
    model.sheet.thresholds = intact
    assert model.sheet.alive.all()


def test_a_model_is_saved_again_but_not_over_another(model, tmp_path):
    v1.save(model, tmp_path)
    stale, child = v1.load(tmp_path), v1.branch(model)
    model.train(2)
    assert v1.save(model, tmp_path).history.iteration.values.tolist() == [3, 5]
    model.sheet.lesion(right)
    v1.save(model, tmp_path)
    for other in (stale, child):
        other.train(4)
        with pytest.raises(InputError, match="holds another model"):
            v1.save(other, tmp_path)
    assert digest(v1.load(tmp_path).state()) == digest(model.state())


def test_probes_check_their_arguments(model):
    with pytest.raises(InputError, match=r"np\.radians"):
        tilt_aftereffect(model, [-20, 20])
    assert size_tuning(model, (4, 4), [0.1, 0.3], phases=2).response.shape == (1, 2)
    with pytest.raises(InputError, match="units is"):
        size_tuning(model, [(4, 4), (1,)], [0.1])


@pytest.mark.parametrize("kind", ["gcal", "spiking"])
def test_a_projection_may_lose_every_connection(kind, tmp_path):
    model = v1.build(V1Settings(model=kind, density=12, excitatory={"strength": 0.5}))
    model.inhibitory.prune(0.99)
    model.train(1)
    v1.save(model, tmp_path)
    assert v1.load(tmp_path).inhibitory.count() == 0


def test_dead_units_are_dark_among_lateral_weights():
    figure = lateral_figure(np.array([[0, np.nan]] * 2), {(0, 0): np.ones((2, 2))})
    *colour, opacity = figure.axes[0].images[0].get_array()[0, 1]
    assert max(colour) < 0.5 < opacity


def test_a_closed_eye_shows_in_the_report():
    model = v1.build(v1.V1Settings(density=12, input={"eyes": 2}))
    model.lgn.lesion(True, eye=0)
    model.sheet.thresholds = 100
    units = [(6, 6)]
    weights, responses, *_, parts = sections.sheet_sections(model, v1.measure_maps(model), units)
    titles = [axes.get_title() for axes in weights.content[0].figure.axes]
    assert titles[:2] == ["afferent, left eye, ON − OFF", "afferent, right eye, ON − OFF"]
    assert np.ptp(responses.content[0].figure.axes[1].images[0].get_array()) > 0
    assert [row[2] for row in parts.content[0].rows[:2]] == [model.lgn.grid.side**2, 0]
    assert "even at full contrast" in sections.tuning_section(model, units).content[0].caption
    with pytest.raises(InputError, match="from 0 to 1"):
        v1.tuning_curves(model, [20, 100])


def test_a_misplaced_or_misspelt_setting_gets_its_place():
    with pytest.raises(InputError, match=r"belongs under input, as in input=\{'eyes': ...\}"):
        v1.V1Settings.resolve({"eyes": 2})
    assert "'afferent_A_plus'" in suggest(
        "afferent_Aplus", ["afferent_tau_plus", "afferent_A_plus"]
    )
