"""Readers and writers for the few image and mesh formats that the race needs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from numpy.typing import NDArray

Array = NDArray[Any]
RawMesh = tuple[Array, Array, Array | None]  # positions, triangles, vertex normals

PLY_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4", "double": "f8",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4", "float32": "f4", "float64": "f8",
}  # fmt: skip


def read_image(path: Path) -> Array:
    """Returns linear RGB as float32, shaped (height, width, 3), top row first."""
    if path.suffix == ".hdr":
        return _read_hdr(path.read_bytes())
    channels = OpenEXR.File(str(path), separate_channels=True).channels()
    return np.stack([channels[name].pixels for name in "RGB"], axis=-1).astype(np.float32)


def write_image(path: Path, image: Array) -> None:
    """Writes 32-bit EXR, or an sRGB preview if the name ends in .png."""
    if path.suffix == ".png":
        from PIL import Image

        linear = np.clip(image, 0, 1)
        encoded = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
        Image.fromarray(np.round(encoded * 255).astype(np.uint8)).save(path)
    else:
        header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
        OpenEXR.File(header, {"RGB": np.ascontiguousarray(image, np.float32)}).write(str(path))


def _read_hdr(data: bytes) -> Array:
    size, body = data.split(b"\n\n", 1)[1].split(b"\n", 1)
    y_axis, rows, x_axis, columns = size.split()
    if (y_axis, x_axis) != (b"-Y", b"+X"):
        raise ValueError("only top-down, left-to-right HDR files are supported")
    height, width = int(rows), int(columns)
    if body[:2] == b"\x02\x02":
        planes, at = bytearray(), 0
        for row in range(1, height + 1):
            at += 4
            while len(planes) < row * 4 * width:
                count = body[at]
                stored = 1 if count > 128 else count
                planes += body[at + 1 : at + 1 + stored] * (count - 128 if count > 128 else 1)
                at += 1 + stored
        rgbe = np.frombuffer(planes, np.uint8).reshape(height, 4, width).transpose(0, 2, 1)
    else:
        rgbe = np.frombuffer(body, np.uint8, height * width * 4).reshape(height, width, 4)
    exponent = rgbe[..., 3:].astype(np.int32)
    return np.where(exponent > 0, np.ldexp(rgbe[..., :3].astype(np.float32), exponent - 136), np.float32(0))


def read_mesh(path: Path) -> RawMesh:
    """Reads PLY or OBJ geometry. Polygons become fans; the file's own materials are ignored."""
    readers = {".ply": _read_ply, ".obj": _read_obj}
    if path.suffix not in readers:
        raise ValueError(f"{path.name}: the race reads only PLY and OBJ meshes")
    return readers[path.suffix](path.read_bytes())


def _fans(polygons: list[list[int]]) -> Array:
    return np.array([(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)], np.uint32)


def _read_obj(data: bytes) -> RawMesh:
    vectors: dict[bytes, list[list[bytes]]] = {b"v": [], b"vn": []}
    corners: dict[tuple[int, int], int] = {}  # (position, normal or -1) -> vertex
    polygons = []

    def index(word: bytes, kind: bytes) -> int:
        number = int(word or 0)
        return number + len(vectors[kind]) if number < 0 else number - 1

    for line in data.splitlines():
        tag, *words = line.split() or [b""]
        if tag in vectors:
            vectors[tag].append(words[:3])
        elif tag == b"f":
            fields = [(word + b"//").split(b"/") for word in words]
            polygons.append([corners.setdefault((index(f[0], b"v"), index(f[2], b"vn")), len(corners)) for f in fields])
    position_of, normal_of = np.array(list(corners)).T
    normals = np.array(vectors[b"vn"], np.float32)[normal_of] if normal_of.min() >= 0 else None
    return np.array(vectors[b"v"], np.float32)[position_of], _fans(polygons), normals


def _read_ply(data: bytes) -> RawMesh:
    end = data.index(b"\n", data.index(b"end_header")) + 1
    counts: dict[str, int] = {}
    properties: dict[str, list[list[str]]] = {}
    for tag, *words in (line.split() for line in data[:end].decode("latin-1").splitlines() if line.strip()):
        if tag == "format":
            order = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}[words[0]]
        elif tag == "element":
            counts[words[0]] = int(words[1])
            current = properties[words[0]] = []
        elif tag == "property":
            current.append(words)
    if list(counts)[:2] != ["vertex", "face"] or properties["face"][0][0] != "list":
        raise ValueError("a PLY file must start with its vertices, then its faces")

    vertex_type = np.dtype([(name, order + PLY_TYPES[kind]) for kind, name in properties["vertex"]])
    if order:
        vertices = np.frombuffer(data, vertex_type, counts["vertex"], end)
        (_, count_kind, index_kind, _), *extras = properties["face"]
        face_type = [("count", order + PLY_TYPES[count_kind]), ("corners", order + PLY_TYPES[index_kind], 3)]
        face_type += [(name, order + PLY_TYPES[kind]) for kind, name in extras]
        faces = np.frombuffer(data, np.dtype(face_type), counts["face"], end + vertices.nbytes)
        if (faces["count"] != 3).any():
            raise ValueError("a binary PLY file must hold only triangles")
        triangles = faces["corners"].astype(np.uint32)
    else:
        lines = data[end:].splitlines()
        vertices = np.loadtxt(lines[: counts["vertex"]], vertex_type)
        rows = (line.split() for line in lines[counts["vertex"] :][: counts["face"]])
        triangles = _fans([[int(word) for word in row[1 : 1 + int(row[0])]] for row in rows])

    def columns(*names: str) -> Array:
        return np.stack([vertices[name] for name in names], axis=-1).astype(np.float32)

    return columns("x", "y", "z"), triangles, columns("nx", "ny", "nz") if "nx" in (vertex_type.names or ()) else None
