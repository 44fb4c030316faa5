"""The comparisons differ as they should. The manual's tests run every example."""

import runpy
from pathlib import Path

from spikemaps.v1 import V1Settings

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_comparisons(tmp_path, capsys):
    example = runpy.run_path(EXAMPLES / "v1_comparisons.py")
    for layers in example["COMPARISONS"].values():
        assert len({V1Settings.resolve(layer) for layer in layers.values()}) == len(layers)
    example["compare"]("contrast", tmp_path, iterations=5)
    assert capsys.readouterr().out.count("similarity to the first") == 6
    assert (tmp_path / "v1_contrast.png").exists()
