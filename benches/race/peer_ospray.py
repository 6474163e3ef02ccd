#!/usr/bin/env -S ${BURNISH_PEERS}/venv/bin/python -B
"""Renders a Burnish scene with OSPRay 3's path tracer, through its C interface."""

from __future__ import annotations

import ctypes
import os
import sys

# OSPRay needs the C++ runtime that came with it, so it must be loaded before any module brings in the system's.
LIBRARY = ctypes.CDLL(os.path.join(os.environ["BURNISH_PEERS"], "rk", "lib", "libospray.so.3"))

import math
import time
from ctypes import c_char_p, c_int, c_uint64, c_void_p
from typing import Any

import numpy as np

from formats import Array
from peer import Peer, Settings, main, split_lamps
from scene import Environment, Material, Mesh, Scene, Sphere, rotation

# Values from OSPEnums.h.
BOOL, INT, UINT, VEC3UI, FLOAT, VEC3F, AFFINE3F = 250, 4000, 4500, 4502, 6000, 6002, 12003
FIRST_OBJECT = 0x8000000 + 100
KINDS = {"Data": 0, "Camera": 1, "GeometricModel": 4, "Geometry": 5, "Group": 6, "Instance": 8, "Light": 9,
         "Material": 10, "Renderer": 11, "Texture": 12, "World": 16}  # fmt: skip
TEXTURE_RGB32F, BUFFER_RGBA32F, COLOR_CHANNEL, BOX_FILTER, RADIANCE, TASK_FINISHED = 5, 3, 1, 1, 0, 100000


class Handle(c_void_p):
    type_code: int


def call(name: str, *arguments: Any) -> Handle:
    function = getattr(LIBRARY, "osp" + name)
    function.restype = Handle
    return function(*arguments)


@ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)
def on_error(_user: int, _code: int, message: bytes) -> None:
    print("OSPRay:", message.decode(), file=sys.stderr, flush=True)
    os._exit(1)  # an exception cannot pass through C


def typed(value: Any) -> tuple[int, Array]:
    """OSPRay's type code for a parameter, and its bytes."""
    if isinstance(value, Handle):
        return value.type_code, np.array(value.value, np.uintp)
    for python_type, code, dtype in ((bool, BOOL, np.int32), (int, INT, np.int32), (np.uint32, UINT, np.uint32)):
        if isinstance(value, python_type):
            return code, np.array(value, dtype)
    floats = np.array(value, np.float32)
    if floats.shape == (4, 4):
        return AFFINE3F, floats[:3].T.copy()
    return FLOAT + floats.size - 1, floats


def new(kind: str, subtype: str | None = None, **parameters: Any) -> Handle:
    handle = call("New" + kind, subtype and subtype.encode())
    handle.type_code = FIRST_OBJECT + KINDS[kind]
    for name, value in parameters.items():
        if isinstance(value, list):
            value = data(np.array([item.value for item in value], np.uintp), value[0].type_code) if value else None
        if value is not None:
            code, memory = typed(value)
            call("SetParam", handle, name.replace("__", ".").encode(), code, c_void_p(memory.ctypes.data))
    call("Commit", handle)
    return handle


def data(array: Array, code: int) -> Handle:
    """Copies a list of items, or an image, into OSPRay."""
    array = np.ascontiguousarray(array)
    columns, rows = map(c_uint64, (array.shape[1], array.shape[0]) if array.ndim == 3 else (len(array), 1))
    zero, one = c_uint64(0), c_uint64(1)
    shared = call("NewSharedData", c_void_p(array.ctypes.data), code, columns, zero, rows, zero, one, zero, None, None)
    owned = call("NewData", code, columns, rows, one)
    call("CopyData", shared, owned, zero, zero, zero)
    call("Release", shared)
    call("Commit", owned)
    owned.type_code = FIRST_OBJECT
    return owned


def surface(material: Material) -> Handle:
    if material.emits and material.kind != "light" or material.kind == "glass" and min(material.color) < 1:
        sys.exit("the OSPRay peer supports neither tinted glass nor emission from a material that also reflects")
    if material.kind == "light":
        return new("Material", "luminous", color=material.emission)
    if material.kind == "glass":
        return new("Material", "glass", eta=material.ior)
    if material.kind == "metal":
        return new("Material", "alloy", color=material.color, edgeColor=material.color, roughness=0.0)
    if material.kind == "conductor":
        return new("Material", "alloy", color=material.color, roughness=material.roughness)
    return new("Material", "obj", kd=material.color)


def triangles(mesh: Mesh, material: Handle) -> Handle:
    geometry = new(
        "Geometry",
        "mesh",
        vertex__position=data(mesh.positions, VEC3F),
        vertex__normal=None if mesh.normals is None else data(mesh.normals, VEC3F),
        index=data(mesh.triangles, VEC3UI),
    )
    return new("GeometricModel", geometry=geometry, material=material)


def spheres(group: list[Sphere], material: Handle) -> Handle:
    centers = data(np.array([sphere.center for sphere in group], np.float32), VEC3F)
    radii = data(np.array([sphere.radius for sphere in group], np.float32), FLOAT)
    geometry = new("Geometry", "sphere", sphere__position=centers, sphere__radius=radii)
    return new("GeometricModel", geometry=geometry, material=material)


