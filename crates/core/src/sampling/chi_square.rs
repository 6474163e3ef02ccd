//! Pearson's test, for checking a sampler against its pdf.

use std::f32::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::simd::*;

const BANDS: usize = 12;
const SECTORS: usize = 16;
/// Each cell's pdf is integrated at this many points square.
const FINENESS: usize = 32;
const SAMPLES: usize = 32_768;

/// Fails if the counts are as unlikely as 4.5 standard deviations.
pub fn assert_fits(name: &str, observed: &[f64], expected: &[f64]) {
    let mut statistic = 0.0;
    let mut cells = 0.0;
    let mut rare = (0.0, 0.0);
    for (&observed, &expected) in observed.iter().zip(expected) {
        if expected < 10.0 {
            rare = (rare.0 + observed, rare.1 + expected);
        } else {
            statistic += (observed - expected) * (observed - expected) / expected;
            cells += 1.0;
        }
    }
    assert!(cells >= 3.0, "{name}: too few cells to test");
    statistic += (rare.0 - rare.1) * (rare.0 - rare.1) / (rare.1 + 1.0);
    // The cube root of a chi-square variable is nearly normal (Wilson and Hilferty 1931).
    let spread = 2.0 / (9.0 * cells);
    let deviations = (libm::cbrt(statistic / cells) - (1.0 - spread)) / f64::sqrt(spread);
    assert!(deviations < 4.5, "{name}: chi-square is {statistic:.0} for {cells} cells");
}

/// `sample` gives directions, and tells which are valid. The rest must be the fraction that `pdf` lacks.
pub fn assert_samples_follow<S: Simd>(
    name: &str,
    simd: S,
    mut sample: impl FnMut([Float<S>; 3]) -> (Vec3<S>, Mask<S>),
    mut pdf: impl FnMut(Vec3<S>) -> Float<S>,
) {
    const LOST: usize = BANDS * SECTORS;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut observed = [0.0; LOST + 1];
    let mut expected = [0.0; LOST + 1];
    for _ in 0..SAMPLES / LANES {
        let (directions, valid) = sample([(); 3].map(|()| Float::from_fn(simd, |_| random.random())));
        for lane in 0..LANES {
            let [x, y, z] = directions.lane(lane);
            let band = (((z + 1.0) / 2.0 * BANDS as f32) as usize).min(BANDS - 1);
            let sector = (((libm::atan2f(y, x) / TAU).rem_euclid(1.0) * SECTORS as f32) as usize).min(SECTORS - 1);
            observed[if valid.test(lane) { band * SECTORS + sector } else { LOST }] += 1.0;
        }
    }
    let (rows, columns) = (BANDS * FINENESS, SECTORS * FINENESS);
    let weight = SAMPLES as f64 * 4.0 * std::f64::consts::PI / (rows * columns) as f64;
    for (row, column) in (0..rows).flat_map(|row| (0..columns).step_by(LANES).map(move |column| (row, column))) {
        let z = Float::from_fn(simd, |_| (row as f32 + random.random::<f32>()) / rows as f32 * 2.0 - 1.0);
        let turns = Float::from_fn(simd, |lane| ((column + lane) as f32 + random.random::<f32>()) / columns as f32);
        let densities = pdf(super::warp::spherical(z.one_minus_squared().safe_sqrt(), z, turns));
        expected[row / FINENESS * SECTORS + column / FINENESS] +=
            densities.iter().map(|&value| f64::from(value) * weight).sum::<f64>();
    }
    let total: f64 = expected.iter().sum();
    assert!(total < 1.005 * SAMPLES as f64, "{name}: the pdf adds up to {}", total / SAMPLES as f64);
    // The integral is only good to a few parts in a thousand, which is too coarse to judge a small remainder by.
    let lost = SAMPLES as f64 - total;
    assert!(
        (observed[LOST] - lost).abs() < 0.01 * SAMPLES as f64,
        "{name}: {} samples were lost, not {lost:.0}",
        observed[LOST]
    );
    assert_fits(name, &observed[..LOST], &expected[..LOST]);
}

#[test]
#[should_panic(expected = "chi-square")]
fn a_slightly_wrong_density_is_caught() {
    let simd = test_simd();
    let uniform = |[u, v, _]: [Float<_>; 3]| (super::warp::cone(float(simd, 2.0), u, v), all_lanes(simd));
    assert_samples_follow("tilted", simd, uniform, |direction| direction.z.fma(0.15, 1.0) / (2.0 * TAU));
}
