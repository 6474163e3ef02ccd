//! Pixel filters. They are importance sampled, so each sample belongs to one pixel, and all have the same weight but
//! for its sign.

use std::f64::consts::PI;

use super::{Decision, Sampler};
use crate::scene::Filter;
use crate::simd::*;

const SEGMENTS: usize = 256;
/// The steps in which a filter without a closed integral is added up.
const STEPS: usize = 4096;

/// A filter's inverse distribution along one axis.
#[derive(Clone)]
pub struct PixelFilter {
    /// Where each segment starts, from the rim to the centre, and how wide it is. They are even in the fourth root of
    /// the weight outside them, which resolves the faint tail. The box needs none.
    segments: Vec<[f32; 4]>,
    /// Its value in equal steps from the centre to the rim, such that its integral is 1.
    values: Vec<f32>,
    /// In pixels.
    pub radius: f32,
    stretch: f32,
    /// The offsets between which the filter is negative.
    negative: Option<[f32; 2]>,
    /// The size of every sample's weight along one axis, which makes their mean 1.
    weight: f32,
}

/// Mitchell and Netravali 1988, "Reconstruction Filters in Computer Graphics", up to a factor.
fn mitchell(x: f64) -> f64 {
    if x < 1.0 { (21.0 * x - 36.0) * x * x + 16.0 } else { ((36.0 - 7.0 * x) * x - 60.0) * x + 32.0 }
}

fn lanczos(x: f64) -> f64 {
    libm::sin(PI * x) * libm::sin(PI * x / 3.0) / (x * x)
}

/// The integral of the filter's size from the centre, and that to the rim over the integral of the filter itself.
fn tabulated(filter: fn(f64) -> f64, radius: f64) -> (Box<dyn Fn(f64) -> f64>, f64) {
    let values = (0..STEPS).map(|step| filter((step as f64 + 0.5) / STEPS as f64 * radius));
    let mut sums = vec![0.0];
    values.clone().for_each(|value| sums.push(sums[sums.len() - 1] + value.abs()));
    let weight = sums[STEPS] / values.sum::<f64>();
    let integral = move |x: f64| {
        let place = x.abs() / radius * STEPS as f64;
        let step = (place as usize).min(STEPS - 1);
        (sums[step] + (sums[step + 1] - sums[step]) * (place - step as f64)).copysign(x)
    };
    (Box::new(integral), weight)
}

impl PixelFilter {
    pub fn new(filter: Filter, radius: Option<f32>) -> Self {
        let stretch = radius.map_or(1.0, |radius| radius / filter.radius());
        let stretched = filter.radius() * stretch;
        let radius = f64::from(filter.radius());
        // The integral of each filter's weight from the centre, up to a factor.
        let positive = |integral: fn(f64) -> f64| ((Box::new(integral) as Box<dyn Fn(f64) -> f64>, 1.0), None);
        let ((integral, weight), negative) = match filter {
            Filter::Box => {
                return Self {
                    segments: Vec::new(),
                    values: vec![1.0 / stretch],
                    radius: stretched,
                    stretch,
                    negative: None,
                    weight: 1.0,
                };
            }
            Filter::Triangle => positive(|x| x - x * x.abs() / 2.0),
            Filter::Gaussian => positive(|x| libm::erf(x / (0.5 * std::f64::consts::SQRT_2))),
            Filter::BlackmanHarris => positive(|x| {
                let term = |k: f64| libm::sin(k * PI * x / 1.5) * 1.5 / (k * PI);
                0.35875 * x + 0.48829 * term(1.0) + 0.14128 * term(2.0) + 0.01168 * term(3.0)
            }),
            Filter::Mitchell => (tabulated(mitchell, radius), Some([8.0 / 7.0, 3.0])),
            Filter::Lanczos => (tabulated(lanczos, radius), Some([1.0, 2.0])),
        };
        let offset = |edge: usize| {
            let goal = integral(radius) * (1.0 - libm::pow(edge as f64 / SEGMENTS as f64, 4.0));
            let bisect = |x: f64, halvings: i32| x + libm::scalbn(radius, -halvings).copysign(goal - integral(x));
            (1..=20).fold(0.0, bisect) as f32
        };
        let edges: Vec<f32> = (0..=SEGMENTS).map(offset).collect();
        let segments = edges.windows(2).map(|pair| [pair[0], pair[1] - pair[0], 0.0, 0.0]).collect();
        let step = radius / SEGMENTS as f64;
        let value = |from: f64| {
            let size = (integral(from + step) - integral(from)) / (2.0 * integral(radius) * step) * weight;
            let is_negative =
                negative.is_some_and(|[start, end]: [f32; 2]| (start..end).contains(&((from + step / 2.0) as f32)));
            (if is_negative { -size } else { size }) as f32 / stretch
        };
        let values = (0..SEGMENTS).map(|segment| value(segment as f64 * step)).collect();
        Self { segments, values, radius: stretched, stretch, negative, weight: weight as f32 }
    }

