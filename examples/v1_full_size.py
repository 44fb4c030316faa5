"""A LISSOM map of 30 million connections answers a photograph, with and without γ_n."""

from pathlib import Path

import typer

from analysis.drawing import draw_image, square_panels
from analysis.maps.figures import colours
from spikemaps import v1
from stimuli.images import natural_images
from stimuli.retina import fit_image


def main(
    image: Path | None = None,
    out: Path = Path("runs"),
    iterations: int = 10_000,
    area: float = 4.5,
) -> None:
    photograph = natural_images(image)[0]
    settings = v1.V1Settings(model="lissom", area=area, iterations=iterations)
    run = v1.develop(settings, out / "v1-full-size")  # the next photograph needs no training
    model, preference = run.model, run.maps.preference.values
    print(f"{model.sheet.side}×{model.sheet.side} units, {model.count_connections():,} connections")

    side = settings.retina.side
    fitted = fit_image(photograph, side)
    top, left = ((length - side) // 2 for length in fitted.shape)
    retina = fitted[top : top + side, left : left + side]
    on, off = model.lgn_response(retina)

    figure, (inputs, responses) = square_panels(2, 3, inches=3.2)
    draw_image(inputs[0], retina, "Retina")
    draw_image(inputs[1], on - off, "LGN, ON − OFF")
    draw_image(inputs[2], colours(preference), "Orientation map")
    for axes, gains in zip(responses, [(0, 3.25), (0, 7.5), (80, 30)], strict=True):
        model.afferent_normalisation, model.afferent_strength = gains
        title = "V1 with γ_n = {}, γ_A = {}".format(*gains)
        draw_image(axes, colours(preference, model.respond(retina)), title)
    figure.savefig(out / "v1_full_size.png")


if __name__ == "__main__":
    typer.run(main)
