"""Reads the part of Burnish's scene format that every peer can render. Anything else is an error, never a guess."""

from __future__ import annotations

import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from formats import Array, read_image, read_mesh

Color = tuple[float, float, float]
Table = dict[str, Any]
BLACK: Color = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Material:
    kind: str  # diffuse, metal (a mirror), glass, conductor or light
    color: Color = BLACK
    roughness: float = 0.0
    ior: float = 1.5
    emission: Color = BLACK

    @property
    def emits(self) -> bool:
        return max(self.emission) > 0


@dataclass(eq=False)
class Mesh:
    positions: Array
    triangles: Array
    normals: Array | None = None  # None is flat shading

    def transformed(self, matrix: Array) -> Mesh:
        linear = matrix[:3, :3]
        positions = (self.positions @ linear.T + matrix[:3, 3]).astype(np.float32)
        triangles = self.triangles if np.linalg.det(linear) > 0 else self.triangles[:, ::-1].copy()
        normals = None if self.normals is None else unit(self.normals @ np.linalg.inv(linear)).astype(np.float32)
        return Mesh(positions, triangles, normals)

    def face_normals(self) -> Array:
        """Not normalised: each is twice as long as its triangle's area."""
        a, b, c = (self.positions[self.triangles[:, corner]] for corner in range(3))
        return np.cross(b - a, c - a)


@dataclass
class Model:
    """A mesh in world space or, if it has `instances`, one that is placed once by each of those matrices."""

    mesh: Mesh
    material: Material
    instances: list[Array] = field(default_factory=list)


@dataclass
class Sphere:
    center: Array
    radius: float
    material: Material


@dataclass
class Quad:
    corner: Array
    u: Array
    v: Array
    material: Material

    def model(self) -> Model:
        positions = self.corner + np.array([0 * self.u, self.u, self.u + self.v, self.v])
        return Model(Mesh(positions.astype(np.float32), np.array([[0, 1, 2], [0, 2, 3]], np.uint32)), self.material)


@dataclass
class Camera:
    origin: Array
    forward: Array
    up: Array  # at a right angle to `forward`
    fov: float
    aperture: float
    focus: float


@dataclass
class Environment:
    """An equirectangular `image` if there is one, else a gradient, which is constant if its ends are equal."""

    bottom: Color = BLACK
    top: Color = BLACK
    image: Array | None = None
    rotate: float = 0.0

    @property
    def constant(self) -> bool:
        return self.image is None and self.bottom == self.top

    def gradient(self, polar_angles: Array, width: int) -> Array:
        """The gradient as an image with one row for each angle from +Y."""
        blend = (np.cos(polar_angles)[:, None, None] + 1) / 2
        return np.repeat((1 - blend) * self.bottom + blend * self.top, width, axis=1).astype(np.float32)


@dataclass
class Sun:
    direction: Array
    irradiance: Color
    angle: float


@dataclass
class Scene:
    width: int
    height: int
    max_bounces: int
    camera: Camera
    environment: Environment | None  # None is black
    suns: list[Sun]
    spheres: list[Sphere] = field(default_factory=list)
    quads: list[Quad] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)

    @property
    def materials(self) -> list[Material]:
        """One for each shape."""
        return [shape.material for shapes in (self.spheres, self.quads, self.models) for shape in shapes]

    @property
    def pixel_at_focus(self) -> float:
        """The width of a pixel at the distance that the camera looks at."""
        return 2 * self.camera.focus * math.tan(math.radians(self.camera.fov / 2)) / self.height

    @property
    def lit_by_smooth_sky(self) -> bool:
        """Whether a renderer can do without light sampling and still find all the light."""
        has_image = self.environment is not None and self.environment.image is not None
        return not (has_image or self.suns or any(material.emits for material in self.materials))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def rotation(axis: int, degrees: float) -> Array:
    """A right-handed 4x4 rotation about X (0), Y (1) or Z (2)."""
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(4)
    matrix[i, i] = matrix[j, j] = math.cos(math.radians(degrees))
    matrix[j, i] = math.sin(math.radians(degrees))
    matrix[i, j] = -matrix[j, i]
    return matrix


def load(path: Path) -> Scene:
    document = tomllib.loads(path.read_text())
    _allow(document, "render camera environment materials objects lights")
    render = document.get("render", {})
    if "camera" not in document:
        raise ValueError("a race scene needs a [camera]")
    scene = Scene(
        int(render.get("width", 800)),
        int(render.get("height", 450)),
        int(render.get("max_bounces", 1024)),
        _camera(document["camera"]),
        _environment(document.get("environment", {}), path.parent),
        [_sun(table) for table in document.get("lights", [])],
    )
    _add_objects(scene, document, path.parent)
    return scene


def _allow(table: Table, keys: str, **only: object) -> None:
    """Accepts `keys` with any value, and each of `only` with just the value given."""
    for key, value in table.items():
        if key not in keys.split() and (key not in only or only[key] != value):
            raise ValueError(f"the race does not support {key} = {value!r}")


def _vector(value: Any) -> Array:
    return np.broadcast_to(np.array(value, np.float64), 3).copy()


def _color(value: Any) -> Color:
    if isinstance(value, dict):
        raise ValueError("the race does not support textures")
    if isinstance(value, str):
        encoded = np.array(list(bytes.fromhex(value.removeprefix("#")))) / 255
        value = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    red, green, blue = _vector(value).tolist()
    return red, green, blue


