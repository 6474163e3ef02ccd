//! Estimates a picture's error from how much it changed when its samples were doubled.
//!
//! That change is half the difference between the two halves of the samples, each of which is well stratified. Its
//! variance is what the doubling took away: V(n / 2) - V(n). What is left, V(n), is the sum of all later such steps.

use rayon::prelude::*;

use super::Film;
use crate::scene::Settings;

/// Error is relative to a value, but not to less than this share of the picture's level.
const DARK: f64 = 0.5;
/// That level is the mean, with lamps in view counted as at most this many times the plain mean.
const GLARE: f64 = 16.0;
/// A pixel that truly holds a tiny glint looks like a firefly until both halves have found it, which may take millions of samples.
/// So one pixel in this many has its squared relative change lowered to the next one's, though not below `GLINT`.
const PIXELS_PER_GLINT: usize = 1000;
const GLINT: f64 = 8.0;
/// The share of the variance that a doubling of random samples leaves.
const RANDOM: f64 = 0.5;
/// The same for the best that stratified samples do on edges, 2^-1.5. A reading outside these is partly luck.
const LIKELY_LEFT: (f64, f64) = (0.354, 0.6);
/// Fewer samples than this miss too much rare light to tell anything.
const FIRST_RUNG: u64 = 16;

/// One measurement of a film's noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The relative variance that the picture would have if its samples were not stratified any further.
    pub variance: f64,
    /// The share of the variance that a doubling leaves.
    pub left: f64,
}

/// Follows a film from one sample count to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gauge {
    /// The count at which it last looked, and what it saw.
    pub samples: u64,
    pub picture: Vec<[f32; 3]>,
    pub reading: Option<Reading>,
}

impl Gauge {
    /// The first count from `samples` on at which a target is tested: 16, 32, and then four to each doubling.
    fn rung(samples: u64) -> u64 {
        match samples.max(FIRST_RUNG) {
            few @ ..=32 => few.next_power_of_two(),
            many => many.next_multiple_of(1 << (many.ilog2() - 2)),
        }
    }

    fn looks_at(&self, samples: u64) -> bool {
        let is_due = self.picture.is_empty()
            || samples == Self::rung(samples) && (self.reading.is_none() || samples.is_power_of_two());
        is_due && samples > self.samples && samples >= FIRST_RUNG
    }

    /// The next count from `samples` on at which to call [`observe`](Self::observe), and to test the target.
    pub fn next_stop(&self, samples: u64, target: f64) -> u64 {
        Self::first_rung(samples, |rung| self.looks_at(rung) || self.is_met(rung, target))
    }

    /// The count at which the target is likely to be met, once there is a reading.
    pub fn samples_for(&self, target: f64) -> Option<u64> {
        self.reading.map(|_| Self::first_rung(self.samples, |rung| self.is_met(rung, target)))
    }

    fn first_rung(from: u64, wanted: impl Fn(u64) -> bool) -> u64 {
        let mut rungs = std::iter::successors(Some(Self::rung(from)), |rung| Some(Self::rung(rung + 1)));
        rungs.find(|&rung| rung >= Settings::MAX_SAMPLES || wanted(rung)).unwrap_or(Settings::MAX_SAMPLES)
    }

    /// Whether the target is tested at this count, and the noise is within it.
    pub fn is_met(&self, samples: u64, target: f64) -> bool {
        samples == Self::rung(samples) && self.noise(samples).is_some_and(|noise| noise <= target)
    }

    /// Takes a reading if one is due. Every pixel of the film must have the same samples.
    pub fn observe(&mut self, film: &Film) {
        let samples = film.samples();
        if !self.looks_at(samples) {
            return;
        }
        let picture = film.picture();
        if !self.picture.is_empty() {
            let mut variance = variance(&self.picture, &picture, film.width(), self.samples as f64 / samples as f64);
            let mut left = RANDOM;
            if let Some(earlier) = self.reading.filter(|earlier| samples == 2 * self.samples && earlier.variance > 0.0)
            {
                // One ratio alone is unsteady, so it counts for half. With few pixels, so is one reading.
                left = RANDOM
                    .min((earlier.left + (variance / earlier.variance).clamp(LIKELY_LEFT.0, LIKELY_LEFT.1)) / 2.0);
                variance = variance.max(earlier.variance / 4.0);
            }
            self.reading = Some(Reading { variance, left });
        }
        self.samples = samples;
        self.picture = picture;
    }

