"""Each example runs, cut short, and draws its figure."""

import runpy
from pathlib import Path

import pytest

from analysis.report import Report
from spikemaps.v1 import V1Settings, training

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("retinotopy", {"iterations": 5}),
        ("normalisation", {"iterations": 5}),
        ("full_size", {"iterations": 5, "area": 0.5}),
        ("rearing", {"prenatal": 2, "postnatal": 2}),
    ],
)
def test_example(name, options, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "build_report", lambda *_: Report("", []))
    runpy.run_path(EXAMPLES / f"v1_{name}.py")["main"](out=tmp_path, **options)
    assert (tmp_path / f"v1_{name}.png").exists()


def test_comparisons(tmp_path, capsys):
    example = runpy.run_path(EXAMPLES / "v1_comparisons.py")
    for layers in example["COMPARISONS"].values():
        assert len({V1Settings.resolve(layer) for layer in layers.values()}) == len(layers)
    example["compare"]("contrast", tmp_path, iterations=5)
    assert capsys.readouterr().out.count("similarity to the first") == 6
    assert (tmp_path / "v1_contrast.png").exists()
