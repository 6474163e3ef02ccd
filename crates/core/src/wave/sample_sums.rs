//! Keeps each sample of a tile apart, for those who need more than their sum.
//!
//! The paths of a sample end in an order that depends on the rest of the wave, so its sum is an integer.

use std::ops::Range;

#[derive(Default)]
pub struct SampleSums {
    first: u32,
    count: usize,
    /// In the film's steps: all samples of one pixel, and then those of the next.
    sums: Vec<[i128; 3]>,
}

impl SampleSums {
    /// It should hold no more than this many.
    pub const ROOM: u64 = 1 << 16;

    pub fn start(&mut self, pixels: usize, samples: &Range<u64>) {
        self.first = samples.start as u32;
        self.count = (samples.end - samples.start) as usize;
        self.sums.clear();
        self.sums.resize(pixels * self.count, [0; 3]);
    }

    #[inline(always)]
    pub fn add(&mut self, pixel: u32, index: u32, steps: [i128; 3]) {
        let sums = &mut self.sums[pixel as usize * self.count + (index - self.first) as usize];
        for channel in 0..3 {
            sums[channel] += steps[channel];
        }
    }

    /// Each sample's pixel, and its radiance in steps.
    pub fn samples(&self) -> impl Iterator<Item = (usize, [f64; 3])> {
        // The conversion from 64 bits is much the faster.
        let convert = |sum: i128| i64::try_from(sum).map_or_else(|_| wide_to_float(sum), |sum| sum as f64);
        let pixels = self.sums.chunks(self.count).enumerate();
        pixels.flat_map(move |(pixel, samples)| samples.iter().map(move |sums| (pixel, sums.map(convert))))
    }
}

#[cold]
#[inline(never)]
fn wide_to_float(sum: i128) -> f64 {
    sum as f64
}
