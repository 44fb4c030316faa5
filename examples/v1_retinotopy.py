"""LISSOM before and after training: round Gaussians refine retinotopy, oriented ones fold it."""

from pathlib import Path

import numpy as np
import typer

from analysis.maps.sheet_figures import responses_figure, retinotopy_figure
from spikemaps import v1
from spikemaps.v1.inputs import retina_of
from spikemaps.v1.probes import retinotopy
from stimuli.retina import ELONGATED, ROUND, gaussians


def main(out: Path = Path("runs"), iterations: int = 10_000) -> None:
    out.mkdir(parents=True, exist_ok=True)
    grids = {}
    for pattern, sigmas in {"round": ROUND, "gaussians": ELONGATED}.items():
        model = v1.build(v1.V1Settings(model="lissom", density=96, input={"pattern": pattern}))
        image = gaussians(retina_of(model.settings), [(0, 0, np.pi / 4)], sigmas)[0]
        grids["Untrained"], responses = retinotopy(model), {}
        for stage, count in {"Untrained": 0, "Trained": iterations}.items():
            model.train(count)
            responses[f"{stage}, initial"] = model.respond(image, settled=False)
            responses[f"{stage}, settled"] = model.respond(image)
        grids[f"Trained on {pattern}"] = retinotopy(model)
        on, off = model.lgn_response(image)
        responses_figure(image, on - off, responses).savefig(out / f"v1_responses_{pattern}.png")
    retinotopy_figure(grids).savefig(out / "v1_retinotopy.png")
    print(f"Drew the responses and the retinotopy in {out}")


if __name__ == "__main__":
    typer.run(main)
