"""The built-in model's genes. A search starts in the middle of every range."""

from spikemaps.mstd.settings import Gene


def _projection(
    name: str, ceiling: tuple[float, float], plus: tuple[float, float], minus: tuple[float, float]
) -> dict[str, Gene]:
    return {
        f"{name}_A_plus": Gene(low=plus[0], high=plus[1]),
        f"{name}_tau_plus": Gene(low=10, high=150, unit="ms"),
        f"{name}_A_minus": Gene(low=minus[0], high=minus[1]),
        f"{name}_tau_minus": Gene(low=10, high=150, unit="ms"),
        f"{name}_alpha": Gene(low=0.003, high=1),
        f"{name}_ceiling": Gene(low=ceiling[0], high=ceiling[1]),
        f"{name}_start": Gene(low=0.02, high=1),  # as a share of the ceiling
    }


def _population(name: str, target: tuple[float, float]) -> dict[str, Gene]:
    return {
        f"{name}_target": Gene(low=target[0], high=target[1], unit="Hz"),
        f"{name}_gamma": Gene(low=0.05, high=20),
        f"{name}_T": Gene(low=2, high=50, unit="s"),
    }


GENES: dict[str, Gene] = {
    **_projection("afferent", ceiling=(0.01, 1), plus=(1e-4, 1e-2), minus=(1e-6, 1e-2)),
    **_projection("driving", ceiling=(0.03, 3), plus=(1e-6, 1e-2), minus=(1e-6, 1e-2)),
    **_projection("inhibiting", ceiling=(0.003, 1), plus=(1e-6, 1e-2), minus=(1e-6, 1e-2)),
    **_population("mstd", target=(0.05, 10)),
    **_population("inhibitory", target=(2, 100)),
    "field_radius": Gene(low=3, high=8, unit="pixel"),
    "start_falloff": Gene(low=1, high=1),
    "beta": Gene(low=1, high=1),
}
