//! Decides how many paths the samples of each pixel get.
//!
//! The picture's error times its cost is least if that number goes with the square root of a pixel's relative variance over its
//! cost (Rath et al. 2022, "EARS: Efficiency-Aware Russian Roulette and Splitting"). It is fixed before the samples are
//! taken, from other random numbers, so it brings no bias.

use rayon::prelude::*;

use super::blur::blurred;
use super::light_side::LightSide;
use super::training::{Findings, PixelFindings, mean};
use crate::splitting::Splitting;

/// A pixel may have rare light that the training has missed, so it is taken to have this share of the mean variance more.
const UNSEEN: f32 = 0.05;
/// The share of the pixels whose variance is taken for a firefly's.
const OUTLIERS: f32 = 0.01;
/// The least share of the variance that four stratified samples leave, which is that on an edge.
const LEAST_LEFT: f32 = 0.5;
/// What it costs to start a path and to add it to the film, in rays.
const START_COST: f32 = 0.5;
/// Splitting must promise to be this many times as efficient, since the map has noise. It must promise more where stratification
/// removes much, since samples of unequal weight are less well stratified.
const LEAST_GAIN: f32 = 1.4;
/// Of the ways to split that come this close to the best, that with the fewest paths is taken.
const NEARLY_BEST: f32 = 1.04;

pub struct Allotment {
    pub splitting: Option<Splitting>,
    pub paths_per_sample: f32,
    /// The square root of a sample's relative variance over its cost, which is counted without shadow rays.
    pub noise_per_cost: f32,
    /// The share of the variance that a run of stratified samples leaves.
    pub left: f32,
}

/// One way to split, and what a sample is then like.
struct Attempt {
    doublings: Vec<u8>,
    paths_per_sample: f32,
    variance: f32,
    cost: f32,
}

impl Attempt {
    fn effort(&self) -> f32 {
        self.variance * self.cost
    }
}

pub fn allot(findings: &Findings, light_side: &LightSide) -> Allotment {
    let Findings { width, height, ref pixels, rays_per_length, .. } = *findings;
    let measures: [fn(&PixelFindings) -> f32; 3] =
        [|pixel| pixel.variance, |pixel| pixel.variance_in_run, |pixel| pixel.length];
    let smoothed = |measure| blurred(&without_outliers(pixels.iter().map(measure).collect()), width as usize);
    let [alone, in_run, lengths] = &Vec::from_par_iter(measures.into_par_iter().map(smoothed))[..] else {
        unreachable!()
    };
    // A real render has longer runs, and each of two more lengths is taken to remove as large a share again.
    let left = |alone: f32, in_run: f32| (in_run / alone.max(f32::MIN_POSITIVE)).clamp(LEAST_LEFT, 1.0);
    let in_render = |(&alone, &in_run): (&f32, &f32)| in_run * left(alone, in_run) * left(alone, in_run);
    let mut variances = Vec::from_iter(alone.iter().zip(in_run).map(in_render));
    let unseen = UNSEEN * mean(&variances);
    variances.iter_mut().for_each(|variance| *variance += unseen);
    let costs = Vec::from_iter(lengths.iter().map(|length| length * rays_per_length + START_COST));

    let typical = (mean(&variances) / mean(&costs)).max(f32::MIN_POSITIVE);
    let attempt = |half_doublings: i32| {
        let of_pixel = |(variance, cost): (&f32, &f32)| {
            // Each doubling takes four times the variance.
            let halves = libm::ilogbf((variance / cost / typical).clamp(1e-9, 1e9)) + half_doublings;
            (halves.max(0) as u8 / 2).min(Splitting::MOST_DOUBLINGS)
        };
        let doublings: Vec<u8> = variances.iter().zip(&costs).map(of_pixel).collect();
        let paths = Vec::from_iter(doublings.iter().map(|&doublings| f32::from(1u8 << doublings)));
        let variance = mean(&Vec::from_iter(paths.iter().zip(&variances).map(|(paths, variance)| variance / paths)));
        let cost = mean(&Vec::from_iter(paths.iter().zip(&costs).map(|(paths, cost)| cost * paths)));
        Attempt {
            doublings,
            paths_per_sample: mean(&paths),
            variance: variance + light_side.variance,
            cost: cost + light_side.rays,
        }
    };
    let mut attempts: Vec<Attempt> = [-64, -2, -1, 0, 1, 2, 3, 4].into_par_iter().map(attempt).collect();
    let least = attempts.iter().map(Attempt::effort).fold(f32::INFINITY, f32::min);
    let left = left(mean(alone), mean(in_run));
    let pays = attempts[0].effort() * left > LEAST_GAIN * least;
    let choice = attempts.iter().position(|attempt| pays && attempt.effort() <= NEARLY_BEST * least).unwrap_or(0);
    let Attempt { doublings, paths_per_sample, variance, cost } = attempts.swap_remove(choice);
    Allotment {
        splitting: pays.then_some(Splitting { width, height, doublings }),
        paths_per_sample,
        noise_per_cost: (variance / cost * rays_per_length).sqrt(),
        left,
    }
}

/// Where a firefly has fallen is mostly luck, so the highest values are lowered to the next.
fn without_outliers(values: Vec<f32>) -> Vec<f32> {
    let rank = (values.len() as f32 * (1.0 - OUTLIERS)) as usize;
    let highest = *values.clone().select_nth_unstable_by(rank, f32::total_cmp).1;
    values.into_iter().map(|value| value.min(highest)).collect()
}
