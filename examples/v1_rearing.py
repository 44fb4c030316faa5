"""Retinal waves before birth, images after: the map keeps its layout and takes the images' bias."""

from pathlib import Path

import typer

from analysis.maps.figures import comparison_figure
from analysis.maps.measures import orientation_histogram, similarity
from spikemaps import v1


def main(
    images: str = "natural", out: Path = Path("runs"), prenatal: int = 6000, postnatal: int = 4000
) -> None:
    worlds = {
        "Turned images": {"pattern": images},
        "Upright images": {"pattern": images, "rotate": False},
        "Vertical goggles": {"pattern": "goggles"},
    }
    maps = {}
    for world, inputs in worlds.items():
        model = v1.build(v1.V1Settings(input=inputs | {"prenatal_iterations": prenatal}))
        for stage, count in {"At birth": prenatal, world: postnatal}.items():
            model.train(count)
            found = v1.measure_maps(model)
            maps[stage] = found.preference.values, found.selectivity.values

    for stage, (preference, selectivity) in maps.items():
        _, shares = orientation_histogram(preference, bins=4)
        print(
            f"{stage:17} selectivity {selectivity.mean():.3f}"
            f"  similarity to birth {similarity(preference, maps['At birth'][0]):5.2f}"
            f"  horizontal {shares[0]:.0%}  vertical {shares[2]:.0%}"
        )
    out.mkdir(parents=True, exist_ok=True)
    comparison_figure(maps, histograms=True).savefig(out / "v1_rearing.png")


if __name__ == "__main__":
    typer.run(main)