    /// The relative RMS error of the picture with this many samples, if it last saw no more than that.
    pub fn noise(&self, samples: u64) -> Option<f64> {
        let Reading { variance, left } = self.reading.filter(|_| samples >= self.samples)?;
        // Each power of two in a count is a stratified run of its own.
        let of_mean = |count: u64| {
            let runs = (0..u64::BITS).filter(|bit| count >> bit & 1 == 1);
            runs.map(|bit| libm::pow(4.0 * left, bit.into())).sum::<f64>() / (count as f64 * count as f64)
        };
        Some((variance * left / (1.0 - left) * of_mean(samples) / of_mean(self.samples)).sqrt())
    }
}

/// The relative variance of `after`, of whose samples `before` has this share, were they independent.
fn variance(before: &[[f32; 3]], after: &[[f32; 3]], width: u32, share: f64) -> f64 {
    let width = width as usize;
    // Rows are added up in order, so that the thread count cannot change the sum.
    let mean = |term: &(dyn Fn(usize, usize, usize) -> f64 + Sync)| {
        let row = |start: usize| (0..3 * width).map(|index| term(start, index / 3, index % 3)).sum();
        let rows: Vec<f64> = (0..after.len()).into_par_iter().step_by(width).map(row).collect();
        rows.iter().sum::<f64>() / (3 * after.len()) as f64
    };
    let level = |cap: f64| mean(&|row, x, channel| f64::from(after[row + x][channel]).abs().min(cap));
    let dark = DARK * level(GLARE * level(f64::INFINITY));
    let squared_change = |row: usize, x: usize, channel: usize| {
        let [earlier, value] = [before, after].map(|picture| f64::from(picture[row + x][channel]));
        // Relative to itself, a firefly would hardly count. It shows in neither its neighbours nor both halves.
        let mut near = [0, 1, 2, 3, 4].map(|step| after[row + (x + step).saturating_sub(2).min(width - 1)][channel]);
        let median = *near.select_nth_unstable_by(2, f32::total_cmp).1;
        let in_both_halves = earlier.min((value - earlier * share) / (1.0 - share));
        let base = value.min(in_both_halves.max(median.into()));
        (earlier - value) * (earlier - value) / (base * base + dark * dark + f64::MIN_POSITIVE)
    };
    let large = |index: usize| {
        Some(squared_change(index / 3 / width * width, index / 3 % width, index % 3)).filter(|&term| term > GLINT)
    };
    let mut large: Vec<f64> = (0..3 * after.len()).into_par_iter().filter_map(large).collect();
    let glints = 3 * after.len() / PIXELS_PER_GLINT;
    let cap = if large.len() > glints { *large.select_nth_unstable_by(glints, |a, b| b.total_cmp(a)).1 } else { GLINT };
    mean(&|row, x, channel| squared_change(row, x, channel).min(cap)) * share / (1.0 - share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_glint_does_not_rule_the_estimate_but_many_fireflies_do() {
        let with_bright_pixels = |count: usize| {
            let after = Vec::from_iter(
                (0..10_000).map(|pixel| [if pixel % 100 == 50 && pixel / 100 < count { 100.0 } else { 1.1 }; 3]),
            );
            variance(&[[1.0; 3]; 10_000], &after, 100, 0.5)
        };
        assert!(with_bright_pixels(1) < 1.2 * with_bright_pixels(0));
        assert!(with_bright_pixels(20) > 1000.0 * with_bright_pixels(0));
    }
}