def _camera(table: Table) -> Camera:
    _allow(table, "from at up fov aperture focus", type="perspective")
    origin = _vector(table.get("from", 0))
    offset = _vector(table.get("at", [0, 0, -1])) - origin
    up = unit(np.cross(np.cross(offset, _vector(table.get("up", [0, 1, 0]))), offset))
    focus = float(table.get("focus", np.linalg.norm(offset)))
    return Camera(origin, unit(offset), up, float(table.get("fov", 90)), float(table.get("aperture", 0)), focus)


def _environment(table: Table, folder: Path) -> Environment | None:
    if table.get("type") == "image":
        _allow(table, "type file strength rotate")
        image = np.maximum(read_image(folder / table["file"]), 0) * np.float32(table.get("strength", 1))
        return Environment(image=image, rotate=float(table.get("rotate", 0)))
    if table.get("type") == "constant":
        _allow(table, "type color")
        bottom = top = _color(table.get("color", 0))
    else:
        _allow(table, "bottom top", type="gradient")
        bottom, top = _color(table.get("bottom", 1)), _color(table.get("top", [0.5, 0.7, 1.0]))
    return None if bottom == top == BLACK else Environment(bottom, top)


def _sun(table: Table) -> Sun:
    _allow(table, "direction irradiance angle", type="sun")
    return Sun(unit(_vector(table["direction"])), _color(table["irradiance"]), float(table.get("angle", 0.53)))


def _material(table: Table) -> Material:
    kind = table.get("type")
    emission = _color(table.get("emission", 1 if kind == "light" else 0))
    if kind == "diffuse":
        _allow(table, "type emission color", lobe="lambert")
        return Material(kind, _color(table.get("color", 0.5)), emission=emission)
    if kind == "metal":
        _allow(table, "type emission color", fuzz=0)
        return Material(kind, _color(table.get("color", 0.8)), emission=emission)
    if kind == "glass":
        _allow(table, "type emission color ior", roughness=0)
        return Material(kind, _color(table.get("color", 1)), ior=float(table.get("ior", 1.5)), emission=emission)
    if kind == "conductor":
        _allow(table, "type emission color roughness")
        return Material(kind, _color(table.get("color", 0.9)), float(table.get("roughness", 0.3)), emission=emission)
    _allow(table, "emission", type="light")
    return Material("light", emission=emission)


def _placement(table: Table) -> Array:
    matrix = np.diag([*_vector(table.get("scale", 1)), 1])
    for axis, degrees in enumerate(_vector(table.get("rotate", 0))):
        matrix = rotation(axis, degrees) @ matrix
    matrix[:3, 3] = _vector(table.get("translate", 0))
    return matrix


def _box(low: Array, high: Array) -> Mesh:
    positions = np.array([np.where([i & 1, i & 2, i & 4], high, low) for i in range(8)], np.float32)
    sides = np.array([[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]], np.uint32)
    return Mesh(positions, np.concatenate([sides[:, [0, 1, 2]], sides[:, [0, 2, 3]]]))


def _mesh(path: Path, smooth: bool | None) -> Mesh:
    mesh = Mesh(*read_mesh(path))
    if smooth is False:
        mesh.normals = None
    elif smooth and mesh.normals is None:
        mesh.normals = np.zeros_like(mesh.positions)
        np.add.at(mesh.normals, mesh.triangles, mesh.face_normals()[:, None])
    return mesh.transformed(np.eye(4))  # makes the normals unit length


def _add_objects(scene: Scene, document: Table, folder: Path) -> None:
    common = "type material scale rotate translate "
    placements: dict[tuple[Path, bool | None], dict[Material, list[Array]]] = {}
    for table in document.get("objects", []):
        choice = table.get("material", {"type": "diffuse"})
        material = _material(document["materials"][choice] if isinstance(choice, str) else choice)
        matrix = _placement(table)
        linear, offset = matrix[:3, :3], matrix[:3, 3]
        if table["type"] == "sphere":
            _allow(table, common + "center radius")
            scale = _vector(table.get("scale", 1))
            if np.ptp(scale) > 0 or scale[0] * table["radius"] <= 0:
                raise ValueError("the race needs round spheres of positive radius")
            center = linear @ _vector(table["center"]) + offset
            scene.spheres.append(Sphere(center, float(table["radius"] * scale[0]), material))
        elif table["type"] == "quad":
            _allow(table, common + "corner u v")
            corner, u, v = (linear @ _vector(table[key]) for key in ("corner", "u", "v"))
            if np.linalg.det(linear) < 0:
                u, v = v, u
            scene.quads.append(Quad(corner + offset, u, v, material))
        elif table["type"] == "box":
            _allow(table, common + "min max")
            scene.models.append(Model(_box(_vector(table["min"]), _vector(table["max"])).transformed(matrix), material))
        else:
            _allow(table, "material scale rotate translate file smooth", type="mesh")
            uses = placements.setdefault((folder / table["file"], table.get("smooth")), {})
            uses.setdefault(material, []).append(matrix)

    for (path, smooth), uses in placements.items():
        mesh = _mesh(path, smooth)
        repeated = sum(map(len, uses.values())) > 1
        for material, matrices in uses.items():
            if repeated and not material.emits:  # Mitsuba cannot instance an emitter
                scene.models.append(Model(mesh, material, matrices))
            else:
                scene.models += [Model(mesh.transformed(matrix), material) for matrix in matrices]
