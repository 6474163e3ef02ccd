//! A tiny picture of the whole frame, rendered with light paths.
//!
//! A pilot from the camera cannot see the light that it never finds. But each path that a light path completes tells how rarely
//! the camera would have found it, and so what noise it would make for any number of light paths (Grittmann et al. 2022,
//! "Efficiency-aware multiple importance sampling for bidirectional rendering algorithms"). The weights depend only on the light
//! paths for each pixel, so a tiny picture speaks for a large one.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pilot::{DARK, MOST_BOUNCES, SIDE};
use super::targets::RatedHit;
use crate::compiled::CompiledScene;
use crate::film::Tile;
use crate::light::Aim;
use crate::plan::{LightPlan, Plan};
use crate::scene::Settings;
use crate::shot::Shot;
use crate::simd::SimdLevel;
use crate::wave::{Contribution, Journal, Setup, tile_renderer};

const PIXELS: usize = (SIDE * SIDE) as usize;
const PATHS_PER_PIXEL: f64 = 4.0;
/// A probe has sample indices of a long render, whose merging radius has shrunk.
const FIRST_INDEX: u64 = 128;
/// The work is cut into this many jobs, however many threads there are.
const JOBS: u64 = 2;
/// A path with less advantage than this is the camera's for any likely number of light paths, and says little.
const LEAST_ADVANTAGE: f32 = 0.02;
/// A sample that is this many times as bright as its pixel is too rare for the pilot to measure.
const FIREFLY: f64 = 64.0;
/// In a camera path's rays: what it costs to start a light path, to trace one of its rays, and to keep a photon. Its rays cost
/// more since they are aimed at things, and seldom go together.
const START_COST: f64 = 1.5;
const RAY_COST: f64 = 1.5;
const PHOTON_COST: f64 = 0.5;

pub struct Probe {
    pub journal: Journal,
    indices: u64,
    /// The mean of each pixel's channels.
    picture: Vec<f64>,
    /// Noise is relative to a pixel's value, but not to less than this.
    dark: f64,
    typical_footprint: f32,
    /// The second moment that a lone light path for each pixel would have, in classes by the advantage at that number.
    moments: BTreeMap<i32, f64>,
    /// The relative variance that fireflies would give a sample without light paths.
    pub rare_variance: f64,
}

impl Probe {
    /// Only traces camera paths, to find where they go.
    pub fn look_around(scene: &CompiledScene, shot: &Shot, aim: Aim) -> Self {
        Self::run(scene, shot, LightPlan { paths: 1, aim, widest_footprint: f32::MAX }, 0..4, false)
    }

    /// Each `number` has other random numbers.
    pub fn render(
        scene: &CompiledScene,
        shot: &Shot,
        aim: Aim,
        widest_footprint: f32,
        (number, indices): (usize, u64),
    ) -> Self {
        let first = FIRST_INDEX + 32 * number as u64;
        let plan = LightPlan { paths: (PATHS_PER_PIXEL * PIXELS as f64) as u32, aim, widest_footprint };
        Self::run(scene, shot, plan, first..first + indices, true)
    }

    fn run(
        scene: &CompiledScene,
        shot: &Shot,
        plan: LightPlan,
        indices: std::ops::Range<u64>,
        meets_light: bool,
    ) -> Self {
        let max_bounces = shot.settings.max_bounces.min(MOST_BOUNCES);
        let mut tiny = shot.thumbnail(scene, &shot.view, SIDE);
        tiny.settings = Settings { seed: u64::MAX, max_bounces, transparent: false, ..tiny.settings };
        let plan = Plan::untrained(0.3, Some(plan));
        let count = indices.end - indices.start;
        let render = |job: u64| {
            let setup = Setup { scene, shot: &tiny, plan: &plan };
            let mut renderer = tile_renderer(setup, SimdLevel::best(), &[], meets_light.then(Arc::default));
            *renderer.journal() = Some(Journal::default());
            let own = indices.start + job * count / JOBS..indices.start + (job + 1) * count / JOBS;
            let sums = renderer.render(Tile { x: 0, y: 0, width: SIDE, height: SIDE }, own, &[], &|| false);
            (sums.expect("it never gives up"), renderer.journal().take().unwrap_or_default())
        };
        let mut journal = Journal::default();
        let mut picture = vec![0.0; PIXELS];
        for (sums, own) in (0..JOBS).into_par_iter().map(render).collect::<Vec<_>>() {
            journal.append(own);
            for (mean, sums) in picture.iter_mut().zip(&sums.radiance) {
                *mean += sums.iter().map(|&sum| sum as f64).sum::<f64>() * shot.radiance_step() / (3 * count) as f64;
            }
        }
        let dark = DARK * picture.iter().sum::<f64>() / PIXELS as f64;
        let size = scene.bounds().map_or(1.0, |bounds| bounds.diagonal().length());
        let typical_footprint = size / SIDE as f32;
        let mut probe = Self {
            journal,
            indices: count,
            picture,
            dark,
            typical_footprint,
            moments: BTreeMap::new(),
            rare_variance: 0.0,
        };
        let mut moments = BTreeMap::new();
        let mut rare_variance = 0.0;
        for (found, value, advantage) in probe.relative() {
            let alone = value * PATHS_PER_PIXEL / f64::from(found.multiplicity);
            let moment = value * alone / (PIXELS as f64 * count as f64);
            *moments.entry(libm::ilogb(advantage)).or_default() += moment;
            if alone * advantage > FIREFLY {
                rare_variance += moment * advantage;
            }
        }
        probe.moments = moments;
        probe.rare_variance = rare_variance;
        probe
    }

