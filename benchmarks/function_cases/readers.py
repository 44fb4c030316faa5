"""Reading users' files."""

import struct
from functools import partial
from pathlib import Path

import av
import imagecodecs
import numpy as np
import pandas as pd
import scipy.io
import tifffile
from PIL import Image

import stimuli
from stimuli import load_stimuli, natural_images

from .registry import case, rng


def texture(rows, columns, scale):
    """Smooth values from 0 to 1, with `scale` times the pixels."""
    size = [round(side * scale**0.5) for side in (columns, rows)]
    return np.asarray(Image.fromarray(rng.random((64, 64), np.float32)).resize(size, 2))


def write_flo(path, flow):
    Path(path).write_bytes(b"PIEH" + struct.pack("<2i", *flow.shape[1::-1]) + flow.tobytes())


@case("read_flow: .flo, 1024×436")
def flo(scale):
    write_flo("a.flo", np.dstack([texture(436, 1024, scale)] * 2))
    return (partial(stimuli.read_flow, "a.flo"),)


@case("read_flow: .pfm, 960×540")
def pfm(scale):
    u = texture(540, 960, scale)
    flow = np.dstack([u, u, np.zeros_like(u)])
    Path("a.pfm").write_bytes(b"PF\n%d %d\n-1.0\n" % flow.shape[1::-1] + flow.tobytes())
    return (partial(stimuli.read_flow, "a.pfm"),)


@case("read_flow: KITTI, 1242×375")
def kitti(scale):
    u = (texture(375, 1242, scale) * 2**16).astype(np.uint16)
    imagecodecs.imwrite("a.png", np.dstack([u, u, np.ones_like(u)]))
    return partial(stimuli.read_flow, "a.png"), partial(imagecodecs.imread, "a.png")


@case("read_flows: .mat, 20 of 320×240")
def mat(scale):
    scipy.io.savemat("a.mat", {"flow": rng.random((240, 320, 2, 20 * scale), np.float32)})
    return partial(stimuli.read_flows, "a.mat"), partial(scipy.io.loadmat, "a.mat")


@case("load_stimuli: 100 .flo of 640×480")
def flow_folder(scale):
    Path(folder := f"flow{scale}").mkdir()
    write_flo("a.flo", np.dstack([texture(480, 640, 1)] * 2))
    for number in range(100 * scale):
        Path(folder, f"{number}.flo").hardlink_to("a.flo")
    return (partial(load_stimuli, folder, 70, 30),)


@case("read_responses: CSV, 1800×300", {})
@case("read_responses: as a German spreadsheet saves it", {"sep": ";", "decimal": ","})
def responses(dialect, scale):
    table = pd.DataFrame(rng.random((1800, 300 * scale)).round(5))
    table.to_csv("a.csv", header=False, index=False, **dialect)
    peer = partial(pd.read_csv, "a.csv", header=None, **dialect)
    return partial(stimuli.read_responses, "a.csv"), peer


@case("read_table: CSV, 50,000×4", False)
@case("read_table: the same with row labels", True)
def tall_table(labelled, scale):
    table = pd.DataFrame(rng.normal(size=(50_000 * scale, 4)).round(4), columns=list("abcd"))
    table.rename(index="cell {}".format).to_csv("a.csv", index=labelled)
    return partial(stimuli.read_table, "a.csv"), partial(pd.read_csv, "a.csv")


@case("read_image: JPEG, 2000×1500")
def jpeg(scale):
    colour = np.dstack([255 * texture(1500, 2000, scale) for _ in range(3)])
    Image.fromarray(colour.astype(np.uint8)).save("a.jpg")
    return partial(stimuli.read_image, "a.jpg"), lambda: Image.open("a.jpg").convert("F")


@case("read_image: 16-bit TIFF, 1536×1024")
def tiff(scale):
    tifffile.imwrite("a.tif", (texture(1024, 1536, scale) * 2**16).astype(np.uint16))
    return partial(stimuli.read_image, "a.tif"), lambda: tifffile.imread("a.tif").astype(float)


@case("natural_images: 10 van Hateren files")
def van_hateren(scale):
    Path(folder := f"images{scale}").mkdir()
    (texture(1024, 1536, 1) * 4000).astype(">u2").tofile("a.iml")
    for number in range(10 * scale):
        Path(folder, f"{number}.iml").hardlink_to("a.iml")
    return (partial(natural_images, folder),)


@case("read_video: MP4, 100 frames of 640×360")
def video(scale):
    scene = (255 * texture(360, 640, 1)).astype(np.uint8)
    with av.open("a.mp4", "w") as file:
        track = file.add_stream("mpeg4", 25, width=640, height=360)
        for shift in range(100 * scale):
            file.mux(track.encode(av.VideoFrame.from_ndarray(np.roll(scene, shift, 1), "gray")))
        file.mux(track.encode())

    def peer():
        return [frame.to_ndarray(format="gray") for frame in av.open("a.mp4").decode(video=0)]

    return partial(stimuli.read_video, "a.mp4"), peer


@case("read_orientation_map: 8 conditions of 512×512")
def conditions(scale):
    np.save("a.npy", [texture(512, 512, scale) for _ in range(8)])
    return (partial(stimuli.read_orientation_map, "a.npy", orientations=np.arange(8) * 22.5),)
