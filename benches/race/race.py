#!/usr/bin/env -S ${BURNISH_PEERS}/venv/bin/python -B
"""Races Burnish against other CPU renderers: who reaches the same noise level first? docs/race.md has the rules."""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from formats import Array, read_image
from strip import write_strip

HERE = Path(__file__).resolve().parent
PEERS = ("mitsuba", "cycles", "ospray")
HARD_PEERS = ("mitsuba", "cycles", "luxcore")  # for the scenes that have a reference picture
ORACLE = "mitsuba"
DARK = 0.01  # added to the squared mean, so that near-black pixels do not rule the error
OUTLIERS = 0.001  # the share of pixels left out of the error
GRID = 6  # brightness is compared on GRID x GRID blocks
NOISE_SIGMAS = 4
TOLERANCE = 0.03
GLINT = 4  # brighter pixels of a reference are lamps and glints, which few samples find; blocks leave them out
TUNING_SHRINK = 3
TUNING_SAMPLES = 16  # at least: with fewer, the error flattens and favours whatever is fastest
TUNING_GAIN = 1.03  # less than this is within the noise of a trial

Pair = tuple[Array, Array]  # the same picture from two seeds
Settings = dict[str, Any]
Choices = dict[str, list[Any]]


@dataclass
class Row:
    """One renderer on one scene."""

    renderer: str
    samples: int
    msamples_per_second: float
    error: float
    seconds: float
    startup: float
    settings: Settings = field(default_factory=dict)
    brightness: float = 0.0  # of the whole picture, relative to the oracle's, minus 1
    worst_block: float = 0.0  # the largest relative difference from the oracle that noise does not explain
    speedup: float | None = None  # of Burnish over this peer

    @property
    def efficiency(self) -> float:
        return 1 / (self.error * self.seconds)

    @property
    def agrees(self) -> bool:
        return self.worst_block <= TOLERANCE


def trimmed_mean(errors: Array) -> float:
    errors = np.sort(errors.mean(axis=2), axis=None)
    return float(errors[: errors.size - int(errors.size * OUTLIERS)].mean())


def relative_mse(pair: Pair, reference: Array | None) -> float:
    """Without a reference it sees only noise, and neither blur nor missing light."""
    a, b = (image.astype(np.float64) for image in pair)
    if reference is None:
        return trimmed_mean((a - b) ** 2 / 2 / (((a + b) / 2) ** 2 + DARK))
    return statistics.fmean(trimmed_mean((image - reference) ** 2 / (reference**2 + DARK)) for image in (a, b))


def block_means(image: Array) -> Array:
    strips = np.array_split(image.astype(np.float64), GRID)
    return np.array([[block.mean(axis=(0, 1)) for block in np.array_split(strip, GRID, axis=1)] for strip in strips])


def compare(row: Row, pair: Pair, oracle: Pair) -> None:
    """Fills in how far a renderer's picture is from the oracle's."""
    if oracle[0] is oracle[1]:
        plain = oracle[0].max(axis=2, keepdims=True) < GLINT
        pair, oracle = (pair[0] * plain, pair[1] * plain), (oracle[0] * plain, oracle[1] * plain)
    mean, truth = (block_means((a + b) / 2) for a, b in (pair, oracle))
    pixels_per_block = pair[0][..., 0].size / GRID**2
    noise = np.sqrt(sum(block_means((a - b) ** 2 / 4) for a, b in (pair, oracle)) / pixels_per_block)
    row.brightness = float(mean.mean() / truth.mean() - 1)
    row.worst_block = max(0.0, float(((abs(mean - truth) - NOISE_SIGMAS * noise) / (truth + DARK)).max()))


def measured(renderer: str, pair: Pair, reference: Array | None, samples: int, seconds: float, startup: float) -> Row:
    if not np.isfinite(pair).all():
        sys.exit(f"{renderer} wrote pixels that are not finite")
    if (error := relative_mse(pair, reference)) == 0:
        sys.exit(f"{renderer} gave the same picture for two seeds, so its error cannot be estimated")
    return Row(renderer, samples, pair[0][..., 0].size * samples / seconds / 1e6, error, seconds, startup)


