#!/usr/bin/env -S ${BURNISH_PEERS}/venv/bin/python -B
"""Renders a Burnish scene with Mitsuba 3's path tracer. This is also the oracle, so the translation is exact."""

from __future__ import annotations

import math
import time
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

from formats import Array
from peer import Peer, Settings, main
from scene import BLACK, Color, Environment, Material, Mesh, Scene, Sun, rotation

Plugin = dict[str, Any]


def rgb(color: Color | Array) -> Plugin:
    return {"type": "rgb", "value": [float(channel) for channel in color]}


def bsdf(material: Material) -> Plugin:
    color = rgb(material.color)
    if material.kind == "glass":
        return {"type": "dielectric", "int_ior": material.ior, "ext_ior": 1.0, "specular_transmittance": color}
    side: dict[str, Any]
    if material.kind == "metal":
        side = {"type": "conductor", "material": "none", "specular_reflectance": color}
    elif material.kind == "conductor":  # the only GGX model here with Schlick's Fresnel term
        side = {"type": "principled", "base_color": color, "metallic": 1.0, "roughness": material.roughness}
    else:
        side = {"type": "diffuse", "reflectance": color}
    return {"type": "twosided", "side": side}


def sensor(scene: Scene, sampler: str) -> Plugin:
    camera = scene.camera
    pose = mi.ScalarTransform4f().look_at(camera.origin.tolist(), (camera.origin + camera.forward).tolist(), camera.up.tolist())
    lens = {"type": "thinlens", "aperture_radius": camera.aperture / 2, "focus_distance": camera.focus}
    return (lens if camera.aperture else {"type": "perspective"}) | {
        "to_world": pose,
        "fov": camera.fov,
        "fov_axis": "y",
        "near_clip": 1e-4,
        "far_clip": 1e12,
        "sampler": {"type": sampler},
        "film": {"type": "hdrfilm", "width": scene.width, "height": scene.height, "rfilter": {"type": "box"}},
    }


def sky(environment: Environment, mis_compensation: bool) -> Plugin:
    if environment.constant:
        return {"type": "constant", "radiance": rgb(environment.top)}
    if environment.image is None:
        image = environment.gradient(np.linspace(0, math.pi, 129), width=4)
    else:
        # Mitsuba puts its first and last rows on the poles, not half a texel away. With a row added on every texel
        # boundary, its interpolation gives the same function as the usual one between texel centres.
        doubled = np.pad(np.repeat(environment.image, 2, axis=0), ((1, 1), (0, 0), (0, 0)), "edge")
        image = (doubled[:-1] + doubled[1:]) / 2
    to_world = mi.ScalarTransform4f(rotation(1, environment.rotate + 180).tolist())
    bitmap = mi.Bitmap(np.ascontiguousarray(image))
    return {"type": "envmap", "bitmap": bitmap, "to_world": to_world, "mis_compensation": mis_compensation}


def decoy() -> Plugin:
    """Mitsuba cannot switch light sampling off, but it traces no shadow ray to a far black speck that faces away."""
    to_world = mi.ScalarTransform4f().translate([0, 0, 1e6]).scale(1e-3)
    return {"type": "rectangle", "to_world": to_world, "emitter": {"type": "area", "radiance": rgb(BLACK)}}


def sun(light: Sun, scene: Scene, weight: float) -> Plugin:
    """Mitsuba's own sun has no disc, so one with a disc is a sphere, too far away to show any parallax."""
    if light.angle == 0:
        direction = light.direction.tolist()
        return {"type": "directional", "direction": direction, "irradiance": rgb(light.irradiance), "sampling_weight": weight}
    distance = 1e4 * max(scene.camera.focus, float(np.linalg.norm(scene.camera.origin)))
    sine = math.sin(math.radians(light.angle / 2))
    emitter = {"type": "area", "radiance": rgb(np.array(light.irradiance) / (math.pi * sine**2)), "sampling_weight": weight}
    return {"type": "sphere", "center": (-distance * light.direction).tolist(), "radius": distance * sine, "emitter": emitter}


