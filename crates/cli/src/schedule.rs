//! The work list: splits a render into jobs, each a tile and a range of samples. No split changes the picture.

use std::ops::Range;

use burnish_core::LightPaths;
use burnish_core::film::{BLOCK, Samples, Tile};

/// Larger tiles gain nothing, and each thread holds the sums of one.
const MOST_SIDE: u32 = 256;
/// A job ends with a thinning wave of long paths, which this many samples make negligible.
const JOB_SAMPLES: u64 = 1 << 17;
const LEAST_JOB_SAMPLES: u64 = 1 << 12;
/// A short render gets smaller jobs, so that the threads finish together.
const JOBS_PER_THREAD: u64 = 16;
/// For the same reason, the last few jobs for each thread are cut into parts.
const LAST_JOBS: u64 = 2;
const PARTS: u64 = 8;
/// A long render starts with short passes, so that it soon has a whole picture. These are the samples that it has after
/// each, and since small jobs are slower, the least count for which that is worth it.
const PREVIEWS: [(u64, u64); 2] = [(2, 256), (16, 64)];

/// Passes over the whole picture, each with the next samples. No job waits for another.
pub struct Schedule {
    width: u32,
    height: u32,
    side: u32,
    /// The samples of one pass.
    pass: u64,
    /// Ranges that are each taken in whole passes and a rest, and the number of the first of those passes.
    runs: Vec<(u64, Range<u64>)>,
    /// The jobs from this number on are parts.
    first_part: u64,
}

impl Schedule {
    /// With `light_paths`, a job has fewer samples and more pixels, so that few of their batches are held at once.
    pub fn new(
        (width, height): (u32, u32),
        samples: &Samples,
        side: u32,
        threads: usize,
        light_paths: Option<LightPaths>,
    ) -> Self {
        let threads = threads as u64;
        let total = u64::from(width) * u64::from(height) * samples.count();
        let job = (total / (threads * JOBS_PER_THREAD)).clamp(LEAST_JOB_SAMPLES, JOB_SAMPLES);
        let most_at_once = light_paths.map_or(u64::MAX, |paths| paths.samples_at_once);
        let least_side = (job.min(JOB_SAMPLES / 4) / most_at_once).isqrt() as u32;
        let side = side.max(least_side).clamp(1, MOST_SIDE).next_multiple_of(BLOCK);
        let pass = (job / u64::from(side.min(width) * side.min(height))).max(1).next_power_of_two().min(most_at_once);

        let previews = PREVIEWS.into_iter().filter(|&(count, least)| count < pass && least <= samples.count());
        let previews = previews.map(|(count, _)| samples.first(count).end());
        let mut runs = Vec::new();
        let mut passes = 0;
        for range in samples.ranges() {
            let mut start = range.start;
            for end in previews.clone().filter(|&end| range.start < end && end < range.end).chain([range.end]) {
                runs.push((passes, start..end));
                passes += (end - start).div_ceil(pass);
                start = end;
            }
        }
        let jobs = passes * u64::from(width.div_ceil(side)) * u64::from(height.div_ceil(side));
        Self { width, height, side, pass, runs, first_part: jobs.saturating_sub(LAST_JOBS * threads) }
    }

    /// The job with this number, or `None` past the last. A few have no samples.
    pub fn job(&self, number: u64) -> Option<(Tile, Range<u64>)> {
        let Some(part) = number.checked_sub(self.first_part) else { return self.whole_job(number) };
        let (tile, Range { start, end }) = self.whole_job(self.first_part + part / PARTS)?;
        let length = (end - start).div_ceil(PARTS).max(LEAST_JOB_SAMPLES / tile.pixels() as u64);
        let edge = |part: u64| end.min(start + part * length);
        Some((tile, edge(part % PARTS)..edge(part % PARTS + 1)))
    }

    fn whole_job(&self, number: u64) -> Option<(Tile, Range<u64>)> {
        let columns = u64::from(self.width.div_ceil(self.side));
        let rows = u64::from(self.height.div_ceil(self.side));
        let pass = number / (columns * rows);
        let tile = number % (columns * rows);
        let (first, run) = &self.runs[self.runs.partition_point(|&(first, _)| first <= pass).checked_sub(1)?];
        let start = run.start + (pass - first) * self.pass;
        let (x, y) = ((tile % columns) as u32 * self.side, (tile / columns) as u32 * self.side);
        let tile = Tile { x, y, width: self.side.min(self.width - x), height: self.side.min(self.height - y) };
        (start < run.end).then(|| (tile, start..run.end.min(start + self.pass)))
    }

    pub fn jobs(&self) -> impl Iterator<Item = (Tile, Range<u64>)> {
        (0..).map_while(|number| self.job(number)).filter(|(_, samples)| !samples.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pixel_gets_every_sample_once() {
        let scattered: Samples = [1..9, 12..13, 700..3000].into_iter().collect();
        let cases =
            [(1, 1, 0..1, 1), (37, 9, 0..1000, 5), (300, 70, 7..33, 1000), (3, 2, 0..1 << 32, 32), (5, 5, 4..4, 8)];
        let cases = cases.map(|(width, height, samples, side)| (width, height, samples.into(), side));
        for (width, height, samples, side) in cases.into_iter().chain([(70, 40, scattered, 32)]) {
            let mut reached = vec![(Samples::default(), 0); (width * height) as usize];
            for (tile, range) in Schedule::new((width, height), &samples, side, 3, None).jobs() {
                for pixel in
                    (0..tile.height).flat_map(|y| (0..tile.width).map(move |x| (tile.y + y) * width + tile.x + x))
                {
                    reached[pixel as usize].0.insert(range.clone());
                    reached[pixel as usize].1 += range.end - range.start;
                }
            }
            assert!(reached.iter().all(|(held, count)| *held == samples && *count == samples.count()));
        }
    }

    #[test]
    fn one_pixel_gives_every_thread_work() {
        assert!(Schedule::new((1, 1), &(0..10_000_000).into(), 32, 64, None).jobs().count() > 64 * 8);
    }
}
