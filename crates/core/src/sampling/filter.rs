//! Pixel filters. They are importance sampled, so each sample has a weight of one and belongs to one pixel.

use std::f64::consts::PI;

use crate::scene::Filter;
use crate::simd::*;

const SEGMENTS: usize = 256;

/// A filter's inverse distribution along one axis.
pub struct PixelFilter {
    /// Where each segment starts, from the rim to the centre, and how wide it is. They are even in the fourth root of
    /// the weight outside them, which resolves the faint tail. The box needs none.
    segments: Vec<[f32; 4]>,
}

impl PixelFilter {
    pub fn new(filter: Filter) -> Self {
        // Each filter's radius and the integral of its weight, from the centre, up to a factor.
        let (radius, integral): (f64, fn(f64) -> f64) = match filter {
            Filter::Box => return Self { segments: Vec::new() },
            Filter::Triangle => (1.0, |x| x - x * x.abs() / 2.0),
            Filter::Gaussian => (1.5, |x| libm::erf(x / (0.5 * std::f64::consts::SQRT_2))),
            Filter::BlackmanHarris => (1.5, |x| {
                let term = |k: f64| libm::sin(k * PI * x / 1.5) * 1.5 / (k * PI);
                0.35875 * x + 0.48829 * term(1.0) + 0.14128 * term(2.0) + 0.01168 * term(3.0)
            }),
        };
        let offset = |edge: usize| {
            let goal = integral(radius) * (1.0 - libm::pow(edge as f64 / SEGMENTS as f64, 4.0));
            let bisect = |x: f64, halvings: i32| x + libm::scalbn(radius, -halvings).copysign(goal - integral(x));
            (1..=20).fold(0.0, bisect) as f32
        };
        let edges: Vec<f32> = (0..=SEGMENTS).map(offset).collect();
        Self { segments: edges.windows(2).map(|pair| [pair[0], pair[1] - pair[0], 0.0, 0.0]).collect() }
    }

    /// An offset from the pixel's centre along one axis.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: Float<S>) -> Float<S> {
        if self.segments.is_empty() {
            return u - 0.5;
        }
        let place = (u.at_most(1.0 - u) * 2.0).sqrt().sqrt().at_most(ALMOST_ONE) * SEGMENTS as f32;
        let [start, width, _, _] = gather_rows(&self.segments, to_uint(place));
        width.fma(place - place.trunc(), start).copysign(u - 0.5)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::sampling::chi_square::assert_fits;
    use crate::scene::Named;

    fn weight(filter: Filter, x: f64) -> f64 {
        let phase = 2.0 * PI * (x + 1.5) / 3.0;
        match filter {
            Filter::Box => f64::from(x.abs() < 0.5),
            Filter::Triangle => (1.0 - x.abs()).max(0.0),
            Filter::Gaussian => libm::exp(-x * x / (2.0 * 0.25)),
            Filter::BlackmanHarris => {
                0.35875 - 0.48829 * libm::cos(phase) + 0.14128 * libm::cos(2.0 * phase)
                    - 0.01168 * libm::cos(3.0 * phase)
            }
        }
    }

    #[test]
    fn offsets_follow_each_filter() {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        for &(name, filter) in Filter::NAMES {
            let table = PixelFilter::new(filter);
            let (mut observed, mut expected) = ([0.0; 12], [0.0; 12]);
            for _ in 0..4000 {
                for offset in table.sample(Float::from_fn(test_simd(), |_| random.random())).to_array() {
                    observed[((offset + 1.5) * 4.0) as usize] += 1.0;
                }
            }
            for step in 0..1200 {
                expected[step / 100] += weight(filter, (step as f64 + 0.5) / 400.0 - 1.5);
            }
            let total: f64 = expected.iter().sum();
            assert_fits(name, &observed, &expected.map(|share| share / total * 64_000.0));
        }
    }
}
