//! Chooses among weighted entries by inverting their running sum, which keeps the samples' stratification.

use std::ops::Range;

use crate::simd::*;

pub struct Distribution {
    /// The entries from the first to the last that have any weight. In a sky with a sun, they are few.
    pub weighted: Range<usize>,
    /// For those, the probability of all before each, then the total, and then enough ones to fill a vector.
    sums: Vec<f32>,
    /// Where to start the search, for each of some equal steps of the sum (Chen and Asau 1974).
    guide: Vec<u16>,
}

impl Distribution {
    /// For fewer than 2¹⁶ weights. If all are zero, the first entry is found, with a probability of zero.
    pub fn new<T: Copy + Into<f64>>(weights: &[T]) -> Self {
        let has_weight = |&weight: &T| weight.into() > 0.0;
        let weighted =
            weights.iter().position(has_weight).unwrap_or(0)..weights.iter().rposition(has_weight).unwrap_or(0) + 1;
        let count = weighted.len();
        let total = weights.iter().copied().map(T::into).sum::<f64>().max(f64::MIN_POSITIVE);
        let running = weights[weighted.clone()].iter().scan(0.0, |sum, &weight| {
            *sum += weight.into();
            Some((*sum / total) as f32)
        });
        let sums: Vec<f32> = std::iter::once(0.0).chain(running).chain([1.0; LANES]).collect();
        // A power of two makes the step of a number exact.
        let steps = count.next_power_of_two();
        let mut entry = 0;
        let first_past = |step: usize| {
            entry += sums[entry + 1..count].iter().take_while(|&&sum| sum <= step as f32 / steps as f32).count();
            entry as u16
        };
        Self { guide: (0..steps).map(first_past).collect(), sums, weighted }
    }

    pub fn pmf(&self, entry: usize) -> f32 {
        if self.weighted.contains(&entry) {
            self.sums[entry - self.weighted.start + 1] - self.sums[entry - self.weighted.start]
        } else {
            0.0
        }
    }

    /// The start and the width of the interval in which `u` falls, and as bits, its entry.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, u: f32) -> [f32; 4] {
        let mut entry = usize::from(self.guide[((u * self.guide.len() as i32 as f32) as i32) as usize]);
        loop {
            let passed = Float::from_slice(simd, &self.sums[entry + 1..][..LANES]).simd_le(u).to_bitmask().count_ones();
            entry += passed as usize;
            if passed < LANES as u32 {
                let entry = entry.min(self.weighted.len() - 1);
                let (start, end) = (self.sums[entry], self.sums[entry + 1]);
                return [start, end - start, f32::from_bits((self.weighted.start + entry) as u32), 0.0];
            }
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.sums[..]) + size_of_val(&self.guide[..])
    }
}
