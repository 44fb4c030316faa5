"""An iteration of spiking GCAL on one core, against the rate model and against Brian2's own run.

Brian2 runs the same network with its default runtime target (Cython if there is a C++ compiler).
Its standalone mode cannot alternate with the learning step. Most of Brian2's time goes into
preparing each short run, so the time steps of both are also timed alone.
"""

from functools import partial

import numpy as np
import typer
from brian2 import second
from timing import timed

from spikemaps import v1


def milliseconds(model, iterations):
    model.train(1)  # compiles
    return 1e3 * timed(partial(model.train, iterations))[1] / iterations


def stepping_milliseconds(simulation, trials=50):
    """The cost of a 200 ms trial within one long run, less the preparation of that run."""
    runs = (partial(simulation.run, t * second, namespace={}) for t in (0, 0.2 * trials))
    (_, preparing), (_, running) = map(timed, runs)
    return 1e3 * (running - preparing) / trials


def main(iterations: int = 5000, density: float = 48, area: float = 1):
    rate, spiking = (
        v1.build(v1.V1Settings(model=name, density=density, area=area), threads=1)
        for name in ("gcal", "spiking")
    )
    # Turns share out whatever else the machine is doing.
    turns = [
        [milliseconds(model, iterations // 10) for model in (rate, spiking)] for _ in range(10)
    ]
    rate_ms, fused_ms = np.mean(turns, axis=0)

    spiking.restore(rate.state())
    images = [rate.inputs[rate.iteration + k] for k in range(100)]
    responses = [np.ravel([model.respond(image) for image in images]) for model in (rate, spiking)]
    print(
        f"Correlation on the same weights, over 100 new inputs: {np.corrcoef(responses)[0, 1]:.4f}"
    )

    fused, spiking.simulation = spiking.simulation, spiking.network
    brian_ms = milliseconds(spiking, 20)
    print(f"Rate model       {rate_ms:8.2f} CPU ms per iteration")
    print(f"Spiking, fused   {fused_ms:8.2f}  {fused_ms / rate_ms:.1f} times the rate model")
    print(f"Spiking, Brian2  {brian_ms:8.2f}  {brian_ms / fused_ms:.0f} times fused")
    ours, brians = map(stepping_milliseconds, (fused, spiking.network))
    print(f"Time steps alone: fused {ours:.2f}, Brian2 {brians:.2f}, {brians / ours:.0f} times")


if __name__ == "__main__":
    typer.run(main)
