#!/usr/bin/env -S ${BURNISH_PEERS}/venv/bin/python -B
"""Renders a Burnish scene with LuxCoreRender: bidirectional, Metropolis, or paths with light tracing and photons."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

import numpy as np

from formats import Array
from peer import Peer, Settings, main, plain_models
from scene import Material, Scene

# isort: split
import pyluxcore as lux  # only after OpenEXR, which aborts if it comes second

POLL_SECONDS = 0.05
HYBRID = {"renderengine.type": "PATHCPU", "path.hybridbackforward.enable": 1, "path.hybridbackforward.partition": 0.5}
METHODS: dict[str, dict[str, Any]] = {
    "bidirectional": {"renderengine.type": "BIDIRCPU"},
    "metropolis": {"renderengine.type": "BIDIRCPU", "sampler.type": "METROPOLIS"},
    "hybrid": HYBRID,
    "photons": HYBRID | {"path.photongi.caustic.enabled": 1, "path.photongi.indirect.enabled": 0},
}


def properties(values: dict[str, Any]) -> Any:
    result = lux.Properties()
    for name, value in values.items():
        result.Set(lux.Property(name, np.atleast_1d(value).tolist()))
    return result


def material(surface: Material, name: str) -> dict[str, Any]:
    keys: dict[str, Any] = {"type": "matte", "kd": surface.color}
    textures: dict[str, Any] = {}
    if surface.kind == "glass":
        keys = {"type": "glass", "kt": surface.color, "interiorior": surface.ior, "exteriorior": 1.0}
    elif surface.kind == "metal":
        keys = {"type": "mirror", "kr": surface.color}
    elif surface.kind == "conductor":
        alpha = surface.roughness**2
        keys = {"type": "metal2", "fresnel": f"{name}_fresnel", "uroughness": alpha, "vroughness": alpha}
        textures = {f"scene.textures.{name}_fresnel.type": "fresnelcolor", f"scene.textures.{name}_fresnel.kr": surface.color}
    if surface.emits:
        keys |= {"emission": surface.emission, "emission.power": 0.0, "emission.efficency": 0.0}
    return textures | {f"scene.materials.{name}.{key}": value for key, value in keys.items()}


class LuxCore(Peer):
    calibration = 1 / 3

    @staticmethod
    def choices(scene: Scene) -> dict[str, list[Any]]:
        # Roulette makes its bidirectional pictures too bright, by 10% from the default depth of 3.
        return {"method": list(METHODS), "roulette_depth": [8, 64]}

    def __init__(self, scene: Scene, settings: Settings, threads: int) -> None:
        lux.Init(lambda message: None)
        self.shape = (scene.height, scene.width, 3)
        self.scene = lux.Scene()
        camera, half = scene.camera, scene.width / scene.height
        values: dict[str, Any] = {
            "scene.camera.lookat.orig": camera.origin,
            "scene.camera.lookat.target": camera.origin + camera.forward,
            "scene.camera.up": camera.up,
            "scene.camera.fieldofview": camera.fov,
            "scene.camera.screenwindow": [-half, half, -1.0, 1.0],
        }
        for index, model in enumerate(plain_models(scene)):
            name, mesh = f"part{index}", model.mesh
            self.scene.DefineMeshExt(name, points=mesh.positions, triangles=mesh.triangles, normals=mesh.normals)
            values |= material(model.material, name)
            values |= {f"scene.objects.{name}.shape": name, f"scene.objects.{name}.material": name}
        for index, sun in enumerate(scene.suns):
            light = {"type": "sharpdistant", "direction": sun.direction, "color": sun.irradiance}
            values |= {f"scene.lights.sun{index}.{key}": value for key, value in light.items()}
        if scene.environment:
            values |= {"scene.lights.sky.type": "constantinfinite", "scene.lights.sky.color": scene.environment.top}
        self.scene.Parse(properties(values))

        radius = 2 * scene.pixel_at_focus
        depth = scene.max_bounces + 1
        self.config = {
            "native.threads.count": threads,
            "film.width": scene.width,
            "film.height": scene.height,
            "film.filter.type": "NONE",
            "film.opencl.enable": 0,
            "film.hw.enable": 0,
            "sampler.type": "SOBOL",
            "sampler.sobol.adaptive.strength": 0.0,
            "path.maxdepth": depth,
            "light.maxdepth": depth,
            **{f"path.pathdepth.{kind}": depth for kind in ("total", "diffuse", "glossy", "specular")},
            "path.russianroulette.depth": settings["roulette_depth"],
            "path.photongi.photon.maxcount": 16 * scene.width * scene.height,
            "path.photongi.photon.maxdepth": depth,
            "path.photongi.caustic.lookup.radius": radius,
            "path.photongi.caustic.updatespp.minradius": radius / 4,
        } | METHODS[settings["method"]]

    def render(self, samples: int, seed: int) -> tuple[Array, float]:
        config = lux.RenderConfig(properties(self.config | {"renderengine.seed": 1 + 1000 * seed}), self.scene)
        session = lux.RenderSession(config)
        start = time.perf_counter()  # the first photons are traced in Start; the tree is kept from the warm-up
        session.Start()
        while True:
            time.sleep(POLL_SECONDS)
            session.UpdateStats()
            if session.GetStats().Get("stats.renderengine.pass.eye").GetInt() >= samples:
                break
        session.Stop()
        seconds = time.perf_counter() - start
        image = np.zeros(self.shape, np.float32)
        session.GetFilm().GetOutputFloat(lux.FilmOutputType.RGB, image.reshape(-1))
        return image[::-1].copy(), seconds


if __name__ == "__main__":
    main(LuxCore)
    sys.stdout.flush()
    os._exit(0)  # its libraries crash while they unload
