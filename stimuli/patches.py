"""Square patches of images, and the whitening that the retina is thought to give them."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from stimuli.errors import InputError

_WHITE_STEEPNESS = 2.5  # a flat spectrum has 1, and photographs have 4 to 12


def sample_patches(
    images: Sequence[np.ndarray], size: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Patches (count, size²) in single precision, equally likely from each 2-D image."""
    sources = rng.integers(len(images), size=count)
    patches = np.empty((count, size, size), np.float32)
    for index, image in enumerate(images):
        require_room(image.shape, size)
        windows = sliding_window_view(image.astype(np.float32, copy=False), (size, size))
        chosen = np.flatnonzero(sources == index)
        rows, columns = rng.integers(windows.shape[:2], size=(len(chosen), 2)).T
        patches[chosen] = windows[rows, columns]
    return patches.reshape(count, -1)


def whiten(pictures: np.ndarray) -> np.ndarray:
    """Flatten the 1/f spectrum of pictures (..., rows, columns), and scale to unit variance.

    The filter is f·exp(−(f/0.4)⁴), with f in cycles per pixel. Borders are mirrored.
    """
    frequency, spectrum = _cosine_spectrum(pictures)
    spectrum *= frequency * np.exp(-((frequency / 0.4) ** 4))
    white = fft.idctn(spectrum, axes=(-2, -1), overwrite_x=True)
    white /= white.std() or 1
    return white


def whiten_once(scenes: Sequence[np.ndarray]) -> list[np.ndarray]:
    """`whiten` each image or shot. A set that is white already, like IMAGES.mat, is only scaled."""
    if not np.median([_steepness(scene) for scene in scenes]) < _WHITE_STEEPNESS:
        return [whiten(scene) for scene in scenes]
    return [((scene - scene.mean()) / (scene.std() or 1)).astype(np.float32) for scene in scenes]


def _steepness(scene: np.ndarray) -> float:
    """The first frame's amplitude at coarse scales, over that at scales five times as fine."""
    frequency, spectrum = _cosine_spectrum(scene.reshape(-1, *scene.shape[-2:])[0])
    coarse, fine = (spectrum[(frequency > low) & (frequency < 2 * low)] for low in (0.025, 0.125))
    return float(coarse.std() / fine.std()) if coarse.size > 1 and fine.any() else np.inf


def _cosine_spectrum(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each coefficient's frequency in cycles per pixel, and the coefficients."""
    down, across = (np.arange(n, dtype=np.float32) / (2 * n) for n in pictures.shape[-2:])
    centred = (pictures - pictures.mean()).astype(np.float32)
    return np.hypot(down[:, None], across), fft.dctn(centred, axes=(-2, -1))


def require_room(shape: tuple[int, ...], size: int) -> None:
    """Refuse pictures (..., rows, columns) that cannot hold a square of `size` pixels."""
    rows, columns = shape[-2:]
    if min(rows, columns) < size:
        raise InputError(
            f"A picture is {columns}×{rows} pixels, but patches need {size}×{size}."
            " Leave it out, or use smaller patches."
        )