    /// Its value along one axis, at an offset from the pixel's centre.
    #[inline]
    pub fn value(&self, offset: f32) -> f32 {
        self.values.get((offset.abs() / self.radius * self.values.len() as f32) as usize).copied().unwrap_or(0.0)
    }

    /// An offset from the pixel's centre along one axis.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: Float<S>) -> Float<S> {
        self.unstretched(u) * self.stretch
    }

    #[inline(always)]
    pub fn has_signs(&self) -> bool {
        self.negative.is_some()
    }

    /// The weight of the samples that these samplers make.
    #[inline(never)]
    pub fn signed_weight<S: Simd>(&self, sampler: Sampler<S>) -> Float<S> {
        outlined!(sampler.index.simd, {
            let [u, v] = sampler.draw(Decision::Camera, uint(sampler.index.simd, 0));
            self.weight(u) * self.weight(v)
        })
    }

    /// The signed weight of the offset that [`sample`](Self::sample) gives for `u`.
    #[inline(always)]
    fn weight<S: Simd>(&self, u: Float<S>) -> Float<S> {
        let offset = self.unstretched(u).abs();
        let [from, to] = self.negative.unwrap_or_default();
        float(u.simd, -self.weight).only_or(offset.simd_gt(from) & offset.simd_lt(to), self.weight)
    }

    #[inline(always)]
    fn unstretched<S: Simd>(&self, u: Float<S>) -> Float<S> {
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
            Filter::Mitchell => {
                let x = x.abs();
                let b = 1.0 / 3.0;
                let c = 1.0 / 3.0;
                let near = [6.0 - 2.0 * b, 0.0, 12.0 * b + 6.0 * c - 18.0, 12.0 - 9.0 * b - 6.0 * c];
                let far = [8.0 * b + 24.0 * c, -12.0 * b - 48.0 * c, 6.0 * b + 30.0 * c, -b - 6.0 * c];
                (if x < 1.0 { near } else { far }).iter().rev().fold(0.0, |sum, term| sum * x + term)
            }
            Filter::Lanczos => [PI * x, PI * x / 3.0].iter().map(|&angle| libm::sin(angle) / angle).product(),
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
            let table = PixelFilter::new(filter, Some(3.0));
            let radius = f64::from(filter.radius());
            let mut observed = [0.0; 12];
            let mut expected = [0.0; 12];
            let mut mean_weight = 0.0;
            for _ in 0..4000 {
                let numbers = Float::from_fn(test_simd(), |_| random.random());
                for (offset, sign) in table.sample(numbers).to_array().into_iter().zip(table.weight(numbers).to_array())
                {
                    observed[((offset + 3.0) * 2.0) as usize] += 1.0;
                    assert!(
                        weight(filter, f64::from(offset) / 3.0 * radius) * f64::from(sign) > -1e-5,
                        "{name} at {offset}"
                    );
                    mean_weight += f64::from(sign) / 64_000.0;
                }
            }
            for step in 0..1200 {
                expected[step / 100] += weight(filter, ((step as f64 + 0.5) / 600.0 - 1.0) * radius).abs();
            }
            let total: f64 = expected.iter().sum();
            assert_fits(name, &observed, &expected.map(|share| share / total * 64_000.0));
            assert!((mean_weight - 1.0).abs() < 0.015, "{name}: {mean_weight}");
        }
    }
}
