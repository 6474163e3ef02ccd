//! Owen-scrambled Sobol points (Burley 2020, "Practical Hash-based Owen Scrambling").
//!
//! Each decision on a path draws from the first four Sobol dimensions, with a scramble and an order of its own.
//! The orders of the first bounces are chosen so that their decisions are stratified together too; later ones are random.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::orders::ORDERS;
use crate::simd::*;

/// A pixel's samples come in runs of 2¹⁶, each a scrambled sequence of its own.
const RUN_BITS: u32 = 16;

/// Turns the render's seed into a key for each pixel.
#[derive(Clone, Copy, Debug)]
pub struct PixelKeys(u64);

impl PixelKeys {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed).next_u64())
    }

    #[inline]
    pub fn key(self, x: u32, y: u32) -> u32 {
        Xoshiro256PlusPlus::seed_from_u64(self.0 ^ (u64::from(y) << 32 | u64::from(x))).next_u32()
    }
}

/// What a point is used for.
#[derive(Clone, Copy)]
pub enum Decision {
    Camera,
    Scatter,
    LocalLight,
    DistantLight,
    Roulette,
    /// Whether a ray passes a transparent surface.
    Crossing,
    /// How far a ray gets in a medium.
    Distance,
    /// For the BSDFs that need more than the numbers of `Scatter`.
    MoreScatter,
    /// Whether a total reflection goes by the geometric normal.
    Facet,
    /// Which photon is merged, or where on the lens a light path connects.
    Meeting,
}

/// Each step has room for this many decisions. Raising it changes every sample.
const DECISIONS: u32 = 32;
const _: () = assert!((Decision::Meeting as u32) < DECISIONS);

/// The first decisions have orders of their own at the first steps.
const ORDERED_DECISIONS: usize = ORDERS[0].len();

/// For each early step, decision and byte: what that byte adds to the reordered index as its low byte, and above
/// that, as its high byte.
static ORDERED: [[[u32; 256]; ORDERED_DECISIONS]; ORDERS.len()] = {
    let mut table = [[[0; 256]; ORDERED_DECISIONS]; ORDERS.len()];
    let mut entry = 0;
    while entry < ORDERS.len() * ORDERED_DECISIONS * 256 {
        let step = entry / 256 / ORDERED_DECISIONS;
        let decision = entry / 256 % ORDERED_DECISIONS;
        let byte = entry % 256;
        if byte > 0 {
            let columns = &ORDERS[step][decision];
            let bit = byte.trailing_zeros() as usize;
            let columns = columns[bit] as u32 | (columns[bit + 8] as u32) << RUN_BITS;
            table[step][decision][byte] = table[step][decision][byte & (byte - 1)] ^ columns;
        }
        entry += 1;
    }
    table
};

lanes! {
    /// One sample of one pixel in each lane.
    pub struct Sampler<S> {
        key: Uint<S>,
        pub index: Uint<S>,
    }
}

impl<S: Simd> Sampler<S> {
    #[inline(always)]
    pub fn new(pixel_key: Uint<S>, index: Uint<S>) -> Self {
        Self { key: pixel_key + (index >> RUN_BITS) * 0x6c8e_9cf5, index }
    }

    /// A point in [0, 1)ᴺ for `N` ≤ 4. `step` tells one such decision on a path from another.
    #[inline(always)]
    pub fn draw<const N: usize>(self, decision: Decision, step: Uint<S>) -> [Float<S>; N] {
        let mut seed = hash(self.key + (step * DECISIONS + decision as u32) * 0x9e37_79b9);
        let index = self.reordered(decision, step, seed);
        let later = if N > 2 { third_and_fourth(index) } else { index };
        let digits = [index, second(index), later, later >> RUN_BITS];
        let mut point = [float(seed.simd, 0.0); N];
        for dimension in 0..N {
            // Hashes of numbers that differ by little are related, so each seed is the hash of the last.
            seed = hash(seed + 0x6a09_e667);
            point[dimension] = unit_interval(permute_digits(digits[dimension], seed).reverse_bits());
        }
        point
    }

    /// Which point of its run the sample takes.
    #[inline(always)]
    fn reordered(self, decision: Decision, step: Uint<S>, seed: Uint<S>) -> Uint<S> {
        if decision as usize >= ORDERED_DECISIONS {
            return self.shuffled(seed);
        }
        let table = ORDERED.as_flattened().as_flattened();
        let start = (step * ORDERED_DECISIONS as u32 + decision as u32) << 8;
        let mut index = gather(table, start + (self.index & 0xff)) & 0xffff;
        if has_bits(self.index, 0xff00).any_true() {
            index ^= gather(table, start + ((self.index >> 8) & 0xff)) >> RUN_BITS;
        }
        let early = step.simd_lt(ORDERS.len() as u32);
        if early.all_true() { index } else { early.select(index, self.shuffled(seed)) }
    }

    #[inline(always)]
    fn shuffled(self, seed: Uint<S>) -> Uint<S> {
        permute_digits(self.index.reverse_bits(), seed).reverse_bits() & 0xffff
    }
}

/// Wellons's "lowbias32".
#[inline(always)]
pub fn hash<S: Simd>(x: Uint<S>) -> Uint<S> {
    let x = (x ^ (x >> 16)) * 0x7feb_352d;
    let x = (x ^ (x >> 15)) * 0x846c_a68b;
    x ^ (x >> 16)
}

