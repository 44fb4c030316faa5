"""`learn patches`: how filters, edges and 3×3 patches are distributed in natural images."""

from typing import Any

import numpy as np
import xarray as xr
from pydantic import Field
from sklearn.preprocessing import normalize

from analysis.manifolds import edges, topology
from analysis.manifolds.patch_figures import (
    association_figure,
    circles_figure,
    joint_density_figure,
    klein_figure,
)
from analysis.report import Picture, Report, Section, Table
from spikemaps.manifolds.experiments.base import ImageExperiment, Outcome
from spikemaps.manifolds.patch_sphere import PatchSphere
from spikemaps.manifolds.settings import Samples
from spikemaps.runs.progress import Progress
from stimuli.patches import sample_patches

_VEIL = 0.05  # added before the logarithm, which would magnify the noise of dark pixels
_NEAR = 0.3  # to the Klein bottle, on the unit sphere
_MESH = 32  # orientations at which the bottle is sampled


class PatchesExperiment(ImageExperiment):
    samples: Samples = 250_000
    reference_edges: int = Field(
        40_000,
        ge=100,
        le=1_000_000,
        description="The number of edges around which the association field is gathered",
    )
    coarse_share: float = Field(
        0.07,
        gt=0,
        le=1,
        description="The share of all points that measure density at the coarse scale",
    )
    fine_neighbours: int = Field(
        15, ge=1, le=10_000, description="How many neighbours measure density at the fine scale"
    )
    core: float = Field(
        0.3,
        ge=0.05,
        le=1,
        description="The share of the patches, from the densest on, in which loops are sought",
    )

    def run(self, data: list[np.ndarray], progress: Progress) -> Outcome:
        logs = [np.log(image + _VEIL) for image in data]
        progress.say("Filtering patches and pairing edges.")
        quadrature, filters_section = self._quadrature(logs)
        pairs, edges_section = self._association(data)
        progress.say("Finding where 3×3 patches are dense.")
        patches = sample_patches(logs, 3, self.samples, self.rng("small patches"))
        sphere = PatchSphere(random_state=self.state("cloud")).fit(patches)
        circles, circles_section = self._circles(sphere)
        klein, klein_section = self._klein(sphere)
        summary = {"quadrature": quadrature, "edges": pairs, "circles": circles, "klein": klein}
        headline = (
            "Even and odd filters correlate by {quadrature[natural][correlation]:.2f}, and their"
            " squares by {quadrature[natural][energy_correlation]:.2f}. Co-circular edges are"
            " {edges[cocircularity]:.1f} times as common as their mirror images. Loops among dense"
            " patches: {circles[coarse][loops]} coarsely, {circles[fine][loops]} finely."
        ).format(**summary)
        arrays = xr.Dataset(
            {
                "cloud": (("sample", "coordinate"), sphere.cloud_),
                "basis": (("coordinate", "y", "x"), sphere.components_.reshape(-1, 3, 3)),
            }
        )
        sections = [filters_section, edges_section, circles_section, klein_section]
        report = Report("Statistics of natural patches", sections)
        return Outcome(headline, {"sphere": sphere}, summary, arrays, report)

    def _quadrature(self, images: list[np.ndarray]) -> tuple[dict[str, Any], Section]:
        even, odd = edges.quadrature_responses(self.patches(images)[0])
        pairs = {"natural": (even, odd), "shuffled": (even, self.rng("shuffle").permutation(odd))}
        summary = {key: edges.dependence(*pair) for key, pair in pairs.items()}
        figure = joint_density_figure({key.capitalize(): pair for key, pair in pairs.items()})
        caption = (
            "Log density of the responses of a vertical Gabor pair. Round contours mean that phase"
            " is free and amplitude shared. Shuffling one response makes them independent."
        )
        table = Table(
            ["Pairs", "Correlation", "Correlation of squares"],
            [[key.capitalize(), *row.values()] for key, row in summary.items()],
        )
        return summary, Section("Even and odd filters", [Picture("joint", figure, caption), table])

    def _association(self, images: list[np.ndarray]) -> tuple[dict[str, Any], Section]:
        rng = self.rng("edges")
        orientations = [edges.edge_orientations(image) for image in images]
        field = edges.association_field(orientations, self.reference_edges, rng)
        shuffled = edges.AssociationField(field.places, rng.permutation(field.turns))
        summary = {
            "pairs": len(field.turns),
            "cocircularity": field.cocircularity,
            "shuffled_cocircularity": shuffled.cocircularity,
        }
        caption = (
            "Left: the likeliest place for an edge of each orientation, at four distances from a"
            " horizontal one. Among pairs that bend by 20° to 70°, those on one circle are"
            " {cocircularity:.2f} times as common as those that bend the other way"
            " ({shuffled_cocircularity:.2f} after shuffling; {pairs:,} pairs in all)."
        ).format(**summary)
        picture = Picture("association", association_figure(field), caption)
        return summary, Section("The association field", [picture])

    def _circles(self, sphere: PatchSphere) -> tuple[dict[str, Any], Section]:
        summary, cores = {}, {}
        coarse = max(round(self.coarse_share * len(sphere.cloud_)), 1)
        for key, k in (("coarse", coarse), ("fine", self.fine_neighbours)):
            core = sphere.core(self.core, k)
            bars = topology.loop_barcode(core, self.rng(key))
            loops = topology.lasting_loops(bars)
            summary[key] = {"loops": loops, "persistence": np.ptp(bars[:8], axis=1)}
            cores[f"X({k}, {100 * self.core:g}), loops: {loops}"] = core, bars
        caption = (
            "X(k, p) is the densest p% of high-contrast 3×3 patches, by distance to the k-th"
            " neighbour. One loop is the primary circle of edges. Five loops are that circle and"
            " two that cross it, each through bars of one orientation. A loop counts if it"
            f" persists over a scale of {topology.LASTING}."
        )
        return summary, Section("Circles", [Picture("circles", circles_figure(cores), caption)])

    def _klein(self, sphere: PatchSphere) -> tuple[dict[str, Any], Section]:
        bottle = sphere.transform(topology.klein_patches(_MESH).reshape(-1, 9))
        noise = normalize(self.rng("noise").normal(size=sphere.cloud_.shape))
        clouds = {"share_near": sphere.cloud_, "uniform_share_near": noise}
        summary = {key: topology.share_near(c, bottle, _NEAR) for key, c in clouds.items()}
        density = topology.surface_density(sphere.cloud_, bottle.reshape(_MESH, -1, 8), _NEAR)
        circles = topology.three_circles(_MESH)
        summary |= {"density_on_circles": density[circles].mean()}
        summary |= {"density_elsewhere": density[~circles].mean()}
        caption = (
            "Orientation turns down the rows, and edges become bars along them. {share_near:.0%} of"
            " high-contrast patches lie within {near} of this surface, and {uniform_share_near:.1%}"
            " of the sphere. The lower panel counts those patches at their nearest point. The"
            " bright columns near the edges are the primary circle, and the rows at 0° and 90° the"
            " two others. For pure edges and those rows the density is {density_on_circles:.1f}"
            " times an even cover,"
            " and elsewhere {density_elsewhere:.2f} times."
        ).format(near=_NEAR, **summary)
        figure = klein_figure(topology.klein_patches(8), density)
        return summary, Section("The Klein bottle", [Picture("klein", figure, caption)])
