"""Short clips (clips, frames, size²) of a small window on a moving scene."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import map_coordinates

from stimuli.errors import InputError
from stimuli.patches import require_room


def drifting_clips(
    images: Sequence[np.ndarray],
    size: int,
    frames: int,
    count: int,
    speed: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Clips from a camera that pans, turns and zooms steadily over still images.

    `speed` is the root-mean-square pan, in pixels per frame.
    """
    sources = rng.integers(len(images), size=count)
    clips = np.empty((count, frames, size**2), np.float32)
    for index, image in enumerate(images):
        require_room(image.shape, size)
        chosen = np.flatnonzero(sources == index)
        middle = (size - 1) / 2
        centres = rng.uniform(middle, np.array(image.shape) - 1 - middle, (len(chosen), 2))
        places = _sweep(centres, size, frames, speed, 0.5, rng)
        clips[chosen] = map_coordinates(image, places, order=3, mode="mirror")
    return clips


def morphing_clips(
    pictures: np.ndarray, frames: int, count: int, speed: float, rng: np.random.Generator
) -> np.ndarray:
    """Clips in which one of `pictures` (n, size, size) shifts, turns, stretches and shears.

    The picture is at rest half way through. Its pixels move about `speed` per frame.
    """
    size = pictures.shape[1]
    clips = np.empty((count, frames, size**2), np.float32)
    for clip, source in zip(clips, np.resize(rng.permutation(len(pictures)), count), strict=True):
        places = _sweep(np.full((1, 2), (size - 1) / 2), size, frames, speed, 2.0, rng)
        map_coordinates(pictures[source], places[:, 0], clip, order=1)
    return clips


def video_clips(
    shots: Sequence[np.ndarray], size: int, frames: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Clips from fixed windows on `shots`, each (frames, rows, columns) and free of cuts."""
    starts = np.array([max(len(shot) - frames + 1, 0) for shot in shots])
    if not starts.any():
        raise InputError(
            f"Clips need {frames} frames without a cut, and the longest stretch on hand has"
            f" {max(map(len, shots), default=0)}. Use a longer video."
        )
    sources = rng.choice(len(shots), count, p=starts / starts.sum())
    clips = np.empty((count, frames, size, size), np.float32)
    for index in np.unique(sources):
        require_room(shots[index].shape, size)
        windows = sliding_window_view(shots[index], (frames, size, size))
        chosen = np.flatnonzero(sources == index)
        clips[chosen] = windows[*rng.integers(windows.shape[:3], size=(len(chosen), 3)).T]
    return clips.reshape(count, frames, -1)


def split_at_cuts(video: np.ndarray) -> list[np.ndarray]:
    """The shots of a video (frames, rows, columns).

    At a cut, frames correlate below 0.6, and differ over twice as much as before and after it.
    """
    flat = video.reshape(len(video), -1)
    with np.errstate(invalid="ignore"):  # a blank frame correlates with nothing
        change = 1 - np.nan_to_num([np.corrcoef(*pair)[0, 1] for pair in pairwise(flat)])
    around = np.pad(change, 1)
    cuts = (change > 0.4) & (change > 2 * np.maximum(around[:-2], around[2:]))
    return np.split(video, 1 + np.flatnonzero(cuts))


def _sweep(
    centres: np.ndarray,
    size: int,
    frames: int,
    speed: float,
    strain: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Rows and columns (2, clips, frames, size²) of windows in steady affine motion.

    `strain` is the speed of deformation at the window's edge, as a multiple of the pan.
    """
    grid = np.indices((size, size)).reshape(2, -1) - (size - 1) / 2
    motion = rng.normal(0, speed / np.sqrt(2), (2, len(centres), 3))
    velocity = motion[..., :1] + strain * motion[..., 1:] @ grid / (size / 2)
    times = np.arange(frames)[:, None] - (frames - 1) / 2
    return (centres.T[..., None] + grid[:, None])[:, :, None] + times * velocity[:, :, None]