def run(*command: object) -> float:
    """Runs a command and returns the seconds it took."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(words)}\nfailed with status {result.returncode}:\n{result.stderr}")
    return time.perf_counter() - start


def seconds_to_reach(error: float, ladder: list[Row]) -> float:
    """Interpolates log-log between the two sample counts that bracket `error`."""
    noisier = [index for index, row in enumerate(ladder) if row.error > error]
    if not noisier:  # one sample is already enough, and there is no rendering less than that
        return ladder[0].seconds
    low = ladder[noisier[-1]]
    if low is ladder[-1]:  # Burnish ran out of time: assume that the error falls as 1 / time from here
        return low.seconds * low.error / error
    high = ladder[noisier[-1] + 1]
    return float(low.seconds * (high.seconds / low.seconds) ** (math.log(low.error / error) / math.log(low.error / high.error)))


@dataclass
class Track:
    """One scene, and the conditions that all renderers share on it."""

    scene: Path
    threads: int
    seconds: float
    scratch: Path

    @cached_property
    def reference(self) -> Array | None:
        path = self.scene.with_suffix(".exr")
        return read_image(path) if path.exists() else None

    def peer(self, name: str, settings: Settings, shrink: int = 1, samples: int = 0) -> tuple[Row, Pair, Choices]:
        """Renders two seeds. Without `samples`, the peer picks the count that fits the time."""
        seconds = self.seconds / shrink**2
        if self.reference is not None and shrink > 1:  # the picture must keep the reference's size
            seconds, shrink, samples = self.seconds / shrink, 1, 0
        first, second, report = (self.scratch / file for file in ("a.exr", "b.exr", "stats.json"))
        run(sys.executable, "-B", HERE / f"peer_{name}.py", self.scene, "-o", first, "-o", second, "--stats", report,
            "--threads", self.threads, "--seconds", seconds, "--shrink", shrink,
            "--samples", samples, "--settings", json.dumps(settings))  # fmt: skip
        stats = json.loads(report.read_text())
        pair = read_image(first), read_image(second)
        row = measured(name, pair, self.reference, stats["samples"], min(stats["seconds"]), stats["startup"])
        row.settings = stats["settings"]
        return row, pair, stats["choices"]

    def tune(self, name: str) -> Settings:
        """Varies one setting at a time, on a smaller picture, and keeps whatever is clearly better."""
        best, _, choices = self.peer(name, {}, TUNING_SHRINK)
        if best.samples < TUNING_SAMPLES and self.reference is None:
            best = self.peer(name, {}, TUNING_SHRINK, TUNING_SAMPLES)[0]
        for setting, values in choices.items():
            for value in values[1:]:
                trial = self.peer(name, best.settings | {setting: value}, TUNING_SHRINK, best.samples)[0]
                gain = trial.efficiency / best.efficiency
                print(f"tuning {self.scene.stem}, {name}: {setting} = {value} gives x{gain:.2f}", file=sys.stderr)
                if gain > TUNING_GAIN:
                    best = trial
        return best.settings

    def best_settings(self, name: str, retune: bool) -> Settings:
        """Tuning is slow, so its results are kept beside the scenes."""
        path = self.scene.with_name("tuning.json")
        known = json.loads(path.read_text()) if path.exists() else {}
        entry = known.setdefault(self.scene.stem, {})
        if retune or name not in entry:
            entry[name] = self.tune(name)
            path.write_text(json.dumps(known, indent=1) + "\n")
        return dict(entry[name])

    def burnish(self, program: Path, error: float) -> tuple[list[Row], Pair]:
        """Doubles the sample count until `error` is reached. Returns a row for each count, and the last pictures."""

        def render(samples: int, seed: int, *flags: object) -> tuple[float, Array]:
            output = self.scratch / "burnish.exr"
            output.unlink(missing_ok=True)
            seconds = run(program, "render", self.scene, "-o", output, "--samples", samples, "--seed", seed,
                          "--threads", self.threads, "--filter", "box", "--quiet", *flags)  # fmt: skip
            return seconds, read_image(output)

        # With no bounce there is nothing to learn and no photon to trace, so those count as rendering.
        overhead = min(render(1, seed, "--max-bounces", 0)[0] for seed in range(3))
        untimed = {1: (render(1, 0)[1], render(1, 1)[1])}
        ladder: list[Row] = []
        samples = 1
        while untimed or (ladder[-1].error > error and ladder[-1].seconds < 1.5 * self.seconds):
            samples *= 2
            (first_time, first), (second_time, second) = render(samples, 0), render(samples, 1)
            pair = untimed[samples] = first, second
            extra = min(first_time, second_time) - overhead
            # A small difference between two process times is mostly jitter, so short runs take their cost per sample
            # from the first run that is long enough.
            if ladder or extra > max(0.25, overhead) or samples == 2**16:
                each = max(extra, 1e-3) / samples
                ladder += [measured("burnish", p, self.reference, n, n * each, overhead) for n, p in untimed.items()]
                untimed.clear()
        return ladder, pair

    def burnish_for(self, program: Path, seconds: float) -> Array:
        output = self.scratch / "timed.exr"
        run(program, "render", self.scene, "-o", output, "--time", f"{seconds:.3f}s", "--threads", self.threads,
            "--filter", "box", "--quiet")  # fmt: skip
        return read_image(output)


def race(
    track: Track, chosen: list[str] | None, burnish: Path | None, retune: bool, pictures: Path | None
) -> tuple[list[Row], list[Row]]:
    """Returns the peers' rows, and Burnish's row for each sample count."""
    reference = track.reference
    peers = chosen or list(PEERS if reference is None else HARD_PEERS)
    needed = dict.fromkeys([ORACLE, *peers] if reference is None else peers)
    runs = {name: track.peer(name, track.best_settings(name, retune))[:2] for name in needed}
    oracle = runs[ORACLE][1] if reference is None else (reference, reference)
    for row, pair in runs.values():
        compare(row, pair, oracle)
    rows = [runs[name][0] for name in peers]
    if burnish is None:
        return rows, []
    ladder, pair = track.burnish(burnish, min(row.error for row in rows))
    if pair[0].shape != oracle[0].shape:
        sys.exit(f"Burnish's picture of {track.scene} has the wrong size")
    compare(ladder[-1], pair, oracle)
    if ladder[-1].agrees:
        for row in rows:
            row.speedup = row.seconds / seconds_to_reach(row.error, ladder)
    if pictures and reference is not None:
        seconds = min(row.seconds for row in rows)
        strip = {f"{row.renderer}, {row.seconds:.0f} s": runs[row.renderer][1][0] for row in rows}
        strip[f"burnish, {seconds:.0f} s"] = track.burnish_for(burnish, seconds)
        write_strip(pictures / f"{track.scene.stem}.jpg", strip)
    return rows, ladder


def print_table(title: str, rows: list[Row]) -> None:
    print(f"{title:<10}samples  Msamples/s      error  seconds  efficiency  start-up  brightness  worst block  speed-up")
    for row in rows:
        verdict = "" if row.speedup is None else f"{row.speedup:9.2f}x"
        if not row.agrees:
            verdict += "      VOID" if row.renderer == "burnish" else "  (differs from the oracle)"
        print(
            f"  {row.renderer:<8}{row.samples:7}{row.msamples_per_second:12.2f}{row.error:11.2e}{row.seconds:9.2f}"
            f"{row.efficiency:12.1f}{row.startup:10.2f}{row.brightness:+12.1%}{row.worst_block:13.1%}{verdict}"
        )
    print(flush=True)


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    known = ",".join(dict.fromkeys(PEERS + HARD_PEERS))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="*", default=sorted(HERE.glob("scenes/*.toml")), metavar="SCENE.toml")
    parser.add_argument("--burnish", type=Path, help="the program to race; without it, the peers run alone")
    parser.add_argument("--threads", type=int, default=len(cores))
    parser.add_argument("--seconds", type=float, default=3.0, help="about how long each peer renders (default: 3)")
    parser.add_argument("--peers", type=lambda names: names.split(","), help=f"some of {known}")
    parser.add_argument("--json", type=Path, help="write every figure to this file too")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="put equal-time pictures of the hard scenes there")
    parser.add_argument("--tune", action="store_true", help="search again for each peer's best settings")
    args = parser.parse_args()
    if not set(args.peers or ()) <= set(known.split(",")):
        parser.error(f"the peers are {known}")
    if not 1 <= args.threads <= len(cores) or args.seconds <= 0:
        parser.error(f"--threads must be from 1 to {len(cores)}, and --seconds above 0")
    for path in (*args.scenes, args.burnish):
        if path and not path.is_file():
            parser.error(f"there is no file {path}")
    os.sched_setaffinity(0, cores[: args.threads])  # inherited, so no renderer gains from an extra thread

    report: dict[str, Any] = {"threads": args.threads, "seconds": args.seconds, "scenes": {}}
    speedups: dict[str, float] = {}  # over the best peer; 0 is void
    with tempfile.TemporaryDirectory() as scratch:
        for scene in args.scenes:
            track = Track(scene, args.threads, args.seconds, Path(scratch))
            rows, ladder = race(track, args.peers, args.burnish and args.burnish.resolve(), args.tune, args.pictures)
            print_table(scene.stem, rows + ladder[-1:])
            report["scenes"][scene.stem] = {"peers": [asdict(row) for row in rows], "burnish": [asdict(row) for row in ladder]}
            if ladder:
                speedups[scene.stem] = min(row.speedup or 0.0 for row in rows)

    void = [name for name, speedup in speedups.items() if not speedup]
    if void:
        print(f"no result: Burnish's picture is wrong on {', '.join(void)}")
    elif speedups:
        mean, worst = statistics.geometric_mean(speedups.values()), min(speedups, key=speedups.__getitem__)
        report |= {"speedups": speedups, "geometric_mean": mean, "worst": speedups[worst]}
        print(f"speed-up over the best peer: geometric mean {mean:.2f}x, worst {speedups[worst]:.2f}x ({worst})")
    if args.json:
        args.json.write_text(json.dumps(report, indent=1) + "\n")
    sys.exit(1 if void else 0)


if __name__ == "__main__":
    main()
