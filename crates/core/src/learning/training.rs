//! Renders a few samples of pixels all over the frame, and notes how noisy each is and what each bounce has led to.
//!
//! The jobs are cut the same way and joined in the same order, however many threads there are.

use glam::Vec3;
use rayon::prelude::*;

use super::blur::blurred;
use super::clock::Clock;
use super::light_side::LightSide;
use super::pilot::DARK;
use crate::compiled::CompiledScene;
use crate::film::{Pass, Tile};
use crate::plan::Plan;
use crate::shot::Shot;
use crate::simd::SimdLevel;
use crate::wave::{Journal, Setup, TrainingLog, tile_renderer};

/// A pixel's noise is also measured between runs of this many samples, which shows how much of it stratification removes.
pub const RUN: usize = 4;
const SAMPLES: usize = 4 * RUN;
/// A job has this many pixels square.
const JOB_SIDE: u32 = 16;
const MOST_BOUNCES: u32 = 128;
/// About this many bounces are kept.
const RECORDS: f32 = (1 << 19) as f32;

pub struct Task<'a> {
    pub scene: &'a CompiledScene,
    pub shot: &'a Shot,
    /// It must not split samples.
    pub plan: &'a Plan,
    pub paths: u64,
    pub seed: u64,
    /// A guess at the picture's mean, which is above 0.
    pub mean: f32,
    pub light_side: &'a LightSide,
}

/// Variances are relative to the pixel's value.
#[derive(Clone, Copy, Default)]
pub struct PixelFindings {
    /// That of one path alone, and that which it has as one of a run.
    pub variance: f32,
    pub variance_in_run: f32,
    /// The mean number of rays of a path, without shadow rays.
    pub length: f32,
}

/// One bounce, which stands for `count` of its like.
#[derive(Clone, Copy)]
pub struct Record {
    pub class: u32,
    pub position: Vec3,
    pub wi: Vec3,
    /// That of the BSDF. It is 0 for a specular lobe.
    pub pdf: f32,
    pub count: f32,
    /// What the path has found afterwards, relative to its pixel's value.
    pub light: f32,
    /// That with which it set out.
    pub brightness: f32,
    /// How many rays the path has had afterwards, without shadow rays.
    pub length: f32,
}

pub struct Findings {
    pub width: u32,
    pub height: u32,
    /// Row by row.
    pub pixels: Vec<PixelFindings>,
    /// How many rays there are with shadow rays, for each one without.
    pub rays_per_length: f32,
    /// Those of each job.
    pub records: Vec<Vec<Record>>,
}

pub fn train(task: &Task, clock: &mut Clock, give_up: &(dyn Fn() -> bool + Sync)) -> Option<Findings> {
    let pixels = (task.paths / SAMPLES as u64) as f64;
    let width = (pixels * task.shot.settings.aspect_ratio()).sqrt().clamp(1.0, pixels) as u32;
    let height = (pixels / f64::from(width)) as u32;
    let shot = task.shot.sparse([width, height], task.seed, MOST_BOUNCES);
    let corners =
        (0..height).step_by(JOB_SIDE as usize).flat_map(|y| (0..width).step_by(JOB_SIDE as usize).map(move |x| (x, y)));
    let tiles: Vec<_> =
        corners.map(|(x, y)| Tile { x, y, width: JOB_SIDE.min(width - x), height: JOB_SIDE.min(height - y) }).collect();

    let setup = Setup { scene: task.scene, shot: &shot, plan: task.plan };
    let start = || tile_renderer(setup, SimdLevel::best(), &[Pass::Variance], None);
    let jobs = tiles.par_iter().map_init(start, |renderer, &tile| {
        *renderer.journal() = Some(Journal { training: Some(TrainingLog::default()), ..Journal::default() });
        let rays = renderer.render(tile, 0..SAMPLES as u64, &[], give_up)?.rays;
        let log = renderer.journal().take()?.training?;
        let lengths = path_lengths(&log);
        let from_lights = |pixel: u32| {
            task.light_side.light_at((tile.x + pixel % tile.width, tile.y + pixel / tile.width), (width, height))
        };
        let means = (0..).zip(log.samples.chunks(SAMPLES)).map(|(pixel, samples)| mean(samples) + from_lights(pixel));
        let means = blurred(&Vec::from_iter(means), tile.width as usize);
        let levels = Vec::from_iter(means.into_iter().map(|mean| libm::hypotf(mean, DARK as f32 * task.mean)));
        let records = thinned_records(&log, &lengths, &levels, RECORDS / task.paths as f32);
        Some((rays, pixel_findings(&log, &lengths, &levels), records))
    });
    let jobs: Vec<_> = clock.in_parallel(tiles.len(), || jobs.collect::<Option<_>>())?;

    let mut pixels = vec![PixelFindings::default(); (width * height) as usize];
    for (tile, (_, found, _)) in tiles.iter().zip(&jobs) {
        for (y, row) in (tile.y..).zip(found.chunks(tile.width as usize)) {
            pixels[(y * width + tile.x) as usize..][..row.len()].copy_from_slice(row);
        }
    }
    let rays = jobs.iter().map(|(rays, ..)| rays).sum::<u64>() as f64;
    let length = pixels.iter().map(|pixel| f64::from(pixel.length)).sum::<f64>() * SAMPLES as f64;
    let records = jobs.into_iter().map(|(.., records)| records).collect();
    Some(Findings { width, height, pixels, rays_per_length: (rays / length) as f32, records })
}

