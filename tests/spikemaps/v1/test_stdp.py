import copy
import runpy
from pathlib import Path

import brian2
import numpy as np
import pytest
from brian2 import ms, second
from numpy.testing import assert_allclose, assert_array_equal

import spikemaps
from analysis.maps.measures import spectrum
from analysis.maps.smoothness import neighbour_difference
from analysis.report import Report
from spikemaps import InputError, v1
from spikemaps.mstd.equations import Equations


def small(**changes):
    """The size at which the manual's commands run too, so that they share one kernel."""
    return v1.V1Settings.resolve({"model": "stdp", "density": 12}, changes)


def weights(model):
    return model.network["afferent"].w[:].copy()


def assert_same_state(first, second):
    assert first.state().keys() == second.state().keys()
    for name, values in first.state().items():
        assert_array_equal(second.state()[name], values, err_msg=name)


def test_it_grows_a_map_from_unoriented_weights():
    model = v1.build(v1.V1Settings(model="stdp"), threads=1)
    start = v1.measure_maps(model)
    model.train(6000)
    grown = v1.measure_maps(model)
    assert np.degrees(neighbour_difference(start.preference.values)) > 40
    assert np.degrees(neighbour_difference(grown.preference.values)) < 20
    assert spectrum(grown.preference.values).hollowness > 0.5
    assert grown.selectivity.mean() > 3 * start.selectivity.mean()

    from_spikes, _, spikes = model.report_sections(grown)
    name, hollowness, _, _, similarity = from_spikes.content[-1].rows[-1]
    assert name == "Spikes"
    assert min(hollowness, similarity) > 0.7
    lgn, excitatory, _ = spikes.content[-1].rows
    assert float(lgn[-1]) == pytest.approx(1, abs=0.1)  # the CV₂ of a Poisson process
    assert 1 < float(excitatory[2]) < 5  # Hz


def test_the_fused_run_is_brians_on_replayed_inputs():
    def prepared():
        network = v1.stdp_network(small(lgn={"density": 12}), inputs=20, dtype=np.float64)
        network.add(brian2.SpikeMonitor(network[n], name=f"{n}_spikes") for n in groups)
        return network

    groups, duration = ("lgn", "v1", "interneurons"), 1.2 * second  # past a change of the weights
    brians, fused = prepared(), prepared()
    start = brians["afferent"].w[:].copy()
    brian2.seed(0)
    brians.run(duration, namespace={})
    lgn = brians["lgn_spikes"]
    train = spikemaps.SpikeTrain(np.rint(lgn.t / lgn.clock.dt).astype(int), lgn.i[:])
    spikemaps.fuse(fused, namespace={}, replay={"lgn": train}).run(duration)
    for name in groups:
        ours, theirs = fused[f"{name}_spikes"], brians[f"{name}_spikes"]
        assert theirs.num_spikes > 50
        assert_array_equal([ours.i[:], ours.t_[:]], [theirs.i[:], theirs.t_[:]])
    assert np.abs(brians["afferent"].w[:] - start).max() > 0.01 * start.mean()
    assert_allclose(fused["afferent"].w[:], brians["afferent"].w[:], rtol=1e-9, atol=1e-14)


def test_it_learns_by_the_code_of_mstd():
    network, mstd = v1.build(small()).network, Equations()
    code = {getattr(obj, "abstract_code", None) for obj in network.sorted_objects}
    assert {mstd.weight_update, mstd.homeostasis.format(rate="R")} <= code
    assert network["afferent"].pre.code == mstd.on_pre.format(p="afferent", conductance="g_e")
    assert network["afferent"].post.code == mstd.on_post.format(p="afferent")


def test_a_stopped_and_probed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    unbroken = v1.build(small())
    start = weights(unbroken)
    unbroken.train(105)
    assert (weights(unbroken) != start).any()

    # The manual's tests draw the report, which takes seconds.
    monkeypatch.setattr("spikemaps.v1.training.build_report", lambda *_: Report("", []))
    v1.develop(small(iterations=47), tmp_path, quiet=True)  # it stops in the middle of a second
    resumed = v1.load(tmp_path)
    assert resumed.respond(resumed.inputs[0]).any()
    resumed.train(1)
    resumed.learn(resumed.inputs[48])
    resumed.train(56)
    assert_same_state(unbroken, resumed)


