"""The command line that every peer shares, and what a peer must provide."""

from __future__ import annotations

import argparse
import json
import math
import os
import sys
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from formats import Array, write_image
from scene import Material, Model, Quad, Scene, Sphere, load, unit

Settings = dict[str, Any]


class Peer(ABC):
    """A renderer with a scene loaded."""

    sample_step = 2  # its sampler works best with powers of this number
    calibration = 1 / 12  # the share of the time that a run must take for its pace to be trusted; more where it starts slowly

    @staticmethod
    @abstractmethod
    def choices(scene: Scene) -> dict[str, list[Any]]:
        """The unbiased settings worth trying on this scene. The first value of each is the default."""

    @abstractmethod
    def __init__(self, scene: Scene, settings: Settings, threads: int) -> None: ...

    @abstractmethod
    def render(self, samples: int, seed: int) -> tuple[Array, float]:
        """Returns the image and the seconds spent on rendering alone."""


def split_lamps(scene: Scene) -> tuple[Scene, list[Sphere], list[Quad]]:
    """Takes out the spheres and rectangles that only emit, for a peer that samples its own lamps better than shapes.

    Such lamps cast no shadow, so each leaves a black shape just behind its surface.
    """
    black = Material("diffuse")
    spheres, quads, sphere_lamps, quad_lamps = [], [], [], []
    for sphere in scene.spheres:
        if sphere.material.kind == "light":
            sphere_lamps.append(sphere)
            sphere = Sphere(sphere.center, sphere.radius * 0.99, black)
        spheres.append(sphere)
    for quad in scene.quads:
        if quad.material.kind == "light" and abs(unit(quad.u) @ unit(quad.v)) < 1e-6:
            quad_lamps.append(quad)
            normal = np.cross(quad.u, quad.v)
            quad = Quad(quad.corner - 5e-4 * normal / math.sqrt(np.linalg.norm(normal)), quad.u, quad.v, black)
        quads.append(quad)
    return replace(scene, spheres=spheres, quads=quads), sphere_lamps, quad_lamps


def plain_models(scene: Scene) -> list[Model]:
    """Every shape as a mesh in world space, for the peers that run only the hard scenes. They get no more than those use."""
    uneven_sky = scene.environment and not scene.environment.constant
    if scene.spheres or uneven_sky or scene.camera.aperture or any(sun.angle for sun in scene.suns) or scene.height > scene.width:
        sys.exit("this peer takes no sphere, uneven sky, lens, sun with a disc, or upright picture")
    copies = [Model(model.mesh.transformed(matrix), model.material) for model in scene.models for matrix in model.instances]
    return [model for model in scene.models if not model.instances] + copies + [quad.model() for quad in scene.quads]


def _samples_for(peer: Peer, target: float, one_sample: float) -> int:
    """The power of the peer's step whose rendering time is nearest to `target`."""
    step, samples, seconds = peer.sample_step, 1, one_sample
    while seconds < target * peer.calibration:
        samples *= 4
        seconds = peer.render(samples, 0)[1]
    return step ** max(0, round(math.log(samples * target / seconds, step)))


def main(peer_type: type[Peer]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules[peer_type.__module__].__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("-o", "--output", type=Path, action="append", required=True,
                        help=".exr or .png; each further output is rendered with the next seed")  # fmt: skip
    parser.add_argument("--samples", type=int, help="samples per pixel (default: a power of two that fits --seconds)")
    parser.add_argument("--seconds", type=float, default=3.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--shrink", type=int, default=1, help="divide the width and the height by this")
    parser.add_argument("--settings", type=json.loads, default={}, help="a JSON object that overrides the defaults")
    parser.add_argument("--stats", type=Path, help="write the timings and settings here as JSON")
    args = parser.parse_args()

    start = time.perf_counter()
    try:
        scene = load(args.scene)
    except KeyError as missing:
        sys.exit(f"{args.scene}: {missing} is missing")
    except (OSError, ValueError) as problem:
        sys.exit(f"{args.scene}: {problem}")
    scene.width //= args.shrink
    scene.height //= args.shrink
    choices = peer_type.choices(scene)
    if unknown := args.settings.keys() - choices.keys():
        parser.error(f"unknown settings {sorted(unknown)}; there are {choices}")
    settings = {name: values[0] for name, values in choices.items()} | args.settings
    peer = peer_type(scene, settings, args.threads)
    one_sample = peer.render(1, 0)[1]  # builds the BVH and warms the caches
    startup = time.perf_counter() - start - one_sample

    samples = args.samples or _samples_for(peer, args.seconds, one_sample)
    times = []
    for seed, path in enumerate(args.output, args.seed):
        image, seconds = peer.render(samples, seed)
        write_image(path, image)
        times.append(seconds)
    print(f"{samples} samples in {min(times):.3f} s, after {startup:.2f} s of start-up, with {json.dumps(settings)}")
    if args.stats:
        stats = {"samples": samples, "seconds": times, "startup": startup, "settings": settings, "choices": choices}
        args.stats.write_text(json.dumps(stats))