fn path_lengths(log: &TrainingLog) -> Vec<f32> {
    let mut lengths = vec![1.0; log.samples.len()];
    for bounce in &log.bounces {
        lengths[bounce.pixel as usize * SAMPLES + bounce.index as usize] += 1.0;
    }
    lengths
}

fn pixel_findings(log: &TrainingLog, lengths: &[f32], levels: &[f32]) -> Vec<PixelFindings> {
    let of_pixel = |((samples, lengths), &level): ((&[f32], &[f32]), &f32)| {
        // A pixel on a small lamp is far brighter than its neighbours.
        let level = level.max(mean(samples));
        let samples: [f32; SAMPLES] = std::array::from_fn(|index| samples[index] / level);
        let runs: [f32; SAMPLES / RUN] = std::array::from_fn(|run| mean(&samples[run * RUN..][..RUN]));
        PixelFindings {
            variance: variance(&samples),
            variance_in_run: variance(&runs) * RUN as f32,
            length: mean(lengths),
        }
    };
    log.samples.chunks(SAMPLES).zip(lengths.chunks(SAMPLES)).zip(levels).map(of_pixel).collect()
}

pub fn mean(values: &[f32]) -> f32 {
    (values.iter().map(|&value| f64::from(value)).sum::<f64>() / values.len() as f64) as f32
}

fn variance(values: &[f32]) -> f32 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / (values.len() - 1) as f32
}

/// Keeps about `per_path` bounces of each path, half of them by the light that they have led to.
fn thinned_records(log: &TrainingLog, lengths: &[f32], levels: &[f32], per_path: f32) -> Vec<Record> {
    let light_of = |number: usize| {
        let bounce = &log.bounces[number];
        let afterwards = log.samples[bounce.pixel as usize * SAMPLES + bounce.index as usize] - log.gathered[number];
        (afterwards / levels[bounce.pixel as usize]).clamp(0.0, 1e12)
    };
    let half = 0.5 * per_path * log.samples.len() as f32;
    let evenly = half / log.bounces.len() as f32;
    let per_light = half / (0..log.bounces.len()).map(light_of).sum::<f32>().max(1e-9);
    let mut credit = 0.5;
    let mut records = Vec::new();
    for (number, bounce) in log.bounces.iter().enumerate() {
        let light = light_of(number);
        let chance = (evenly + per_light * light).min(1.0);
        credit += chance;
        if credit >= 1.0 && bounce.position.is_finite() && bounce.wi.is_finite() {
            credit -= 1.0;
            records.push(Record {
                class: bounce.class,
                position: bounce.position,
                wi: bounce.wi,
                pdf: bounce.pdf,
                count: 1.0 / chance,
                light,
                brightness: bounce.brightness,
                length: lengths[bounce.pixel as usize * SAMPLES + bounce.index as usize] - bounce.depth as f32,
            });
        }
    }
    records
}
