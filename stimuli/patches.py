"""Square patches of images, and the whitening that the retina is thought to give them."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from stimuli.errors import InputError

_WHITE_STEEPNESS = 3  # a flat spectrum has 1, and photographs have about 4 to 12
_FRAMES_JUDGED = 5  # of each shot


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


def whiten_once(scenes: Sequence[np.ndarray]) -> tuple[list[np.ndarray], str]:
    """`whiten` each image or shot. A set that is white already, like IMAGES.mat, is only scaled.

    Also returns a sentence that says which was done.
    """
    stacks = (scene.reshape(-1, *scene.shape[-2:]) for scene in scenes)
    frames = (frame for stack in stacks for frame in stack[:: -(-len(stack) // _FRAMES_JUDGED)])
    if np.median([*map(_steepness, frames)]) >= _WHITE_STEEPNESS:
        return [whiten(scene) for scene in scenes], "The pictures were whitened."
    scaled = [((scene - scene.mean()) / (scene.std() or 1)).astype(np.float32) for scene in scenes]
    return scaled, "The pictures' spectrum is nearly flat already, so they were not whitened."


def _steepness(picture: np.ndarray) -> float:
    """The amplitude at coarse scales, over that at scales five times as fine."""
    frequency, spectrum = _cosine_spectrum(picture)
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
