//! Splits a render into jobs, each a tile and a range of samples. No split changes the picture.

use std::ops::Range;

use burnish_core::film::{BLOCK, Tile};
use burnish_core::scene::Settings;

/// Larger tiles gain nothing, and each thread holds the sums of one.
const MOST_SIDE: u32 = 256;
/// A job ends with a thinning wave of long paths, which this many samples make negligible.
const JOB_SAMPLES: u64 = 1 << 17;
const LEAST_JOB_SAMPLES: u64 = 1 << 12;
/// A short render gets smaller jobs, so that the threads finish together.
const JOBS_PER_THREAD: u64 = 32;
/// The first pass is brief, so that a render which is stopped early has a whole picture.
const FIRST_PASS: u64 = 16;

/// Passes over the whole picture, each with the next samples.
pub struct Plan {
    width: u32,
    height: u32,
    side: u32,
    samples: u64,
    first_pass: u64,
    pass: u64,
}

impl Plan {
    pub fn new(&Settings { width, height, samples, .. }: &Settings, side: u32, threads: usize) -> Self {
        let side = side.clamp(1, MOST_SIDE).next_multiple_of(BLOCK);
        let total = u64::from(width) * u64::from(height) * samples;
        let job = (total / (threads as u64 * JOBS_PER_THREAD)).clamp(LEAST_JOB_SAMPLES, JOB_SAMPLES);
        let pass = (job / u64::from(side.min(width) * side.min(height))).max(1).next_power_of_two();
        Self { width, height, side, samples, first_pass: pass.min(FIRST_PASS), pass }
    }

    /// The job with this number, or `None` past the last.
    pub fn job(&self, number: u64) -> Option<(Tile, Range<u64>)> {
        let (columns, rows) = (u64::from(self.width.div_ceil(self.side)), u64::from(self.height.div_ceil(self.side)));
        let (pass, tile) = (number / (columns * rows), number % (columns * rows));
        let start =
            |pass: u64| pass.checked_sub(1).map_or(0, |later| self.first_pass + later * self.pass).min(self.samples);
        let (x, y) = ((tile % columns) as u32 * self.side, (tile / columns) as u32 * self.side);
        let tile = Tile { x, y, width: self.side.min(self.width - x), height: self.side.min(self.height - y) };
        Some((tile, start(pass)..start(pass + 1))).filter(|(_, samples)| !samples.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jobs(width: u32, height: u32, samples: u64, side: u32, threads: usize) -> Vec<(Tile, Range<u64>)> {
        let plan = Plan::new(&Settings { width, height, samples, ..Settings::default() }, side, threads);
        (0..).map_while(|number| plan.job(number)).collect()
    }

    #[test]
    fn every_pixel_gets_every_sample_once_and_in_order() {
        for (width, height, samples, side) in [(1, 1, 1, 1), (37, 9, 1000, 5), (300, 70, 33, 1000), (3, 2, 1 << 32, 32)]
        {
            let mut reached = vec![0; (width * height) as usize];
            for (tile, range) in jobs(width, height, samples, side, 3) {
                for pixel in
                    (0..tile.height).flat_map(|y| (0..tile.width).map(move |x| (tile.y + y) * width + tile.x + x))
                {
                    assert_eq!(std::mem::replace(&mut reached[pixel as usize], range.end), range.start);
                }
            }
            assert!(reached.iter().all(|&end| end == samples));
        }
    }

    #[test]
    fn one_pixel_gives_every_thread_work() {
        assert!(jobs(1, 1, 10_000_000, 32, 64).len() > 64 * 8);
    }
}