def sky(environment: Environment) -> Handle:
    if environment.constant:
        return new("Light", "ambient", color=environment.top, intensityQuantity=np.uint32(RADIANCE))
    image = environment.image
    if image is None:
        image = environment.gradient((np.arange(128) + 0.5) * math.pi / 128, width=4)
    texture = new("Texture", "texture2d", format=np.uint32(TEXTURE_RGB32F), data=data(image[::-1], VEC3F))
    return new("Light", "hdri", map=texture, up=(0, 1, 0), direction=-rotation(1, environment.rotate)[:3, 2])


class Ospray(Peer):
    @staticmethod
    def choices(scene: Scene) -> dict[str, list[Any]]:
        kinds = {material.kind for material in scene.materials}
        light_samples = [1, 2, 4, 8] if len(scene.spheres) > 16 and "light" in kinds else [1, 2, 4]
        if scene.lit_by_smooth_sky:  # OSPRay's shadow rays pass straight through glass, which is biased
            light_samples = [0] if "glass" in kinds else [0, 1]
        return {
            "lamps": [True, False] if "light" in kinds else [True],
            "light_samples": light_samples,
            "roulette_depth": [5, 2, 3, 8, 12],
        }

    def __init__(self, scene: Scene, settings: Settings, threads: int) -> None:
        arguments = (c_char_p * 2)(b"peer", f"--osp:num-threads={threads}".encode())
        if LIBRARY.ospInit(ctypes.byref(c_int(2)), arguments):
            sys.exit("OSPRay did not start")
        call("DeviceSetErrorCallback", call("GetCurrentDevice"), on_error, None)
        self.scene, self.settings = scene, settings

        lights = [sky(scene.environment)] if scene.environment else []
        for sun in scene.suns:
            lights.append(new("Light", "distant", direction=sun.direction, color=sun.irradiance, angularDiameter=sun.angle))
        if settings["lamps"]:
            scene, sphere_lamps, quad_lamps = split_lamps(scene)
            radiance = {"intensityQuantity": np.uint32(RADIANCE)}
            for s in sphere_lamps:
                lights.append(new("Light", "sphere", position=s.center, radius=s.radius, color=s.material.emission, **radiance))
            for q in quad_lamps:
                lights.append(
                    new("Light", "quad", position=q.corner, edge1=q.u, edge2=q.v, color=q.material.emission, **radiance)
                )

        materials = {material: surface(material) for material in dict.fromkeys(scene.materials)}
        by_material: dict[Material, list[Sphere]] = {}
        for sphere in scene.spheres:
            by_material.setdefault(sphere.material, []).append(sphere)
        fixed = [spheres(group, materials[material]) for material, group in by_material.items()]
        instances = []
        for model in scene.models + [quad.model() for quad in scene.quads]:
            shape = triangles(model.mesh, materials[model.material])
            if model.instances:
                group = new("Group", geometry=[shape])
                instances += [new("Instance", group=group, transform=matrix) for matrix in model.instances]
            else:
                fixed.append(shape)
        if fixed:
            instances.append(new("Instance", group=new("Group", geometry=fixed)))
        self.world = new("World", instance=instances, light=lights)

    def render(self, samples: int, seed: int) -> tuple[Array, float]:
        # OSPRay has no seed: its random numbers depend only on a pixel's place in the frame buffer. So a seed here is
        # one of the four ways to mirror the picture in that buffer.
        if seed not in range(4):
            sys.exit("the OSPRay peer has only the seeds 0 to 3")
        flip_x, flip_y = ((0, 0), (1, 1), (1, 0), (0, 1))[seed]
        scene, view = self.scene, self.scene.camera
        camera = new(
            "Camera",
            "perspective",
            position=view.origin,
            direction=view.forward,
            up=view.up,
            fovy=view.fov,
            aspect=scene.width / scene.height,
            apertureRadius=view.aperture / 2,
            focusDistance=view.focus,
            imageStart=(flip_x, 1 - flip_y),
            imageEnd=(1 - flip_x, flip_y),
        )
        renderer = new(
            "Renderer",
            "pathtracer",
            pixelSamples=samples,
            pixelFilter=np.uint32(BOX_FILTER),
            maxPathLength=scene.max_bounces,
            maxScatteringEvents=scene.max_bounces,
            minContribution=0.0,
            maxContribution=math.inf,
            roulettePathLength=self.settings["roulette_depth"],
            lightSamples=self.settings["light_samples"],
        )
        buffer = call("NewFrameBuffer", scene.width, scene.height, BUFFER_RGBA32F, COLOR_CHANNEL)
        call("Commit", buffer)

        start = time.perf_counter()
        call("Wait", call("RenderFrame", buffer, renderer, camera, self.world), TASK_FINISHED)
        seconds = time.perf_counter() - start

        pixels = call("MapFrameBuffer", buffer, COLOR_CHANNEL)
        image = np.frombuffer(ctypes.string_at(pixels, scene.width * scene.height * 16), np.float32)
        call("UnmapFrameBuffer", pixels, buffer)
        return image.reshape(scene.height, scene.width, 4)[:: -1 if flip_y else 1, :: -1 if flip_x else 1, :3], seconds


if __name__ == "__main__":
    main(Ospray)
