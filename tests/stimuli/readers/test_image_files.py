import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import scipy.io
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from stimuli import read_image
from stimuli.errors import InputError
from stimuli.readers.images import read_images

GREY = np.random.default_rng(0).integers(0, 256, (12, 20), dtype=np.uint8)
DEEP = np.random.default_rng(1).integers(0, 65536, (12, 20), dtype=np.uint16)
PRIMARIES = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]], np.uint8)
PRIMARY_LUMINANCE = 255 * np.array([[0.299, 0.587, 0.114]])


@pytest.mark.parametrize("suffix", [".png", ".PNG", ".tif", ".bmp", ".gif", ".pgm"])
def test_grey_values_are_kept(tmp_path, suffix):
    Image.fromarray(GREY).save(path := tmp_path / f"grey{suffix}")
    np.testing.assert_array_equal(read_image(path), GREY.astype(float), strict=True)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGB", ".png"), ("RGBA", ".png"), ("P", ".png"), ("P", ".tif"), ("CMYK", ".tif")],
)
def test_colour_becomes_luminance(tmp_path, mode, suffix):
    Image.fromarray(PRIMARIES).convert(mode).save(path := tmp_path / f"colour{suffix}")
    np.testing.assert_allclose(read_image(path), PRIMARY_LUMINANCE)


def test_transparent_parts_are_mid_grey(tmp_path):
    Image.fromarray(np.uint8([[[0, 0, 0, 255], [0, 0, 0, 0]]])).save(path := tmp_path / "ink.png")
    np.testing.assert_array_equal(read_image(path), [[0, 127.5]])


@pytest.mark.parametrize("pixels", [DEEP, np.dstack([DEEP] * 3)], ids=["grey", "rgb"])
def test_sixteen_bits_survive(tmp_path, pixels):
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(pixels))
    tifffile.imwrite(tmp_path / "deep.tif", pixels, compression="lzw")
    np.testing.assert_array_equal(read_image(tmp_path / "deep.png"), DEEP)
    np.testing.assert_array_equal(read_image(tmp_path / "deep.tif"), DEEP)


def test_tiff_with_separate_planes_or_white_as_zero(tmp_path):
    path = tmp_path / "scan.tif"
    tifffile.imwrite(path, np.stack([DEEP] * 3), photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(read_image(path), DEEP)
    tifffile.imwrite(path, DEEP, photometric="miniswhite")
    np.testing.assert_array_equal(read_image(path), 65535 - DEEP)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", ".jpg"), ("P", ".png"), ("L", ".tif"), ("P", ".tif")]
)
def test_orientation_tags_are_applied(tmp_path, orientation, mode, suffix):
    picture = Image.fromarray(GREY).convert(mode)
    exif = picture.getexif()
    exif[274] = orientation
    options = {"quality": 100} if suffix == ".jpg" else {}
    picture.save(path := tmp_path / f"turned{suffix}", exif=exif, **options)
    upright = ImageOps.exif_transpose(picture).convert("L")
    np.testing.assert_allclose(read_image(path), upright, atol=2)


def test_real_files(reference_data):
    assert read_image(reference_data / "samples/exif_Portrait_6.jpg").shape == (1800, 1200)
    deep = read_image(reference_data / "samples/16bit.MM.cropped.tif")
    assert (deep.shape, deep.min(), deep.max()) == ((64, 64), 291, 694)


@pytest.mark.parametrize("axis", [0, -1])
def test_stacks_split_along_either_end(tmp_path, axis):
    images = [GREY, GREY[::-1]]
    np.save(tmp_path / "stack.npy", np.stack(images, axis))
    scipy.io.savemat(tmp_path / "stack.mat", {"IMAGES": np.stack(images, axis), "count": 2})
    tifffile.imwrite(tmp_path / "stack.tif", np.stack(images))
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(list(read_images(path)), images)
        with pytest.raises(InputError, match="is a stack"):
            read_image(path)


def test_ambiguous_stack_is_refused(tmp_path):
    np.save(tmp_path / "stack.npy", np.zeros((20, 20, 10)))
    with pytest.raises(InputError, match="20 images or 10 square ones"):
        list(read_images(tmp_path / "stack.npy"))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
def test_truncated_file_is_named(tmp_path, suffix):
    Image.fromarray(np.tile(GREY, (4, 4))).save(path := tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=rf"cut\{suffix}.*truncated"):
        read_image(path)


@pytest.mark.parametrize("side", [9_000, 1_000_000])
def test_absurd_header_is_refused(tmp_path, side):
    content = imagecodecs.png_encode(DEEP)
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path = tmp_path / "huge.png"
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(InputError, match=r"huge\.png.*limit"):
        read_image(path)


@pytest.mark.parametrize("lost", [300, 700, 1200])
def test_truncated_stack_does_not_lose_pages_quietly(tmp_path, lost):
    tifffile.imwrite(path := tmp_path / "stack.tif", np.stack([GREY] * 5), imagej=True)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match="truncated"):
        list(read_images(path))


@given(st.integers(0, 1023), st.integers(0, 1535), st.integers(1, 65535), st.integers(1, 10**6))
def test_any_van_hateren_pixel_is_found_and_any_loss_refused(
    tmp_path_factory, row, column, value, lost
):
    content, place = bytearray(2 * 1024 * 1536), 2 * (1536 * row + column)
    content[place : place + 2] = value.to_bytes(2, "big")
    (path := tmp_path_factory.getbasetemp() / ("any.imc", "any.iml")[lost % 2]).write_bytes(content)
    image = read_image(path)
    assert image[row, column] == image.sum() == value
    path.write_bytes(content[:-lost])
    with pytest.raises(InputError, match=r"any\.im[cl] has"):
        read_image(path)