    /// The width of a real pixel over that of the probe's.
    pub fn pixel_scale(shot: &Shot) -> f32 {
        // The probe's pixels are as wide as the frame is, and merging goes by their shorter side.
        SIDE as f32 / shot.settings.width.min(shot.settings.height) as f32
    }

    /// Wider cells would be slow to search where pixels are narrow, so a few far pixels merge within less than their width.
    pub fn widest_footprint(&self) -> f32 {
        let mut footprints = self.journal.footprints.clone();
        footprints.sort_unstable_by(f32::total_cmp);
        footprints.get(footprints.len() / 2).map_or(self.typical_footprint, |median| 1.5 * median).max(1e-12)
    }

    fn paths(&self) -> f64 {
        PATHS_PER_PIXEL * PIXELS as f64 * self.indices as f64
    }

    pub fn photons_per_path(&self) -> f64 {
        self.journal.photons as f64 / self.paths()
    }

    /// In rays.
    pub fn cost_per_path(&self) -> f64 {
        START_COST + RAY_COST * self.journal.light_rays as f64 / self.paths() + PHOTON_COST * self.photons_per_path()
    }

    /// Each contribution without its weight and relative to its pixel, with its advantage at one light path for each pixel.
    fn relative(&self) -> impl Iterator<Item = (&Contribution, f64, f64)> {
        let telling = self
            .journal
            .contributions
            .iter()
            .filter(|found| found.advantage > LEAST_ADVANTAGE && found.value.is_finite());
        telling.map(|found| {
            let advantage = f64::from(found.advantage.min(1e9));
            let level =
                (squared(self.picture[found.pixel as usize]) + squared(self.dark)).sqrt().max(f64::MIN_POSITIVE);
            (found, f64::from(found.value) / light_share(advantage) / level, advantage / PATHS_PER_PIXEL)
        })
    }

    /// What the paths that light paths can find add to the relative variance of a sample.
    pub fn variance(&self, paths_per_pixel: f64) -> f64 {
        let from_light =
            self.second_moment(|advantage| squared(light_share(advantage * paths_per_pixel)) / paths_per_pixel);
        self.camera_variance(paths_per_pixel) + if paths_per_pixel > 0.0 { from_light } else { 0.0 }
    }

    /// The part of that which is on the camera's side.
    pub fn camera_variance(&self, paths_per_pixel: f64) -> f64 {
        self.second_moment(|advantage| squared(1.0 - light_share(advantage * paths_per_pixel)) * advantage)
    }

    /// `factor` is the square of a path's weight, times its value over that which a lone light path for each pixel gives it.
    fn second_moment(&self, factor: impl Fn(f64) -> f64) -> f64 {
        self.moments.iter().map(|(&class, moment)| moment * factor(libm::scalbn(std::f64::consts::SQRT_2, class))).sum()
    }

    /// For each pixel, the share of one light path for each pixel, in the steps of the shot's film.
    pub fn light_in_steps(&self, shot: &Shot) -> Vec<f64> {
        let mut light = vec![0.0; PIXELS];
        for found in &self.journal.contributions {
            let advantage = f64::from(found.advantage.clamp(1e-9, 1e9));
            let value = f64::from(found.value) * light_share(advantage / PATHS_PER_PIXEL) / light_share(advantage);
            light[found.pixel as usize] += value / (self.indices as f64 * shot.radiance_step());
        }
        light
    }

    pub fn rated_first_hits(&self) -> Vec<RatedHit> {
        let mut uses = FxHashMap::default();
        for (found, value, advantage) in self.relative() {
            *uses.entry(found.path).or_default() += value * light_share(advantage);
        }
        let hits = self.journal.first_hits.iter();
        hits.map(|hit| RatedHit {
            position: hit.position,
            group: hit.group,
            weight: uses.get(&hit.path).copied().unwrap_or(0.0),
        })
        .collect()
    }
}

fn light_share(advantage: f64) -> f64 {
    advantage * advantage / (1.0 + advantage * advantage)
}

fn squared(value: f64) -> f64 {
    value * value
}
