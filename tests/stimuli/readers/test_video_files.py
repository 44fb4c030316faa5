import sys

import numpy as np
import pytest
from PIL import Image

from stimuli import read_video
from stimuli.errors import InputError
from stimuli.images import natural_images

av = pytest.importorskip("av")

RAMPS = np.linspace(0, 1, 5 * 32 * 48).reshape(5, 32, 48)


def write_video(path, codec, pixel_format, movie=RAMPS, rotation=0):
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}  # the index comes first
    with av.open(str(path), "w", options=options) as video:
        stream = video.add_stream(codec, rate=25)
        encoder = stream.codec_context
        encoder.height, encoder.width = movie.shape[1:]
        encoder.pix_fmt = pixel_format
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in np.rint(movie * 65535).astype(np.uint16):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray16le")))
        video.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "tolerance"),
    [("clip.MP4", "mpeg4", "yuv420p", 0.04), ("clip.mkv", "ffv1", "gray16le", 1e-5)],
)
def test_frames_run_from_black_to_white(tmp_path, name, codec, pixel_format, tolerance):
    path = write_video(tmp_path / name, codec, pixel_format)
    np.testing.assert_allclose(read_video(path), RAMPS, atol=tolerance)
    np.testing.assert_array_equal(read_video(path, max_frames=2), read_video(path)[:2])


def test_phone_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "phone.mov", "mpeg4", "yuv420p", rotation=-90)
    np.testing.assert_allclose(read_video(path), np.rot90(RAMPS, -1, (1, 2)), atol=0.04)


def test_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match="pip install av"):
        read_video("clip.mp4")


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_truncated_video_is_refused(tmp_path, suffix):
    noise = np.random.default_rng(0).random((75, 32, 48))
    path = write_video(tmp_path / f"cut{suffix}", "mpeg4", "yuv420p", noise)
    assert len(read_video(path)) == 75
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(InputError, match=rf"cut\{suffix}.*truncated"):
        read_video(path)


@pytest.mark.parametrize("read", [read_video, natural_images])
def test_a_gif_that_stops_between_frames_is_refused(tmp_path, read):
    first, *rest = (Image.fromarray((255 * ramp).astype(np.uint8)) for ramp in RAMPS)
    first.save(path := tmp_path / "cut.gif", save_all=True, append_images=rest, duration=40)
    content = path.read_bytes()
    path.write_bytes(content + b"<!-- a note -->")
    assert len(read(path)) == 5
    path.write_bytes(content[: content.rindex(b"\0!\xf9\x04") + 1])  # before the last frame
    with pytest.raises(InputError, match=r"cut\.gif.*truncated"):
        read(path)
