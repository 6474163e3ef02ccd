#!/usr/bin/env -S ${BURNISH_PEERS}/venv/bin/python -B
"""Renders a Burnish scene with Blender's Cycles on the CPU."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import OpenEXR
from mathutils import Matrix

from formats import Array, read_image
from peer import Peer, Settings, main, split_lamps
from scene import Color, Environment, Material, Mesh, Scene, Sphere, unit

# Blender's +Z is up, and the centre of its environment maps is +X.
TO_BLENDER = np.array([[0, 0, -1, 0], [-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float64)


def place(content: Any, matrix: Array) -> Any:
    item = bpy.data.objects.new("object", content)
    item.matrix_world = Matrix((TO_BLENDER @ matrix).tolist())
    item.shadow_terminator_geometry_offset = 0
    item.visible_camera = True
    bpy.context.scene.collection.objects.link(item)
    return item


def painted(geometry: Any, material: Any) -> Any:
    """A copy with a material: Cycles shares geometry only between objects that leave its material alone."""
    copy = geometry.copy()
    copy.materials.clear()
    copy.materials.append(material)
    return copy


def pose(origin: Array, forward: Array, up: Array | None = None) -> Array:
    """Cameras and lamps face along their -Z."""
    right = unit(np.cross(forward, np.eye(3)[np.argmin(abs(forward))] if up is None else up))
    return np.vstack([np.column_stack([right, np.cross(right, forward), -forward, origin]), [0, 0, 0, 1]])


def node(tree: Any, kind: str, inputs: dict[str | int, Any], **options: Any) -> Any:
    made = tree.nodes.new("ShaderNode" + kind)
    for name, value in options.items():
        setattr(made, name, value)
    for socket, value in inputs.items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[socket])
        else:
            made.inputs[socket].default_value = (*value, 1) if made.inputs[socket].type == "RGBA" else value
    return made


def surface(material: Material) -> Any:
    made = bpy.data.materials.new("material")
    made.cycles.use_bump_map_correction = False
    made.cycles.emission_sampling = "FRONT"
    tree, color = made.node_tree, material.color
    tree.nodes.clear()
    if material.kind == "glass":
        shader = node(tree, "BsdfGlass", {"Color": color, "Roughness": 0, "IOR": material.ior}, distribution="GGX")
    elif material.kind == "metal":
        shader = node(tree, "BsdfAnisotropic", {"Color": color, "Roughness": 0}, distribution="GGX")
    elif material.kind == "conductor":  # with a white edge tint, this is Schlick's Fresnel term
        shader = node(tree, "BsdfMetallic", {"Base Color": color, "Edge Tint": (1, 1, 1), "Roughness": material.roughness})
    else:
        shader = node(tree, "BsdfDiffuse", {"Color": color})
    if material.emits:
        back = node(tree, "NewGeometry", {}).outputs["Backfacing"]
        front = node(tree, "Math", {0: 1, 1: back}, operation="SUBTRACT").outputs[0]
        glow = node(tree, "Emission", {"Color": material.emission, "Strength": front})
        shader = node(tree, "AddShader", {0: shader.outputs[0], 1: glow.outputs[0]})
    node(tree, "OutputMaterial", {"Surface": shader.outputs[0]})
    return made


def sky(environment: Environment, sampled: bool) -> Any:
    world = bpy.data.worlds.new("world")
    world.cycles.sampling_method = "AUTOMATIC" if sampled else "NONE"
    tree = world.node_tree
    tree.nodes.clear()
    color: Any = environment.top
    if environment.image is not None:
        height, width, _ = environment.image.shape
        image = bpy.data.images.new("sky", width, height, float_buffer=True)
        image.pixels.foreach_set(np.pad(environment.image[::-1], ((0, 0), (0, 0), (0, 1)), constant_values=1).ravel())
        image.pack()
        texture = node(tree, "TexEnvironment", {}, image=image)
        texture.texture_mapping.rotation = (0, 0, -math.radians(environment.rotate))
        color = texture.outputs[0]
    elif not environment.constant:
        bottom, top = np.array(environment.bottom), np.array(environment.top)
        height = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord", {}).outputs["Generated"]}).outputs["Z"]
        inputs: dict[str | int, Any] = {0: height, 1: (top - bottom) / 2, 2: (top + bottom) / 2}
        color = node(tree, "VectorMath", inputs, operation="MULTIPLY_ADD").outputs[0]
    node(tree, "OutputWorld", {"Surface": node(tree, "Background", {"Color": color}).outputs[0]})
    return world


def triangles(mesh: Mesh) -> Any:
    made = bpy.data.meshes.new("mesh")
    made.vertices.add(len(mesh.positions))
    made.vertices.foreach_set("co", mesh.positions.ravel())
    made.loops.add(mesh.triangles.size)
    made.loops.foreach_set("vertex_index", mesh.triangles.astype(np.int32).ravel())
    made.polygons.add(len(mesh.triangles))
    made.polygons.foreach_set("loop_start", np.arange(0, mesh.triangles.size, 3, dtype=np.int32))
    made.update(calc_edges=True)
    if mesh.normals is None:
        made.shade_flat()
    else:
        made.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", mesh.normals.ravel())
    return made


def add_spheres(spheres: list[Sphere], materials: dict[Material, Any]) -> None:
    """A point is an exact sphere, but Cycles can neither enter one nor sample it as a light: those get a fine mesh."""
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=6)
    ball = bpy.context.object.data
    ball.shade_smooth()
    bpy.data.objects.remove(bpy.context.object)
    point = single_point()
    balls = {m: painted(ball, shader) for m, shader in materials.items() if m.kind == "glass" or m.emits}
    for sphere in spheres:
        matrix = np.eye(4)
        if sphere.material in balls:
            content = balls[sphere.material]
            matrix[:3] = np.column_stack([np.eye(3) * sphere.radius, sphere.center])
        else:
            content = painted(point, materials[sphere.material])
            content.points[0].co = sphere.center
            content.attributes["radius"].data[0].value = sphere.radius
        place(content, matrix)


def single_point() -> Any:
    """Python cannot size a point cloud, but it can convert a mesh to one."""
    mesh = bpy.data.meshes.new("point")
    mesh.vertices.add(1)
    item = bpy.context.view_layer.objects.active = place(mesh, np.eye(4))
    item.select_set(True)
    bpy.ops.object.convert(target="POINTCLOUD")
    cloud = item.data
    bpy.data.objects.remove(item)
    if "radius" not in cloud.attributes:
        cloud.attributes.new("radius", "FLOAT", "POINT")
    return cloud


def lamp(kind: str, color: Color, scale: float, **options: Any) -> Any:
    made = bpy.data.lights.new("lamp", kind)
    peak = max(*color, 1e-30)
    made.color, made.energy = [channel / peak for channel in color], peak * scale
    for name, value in options.items():
        setattr(made, name, value)
    return made


class Cycles(Peer):
    @staticmethod
    def choices(scene: Scene) -> dict[str, list[Any]]:
        smooth_sky = scene.environment is not None and scene.environment.image is None
        return {
            "light_tree": [False] if scene.lit_by_smooth_sky else [True, False],
            "sample_sky": [False, True] if smooth_sky else [True],
            "min_bounces": [0, 2, 4, 8],
            "pattern": ["TABULATED_SOBOL", "BLUE_NOISE", "SOBOL_BURLEY"],
            "guiding": [False] if scene.lit_by_smooth_sky else [False, True],
        }

    def __init__(self, scene: Scene, settings: Settings, threads: int) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        preferences = bpy.context.preferences
        preferences.view.show_developer_ui = preferences.experimental.use_cycles_debug = True  # offers every pattern
        self.blender = bpy.context.scene
        self.configure(scene, settings, threads)

        view = scene.camera
        camera = bpy.data.cameras.new("camera")
        camera.sensor_fit, camera.clip_start, camera.clip_end = "VERTICAL", 1e-4, 1e8
        camera.lens = camera.sensor_height / 2 / math.tan(math.radians(view.fov / 2))
        if view.aperture:
            camera.dof.use_dof, camera.dof.focus_distance = True, view.focus
            camera.dof.aperture_fstop = camera.lens / 1000 / view.aperture
        self.blender.camera = place(camera, pose(view.origin, view.forward, view.up))

        if scene.environment:
            self.blender.world = sky(scene.environment, settings["sample_sky"])
        for sun in scene.suns:
            place(lamp("SUN", sun.irradiance, 1, angle=math.radians(sun.angle)), pose(np.zeros(3), sun.direction))
        scene, sphere_lamps, quad_lamps = split_lamps(scene)
        for sphere in sphere_lamps:
            power = 4 * (math.pi * sphere.radius) ** 2
            light = lamp("POINT", sphere.material.emission, power, shadow_soft_size=sphere.radius, use_soft_falloff=False)
            place(light, pose(sphere.center, np.array([0.0, -1, 0])))
        for quad in quad_lamps:
            width, height = np.linalg.norm([quad.u, quad.v], axis=1)
            light = lamp("AREA", quad.material.emission, math.pi * width * height, shape="RECTANGLE", size=width, size_y=height)
            place(light, pose(quad.corner + (quad.u + quad.v) / 2, unit(np.cross(quad.u, quad.v)), quad.v))

        materials = {material: surface(material) for material in dict.fromkeys(scene.materials)}
        if scene.spheres:
            add_spheres(scene.spheres, materials)
        models = scene.models + [quad.model() for quad in scene.quads]
        meshes = {mesh: triangles(mesh) for mesh in dict.fromkeys(model.mesh for model in models)}
        for model in models:
            content = painted(meshes[model.mesh], materials[model.material])
            for matrix in model.instances or [np.eye(4)]:
                place(content, matrix)

    def configure(self, scene: Scene, settings: Settings, threads: int) -> None:
        render, cycles = self.blender.render, self.blender.cycles
        render.engine, render.threads_mode, render.threads = "CYCLES", "FIXED", threads
        render.resolution_x, render.resolution_y, render.resolution_percentage = scene.width, scene.height, 100
        render.use_persistent_data, render.use_compositing, render.use_sequencer = True, False, False
        render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
        cycles.pixel_filter_type, cycles.filter_width = "BOX", 1
        cycles.use_adaptive_sampling = cycles.use_denoising = False
        cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = cycles.light_sampling_threshold = 0
        bounces = scene.max_bounces - 1  # for Cycles, direct light is no bounce
        cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = cycles.transmission_bounces = bounces
        cycles.use_light_tree, cycles.min_light_bounces = settings["light_tree"], settings["min_bounces"]
        cycles.sampling_pattern, cycles.use_guiding = settings["pattern"], settings["guiding"]

    def render(self, samples: int, seed: int) -> tuple[Array, float]:
        self.blender.cycles.samples, self.blender.cycles.seed = samples, seed
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "image.exr")
            self.blender.render.filepath = str(path)
            bpy.ops.render.render(write_still=True)
            clock = OpenEXR.File(str(path), header_only=True).header()["cycles.ViewLayer.render_time"]  # [hh:]mm:ss.cc
            seconds = sum(float(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
            return read_image(path), seconds


if __name__ == "__main__":
    main(Cycles)
