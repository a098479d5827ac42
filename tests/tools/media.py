"""Photos and videos for tests, good and bad."""

import struct
import zlib

import cv2
import numpy as np
from PIL import Image


def scene(seed=0, size=(96, 64)):
    """A smooth colour picture with no symmetry and no face."""
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_LINEAR)


def write_video(path, images, fps=25, codec="mp4v"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, images[0].shape[1::-1])
    assert writer.isOpened()
    for image in images:
        writer.write(image)
    writer.release()
    return path


def mark_as_portrait(path):
    """As a phone does: the frames stay on their side, and a matrix turns them."""
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(data)
    return path


# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda image: image,
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.swapaxes(0, 1),
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: lambda image: np.rot90(image, -1),
}


def write_rotated(path, image, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(STORED[orientation](image[..., ::-1]).copy()).save(path, exif=exif, quality=95)
    return path


def cut_off(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 2 // 3 | 1])
    return path


def png_claiming(width, height):
    """A small file whose header promises that many pixels."""
    data = cv2.imencode(".png", scene())[1].tobytes()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


# File name -> the cause that its refusal must give.
BAD_FILES = {
    "missing.jpg": "No such file",
    "empty.png": "empty",
    "empty.mp4": "empty",
    "cut.jpg": "cut off",
    "cut.png": "cut off",
    "cut.mp4": "cut off",
    "cut.avi": "cut off",
    "text.jpg": "not a photo",
    "text.txt": "not a photo",
    "text.mp4": "not a photo",
    "phone.HEIC": "HEIC",
    "huge.png": "megapixels",
}


def bad_file(folder, name):
    path = folder / name
    if name.startswith("cut"):
        if path.suffix in (".jpg", ".png"):
            cv2.imwrite(str(path), scene(size=(320, 240)))
        else:
            write_video(path, [scene(seed) for seed in range(30)])
        return cut_off(path)
    if not name.startswith("missing"):
        contents = {
            "empty": b"",
            "text": b"Dear Ada,\n" * 500,
            "phone": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
            "huge": png_claiming(12_000, 12_000),
        }
        path.write_bytes(contents[path.stem])
    return path