#[inline(always)]
pub fn unit_interval<S: Simd>(bits: Uint<S>) -> Float<S> {
    to_float(bits >> 8) * ROUNDING
}

/// Flips each bit by a hash of the bits below it (Vegdahl 2021, "Building a Better LK Hash").
#[inline(always)]
fn permute_digits<S: Simd>(x: Uint<S>, seed: Uint<S>) -> Uint<S> {
    let x = ((x ^ (x * 0x3d20_adea)) + seed) * ((seed >> 16) | 1);
    let x = x ^ (x * 0x0552_6c56);
    x ^ (x * 0x53a2_2864)
}

// The functions below give a coordinate's first sixteen binary digits, with the first in the lowest bit.

/// The second dimension's matrix is Pascal's triangle modulo 2, which factors into four butterflies.
#[inline(always)]
fn second<S: Simd>(index: Uint<S>) -> Uint<S> {
    let mut digits = index;
    for (shift, mask) in [(1, 0x5555), (2, 0x3333), (4, 0x0f0f), (8, 0x00ff)] {
        digits ^= (digits >> shift) & mask;
    }
    digits
}

/// The third dimension in the low half and the fourth in the high half.
#[inline(always)]
fn third_and_fourth<S: Simd>(index: Uint<S>) -> Uint<S> {
    // Polynomials and first direction numbers from Joe and Kuo 2008.
    const THIRD: [u32; 16] = matrix(0b111, &[1, 3]);
    const FOURTH: [u32; 16] = matrix(0b1011, &[1, 3, 1]);
    let mut digits = uint(index.simd, 0);
    for bit in 0..RUN_BITS as usize {
        let column = THIRD[bit] | FOURTH[bit] << RUN_BITS;
        digits = (index & (1 << bit)).simd_eq(0).select(digits, digits ^ column);
    }
    digits
}

/// The columns of a generator matrix, by Sobol's recurrence.
const fn matrix(polynomial: u32, first: &[u32]) -> [u32; 16] {
    let degree = first.len();
    let mut numbers = [0; 16];
    let mut columns = [0; 16];
    let mut k = 0;
    while k < 16 {
        numbers[k] = if k < degree { first[k] } else { numbers[k - degree] };
        let mut back = 1;
        while k >= degree && back <= degree {
            numbers[k] ^= (polynomial >> (degree - back) & 1) * (numbers[k - back] << back);
            back += 1;
        }
        columns[k] = numbers[k].reverse_bits() >> (31 - k);
        k += 1;
    }
    columns
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn points(key: u32, decision: Decision, indices: std::ops::Range<u32>) -> Vec<[f32; 4]> {
        let simd = test_simd();
        let blocks = indices.step_by(LANES).map(|start| Sampler::new(uint(simd, key), lane_numbers(simd) + start));
        let blocks = blocks.map(|sampler| sampler.draw::<4>(decision, uint(simd, 0)));
        blocks.flat_map(|block| (0..LANES).map(move |lane| block.map(|values| values[lane]))).collect()
    }

    #[test]
    fn the_matrices_are_sobols() {
        for index in (0..1u32 << RUN_BITS).step_by(7) {
            let lanes = uint(test_simd(), index);
            let later = third_and_fourth(lanes)[0];
            for (dimension, digits) in (0..).zip([index, second(lanes)[0], later, later >> RUN_BITS]) {
                assert_eq!(digits & 0xffff, sobol_burley::parts::sobol_rev(index.reverse_bits(), dimension) & 0xffff);
            }
        }
    }

    #[test]
    fn each_aligned_run_has_one_point_in_every_elementary_interval() {
        for start in [0, 256, 5 << 16, u32::MAX - 511] {
            let points = points(77, Decision::Scatter, start..start + 256);
            let cells = |first: usize, second: usize, columns: f32| {
                let cell =
                    |point: &[f32; 4]| ((point[first] * columns) as u32, (point[second] * 256.0 / columns) as u32);
                points.iter().map(cell).collect::<HashSet<_>>().len()
            };
            assert!((0..=8).all(|bits| cells(0, 1, (1 << bits) as f32) == 256));
            assert!(cells(2, 3, 1.0) == 256 && cells(2, 3, 256.0) == 256);
        }
    }

    #[test]
    fn one_sample_is_uniform_over_pixels_and_independent_between_decisions() {
        const PIXELS: u32 = 1 << 20;
        let simd = test_simd();
        let keys = PixelKeys::new(3);
        let pairs: Vec<(usize, usize)> =
            (0..8).flat_map(|first| (0..first).map(move |second| (first, second))).collect();
        let mut counts = vec![[0.0; 64]; pairs.len()];
        for first in (0..PIXELS).step_by(LANES) {
            let sampler = Sampler::new(Uint::from_fn(simd, |lane| keys.key(first + lane as u32, 0)), uint(simd, 0));
            let numbers =
                [Decision::Camera, Decision::Scatter].map(|decision| sampler.draw::<4>(decision, uint(simd, 0)));
            for (counts, &(a, b)) in counts.iter_mut().zip(&pairs) {
                for (x, y) in numbers.as_flattened()[a].iter().zip(numbers.as_flattened()[b].iter()) {
                    counts[(x * 8.0) as usize * 8 + (y * 8.0) as usize] += 1.0;
                }
            }
        }
        for (counts, pair) in counts.iter().zip(pairs) {
            crate::sampling::chi_square::assert_fits(&format!("{pair:?}"), counts, &[f64::from(PIXELS) / 64.0; 64]);
        }
    }
}