def test_writes_take_effect_or_are_refused():
    model = v1.build(small())
    image = model.inputs[0] + model.inputs[1]
    inhibited = model.respond(image)
    assert_array_equal(model.respond(image), inhibited)
    model.network["inhibitory"].w *= 0.01
    assert model.respond(image).sum() > 2 * inhibited.sum()
    model.network["afferent"].w = 0
    assert not v1.branch(model).respond(image).any()
    assert not model.afferent.weights_to(3, 3).any()
    with pytest.raises(ValueError, match="read-only"):
        model.afferent.weights_to(3, 3)[:] = 1
    with pytest.raises(InputError, match=r"model\.thresholds cannot be set"):
        model.thresholds = np.inf


def test_the_defaults_lie_in_the_ranges_of_the_search():
    example = runpy.run_path(Path(__file__).parents[3] / "examples/evolve_stdp.py")
    defaults, genome = v1.V1Settings(model="stdp").as_dict(), {}
    for name, gene in example["GENES"].items():
        table, key = name.split("_", 1)
        genome[name] = defaults[table][key]
        assert gene.low <= genome[name] <= gene.high
    score = example["score"]
    score.__globals__.update(DENSITY=12, ITERATIONS=40)
    assert score(genome, np.random.default_rng(0)) < 0.5  # so few inputs grow no map
    assert np.isnan(score(genome | {"excitatory_strength": 20}, np.random.default_rng(0)))


def test_a_field_lies_where_its_cell_looks():
    model = v1.build(small())
    field = model.afferent.weights_to(0, 11)
    rows, columns = np.nonzero(field[0])
    centres = model.afferent.field.centres
    assert (rows.mean(), columns.mean()) == (centres[0], centres[11])
    assert field.sum() == pytest.approx(model.settings.afferent.strength)


def test_runaway_activity_is_stopped():
    model = v1.build(small(excitatory={"strength": 20}))
    with pytest.raises(InputError, match=r"ran away .* lower excitatory\.strength \(now 20\)"):
        model.train(100)


def test_a_cell_of_ones_own_is_used():
    cell = {
        "equations": """dv/dt = (g_e - g_i + bias) / (10*ms) : 1
                        dg_e/dt = -g_e / (5*ms) : 1
                        dg_i/dt = -g_i / (5*ms) : 1
                        bias : 1""",
        "threshold": "v > 0.99",
        "reset": "v = 0",
        "start": "bias = 0.5",
        "refractory_ms": 0,
    }
    silent = {"strength": 0}
    settings = small(
        stdp={"excitatory_cell": cell}, afferent=silent, excitatory=silent, inhibitory=silent
    )
    network = v1.stdp_network(settings, inputs=1, dtype=np.float64)
    network.run(45 * ms, namespace={})
    assert_array_equal(network["v1"].spike_count[:], 2)  # one in every 20 ms


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"stdp": {"excitatory_cell": {"threshold": "v > 1"}}}, "stdp.excitatory_cell .*unit"),
        ({"stdp": {"inhibitory_cell": {"start": "u = 0"}}}, r"stdp.inhibitory_cell .*\bu\b"),
        ({"stdp": {"inhibitory_cell": {"equations": "v : volt"}}}, "spikes raise g_e"),
        ({"stdp": {"input_ms": 30}}, "input_ms is 30.0; use a number that divides 1000"),
        ({"stdp": {"step_ms": 0.3}}, "multiple of step_ms"),
        ({"inhibitory": {"learning_rate": 0.3}}, "inhibitory.learning_rate is set"),
        ({"response": {"threshold": 0.1}}, "response is set"),
        ({"periodic": True}, "periodic is set"),
        ({"model": "gcal", "stdp": {"alpha": 1}}, "table is for model = 'stdp'"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        v1.build(small(**changes))


def test_a_change_that_saving_would_lose_is_refused():
    model = v1.build(small())
    model.network.add(brian2.SpikeMonitor(model.network["v1"], name="mine"))
    model.state()
    with pytest.raises(InputError, match=r"Use v1\.branch"):
        copy.deepcopy(model)
    model.network["excitatory"].delay = 3 * ms
    with pytest.raises(InputError, match="'excitatory' was added, removed"):
        v1.branch(model)
    model.network["excitatory"].delay = 0 * ms
    model.network["afferent"].w = np.nan
    with pytest.raises(InputError, match="holds NaN"):
        model.state()


def test_measuring_leaves_added_monitors_alone():
    model = v1.build(small())
    model.network.add(mine := brian2.SpikeMonitor(model.network["lgn"], name="mine"))
    assert len(model.spikes(model.inputs[1])[0].times) > 0
    assert (mine.num_spikes, mine.active) == (0, True)
