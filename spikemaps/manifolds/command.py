"""`python -m spikemaps learn`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def learn(
    name: Annotated[
        str, Argument(help="som, sparse, tica, pooled, embed, patches, smt or stacked-smt.")
    ],
    source: Annotated[
        str | None,
        Option(
            "--input",
            metavar="PATH",
            help="Your data. som and embed: a table with a sample in each row. smt: videos or"
            " images, or `footage` for two sample videos. stacked-smt: labelled pictures, such as"
            " MNIST. The others: an image or a folder of images.",
        ),
    ] = None,
    samples: Annotated[
        int | None, Option(help="How many points, patches or frames to learn from.")
    ] = None,
    seed: Annotated[int | None, Option(help="For samples and weights.  [default: 0]")] = None,
    config: Annotated[
        Path | None,
        Option(help="A TOML file like a run's config.toml, which these options override."),
    ] = None,
    beside: Annotated[
        list[Path] | None,
        Option(
            metavar="DIR",
            help="For som and tica: a run of v1, som, tica or measure whose map is drawn and"
            " measured beside this one. May be repeated.",
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="The run folder.  [default: runs/learn-NAME]")] = None,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
) -> None:
    """Fit a map or manifold model, and report what it learned.

    \b
    som          Kohonen's self-organising map
    sparse       Sparse coding of image patches
    tica         Topographic ICA
    pooled       A pooled sparse autoencoder
    embed        LLE, Isomap and locally linear landmarks
    patches      The statistics of natural patches
    smt          The sparse manifold transform of video
    stacked-smt  Two such layers, on handwritten digits
    """
    from spikemaps.manifolds import run
    from spikemaps.settings import merge, read_toml

    options = {"input": source, "samples": samples, "seed": seed}
    settings = merge(read_toml(config) if config else {}, options)
    out = out or Path("runs") / f"learn-{name.lower()}"
    outcome = run.learn(name, settings, out=out, beside=beside or (), quiet=quiet)
    print(f"{outcome.headline}\nReport: {out / 'report.html'}")