def triangles(mesh: Mesh, surface: Plugin) -> Any:
    properties = mi.Properties()
    for name, plugin in surface.items():
        properties[name] = plugin
    properties["face_normals"] = mesh.normals is None
    shape = mi.Mesh("mesh", len(mesh.positions), len(mesh.triangles), properties, has_vertex_normals=mesh.normals is not None)
    buffers = mi.traverse(shape)
    buffers["vertex_positions"] = mesh.positions.ravel()
    buffers["faces"] = mesh.triangles.ravel()
    buffers.update()
    if mesh.normals is not None:  # only now, because new positions make Mitsuba compute normals of its own
        buffers["vertex_normals"] = mesh.normals.ravel()
        buffers.update()
    return shape


class Mitsuba(Peer):
    sample_step = 4  # the stratifying samplers round any other count up

    @staticmethod
    def choices(scene: Scene) -> dict[str, list[Any]]:
        emitters = sum(material.emits for material in scene.materials) + len(scene.suns) + (scene.environment is not None)
        return {
            "variant": ["llvm_ad_rgb", "scalar_rgb"],
            "sample_sky": [False, True] if scene.lit_by_smooth_sky else [True],
            "sampler": ["multijitter", "stratified"],  # "ldsampler" is biased; the others were always noisier
            "rr_depth": [5, 3, 8, 12],
            "lights_by_power": [True, False] if emitters > 1 else [False],
            "mis_compensation": [False, True] if scene.environment and scene.environment.image is not None else [False],
        }

    def __init__(self, scene: Scene, settings: Settings, threads: int) -> None:
        mi.set_variant(settings["variant"])
        mi.set_log_level(mi.LogLevel.Error)
        dr.set_thread_count(threads)
        dr.set_flag(dr.JitFlag.KernelHistory, True)
        self.jit = settings["variant"].startswith("llvm")
        bsdfs = {material: mi.load_dict(bsdf(material)) for material in dict.fromkeys(scene.materials)}

        models = scene.models + [quad.model() for quad in scene.quads]
        sphere_power = [4 * math.pi * sphere.radius**2 * sum(sphere.material.emission) for sphere in scene.spheres]
        model_power = [
            np.linalg.norm(model.mesh.face_normals(), axis=1).sum() / 2 * sum(model.material.emission) for model in models
        ]
        by_power, total_power = settings["lights_by_power"], sum(sphere_power + model_power)

        def surface(material: Material, power: float) -> Plugin:
            """By power, the emitting shapes share one unit of weight; the sky gets one, and a sun three."""
            if not material.emits:
                return {"bsdf": bsdfs[material]}
            weight = float(power / total_power) if by_power else 1.0
            emitter = {"type": "area", "radiance": rgb(material.emission), "sampling_weight": weight}
            return {"bsdf": bsdfs[material], "emitter": mi.load_dict(emitter)}

        parts: list[Any] = [
            {"type": "path", "max_depth": scene.max_bounces + 1, "rr_depth": settings["rr_depth"]},
            sensor(scene, settings["sampler"]),
            *(sun(light, scene, 3.0 if by_power else 1.0) for light in scene.suns),
        ]
        if scene.environment:
            parts.append(
                sky(scene.environment, settings["mis_compensation"]) | {"sampling_weight": float(settings["sample_sky"])}
            )
        if not settings["sample_sky"]:
            parts.append(decoy())
        for sphere, power in zip(scene.spheres, sphere_power, strict=False):
            shape = {"type": "sphere", "center": sphere.center.tolist(), "radius": sphere.radius}
            parts.append(shape | surface(sphere.material, power))
        for model, power in zip(models, model_power, strict=False):
            shape = triangles(model.mesh, surface(model.material, power))
            if model.instances:
                shape = mi.load_dict({"type": "shapegroup", "mesh": shape})
                parts += [
                    {"type": "instance", "group": shape, "to_world": mi.ScalarTransform4f(matrix.tolist())}
                    for matrix in model.instances
                ]
            parts.append(shape)
        self.scene = mi.load_dict({"type": "scene"} | {f"part{i}": part for i, part in enumerate(parts)}, parallel=False)

    def render(self, samples: int, seed: int) -> tuple[Array, float]:
        dr.kernel_history_clear()
        start = time.perf_counter()
        image = np.array(mi.render(self.scene, spp=samples, seed=seed))
        seconds = time.perf_counter() - start
        if self.jit:  # leave out tracing and compiling, which every call repeats
            seconds = sum(kernel["execution_time"] for kernel in dr.kernel_history()) / 1000
        return image, seconds


if __name__ == "__main__":
    main(Mitsuba)
