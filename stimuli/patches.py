"""Square patches of images, and the whitening that the retina is thought to give them."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from stimuli.errors import InputError


def sample_patches(
    images: Sequence[np.ndarray], size: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Patches (count, size²) in single precision, equally likely from each 2-D image."""
    sources = rng.integers(len(images), size=count)
    patches = np.empty((count, size, size), np.float32)
    for index, image in enumerate(images):
        require_room(image.shape, size)
        windows = sliding_window_view(image, (size, size))
        chosen = np.flatnonzero(sources == index)
        rows, columns = rng.integers(windows.shape[:2], size=(len(chosen), 2)).T
        patches[chosen] = windows[rows, columns]
    return patches.reshape(count, -1)


def whiten(pictures: np.ndarray) -> np.ndarray:
    """Flatten the 1/f spectrum of pictures (..., rows, columns), and scale to unit variance.

    The filter is f·exp(−(f/0.4)⁴), with f in cycles per pixel. Borders are mirrored.
    """
    down, across = (np.arange(n, dtype=np.float32) / (2 * n) for n in pictures.shape[-2:])
    frequency = np.hypot(down[:, None], across)
    spectrum = fft.dctn((pictures - pictures.mean()).astype(np.float32), axes=(-2, -1))
    spectrum *= frequency * np.exp(-((frequency / 0.4) ** 4))
    white = fft.idctn(spectrum, axes=(-2, -1), overwrite_x=True)
    white /= white.std() or 1
    return white


def require_room(shape: tuple[int, ...], size: int) -> None:
    """Refuse pictures (..., rows, columns) that cannot hold a square of `size` pixels."""
    rows, columns = shape[-2:]
    if min(rows, columns) < size:
        raise InputError(
            f"A picture is {columns}×{rows} pixels, but patches need {size}×{size}."
            " Leave it out, or use smaller patches."
        )
