//! Fits a mixture to the records of one region, by weighted expectation maximisation.
//!
//! The BSDF takes part as a seventeenth lobe of fixed shape, so the others learn only what it misses. A lobe is a Student's t
//! distribution on the sphere, and is fitted like one (Peel and McLachlan 2000, "Robust mixture modelling using the t
//! distribution"). Its nearness is the slope of the directions over the positions, so it finds the gap in a door and not the
//! wall behind it.

use super::resampling::systematic_counts;
use super::training::Record;
use crate::guide::{Lobes, Mixture};
use crate::simd::*;

/// The records are thinned to at most this many.
const PICKS: usize = 768;
const LEAST_PICKS: usize = 32;
/// One pick in this many is kept back, to tell whether the mixture is any good.
const KEPT_BACK: usize = 3;
const ROUNDS: usize = 10;
const FIRST_SHARE: f32 = 0.6;
const FIRST_SHARPNESS: f32 = 8.0;
const MOST_SHARPNESS: f32 = 4000.0;
/// Each lobe is widened as if one of its picks had this for 1 - cos θ.
const PRIOR_DROP: f32 = 0.015;
/// The BSDF keeps the rest, which bounds the harm of a wrong guide.
const MOST_SHARE: f32 = 0.8;

#[derive(Clone, Copy)]
struct Pick {
    /// From the centre of the region.
    offset: glam::Vec3,
    wi: glam::Vec3,
    bsdf_pdf: f32,
    weight: f32,
}

pub struct Fitted {
    pub mixture: Mixture,
    /// That of the directions that the mixture should give.
    pub share: f32,
    /// By how much it raises the logarithm of the pdf, as a mean over light that it was not fitted to.
    pub gain: f32,
}

/// It is `None` if there is too little to go by.
pub fn fit_mixture(records: &[Record]) -> Option<Fitted> {
    struct Fitting(Vec<Pick>, glam::Vec3);
    impl Kernel for Fitting {
        type Output = Fitted;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Self::Output {
            let Self(picks, center) = self;
            let (kept_back, used) = picks.split_at(picks.len() / KEPT_BACK);
            let mut fit = Fit::new(simd, used);
            for _ in 0..ROUNDS {
                outlined!(simd, fit.improve(used));
            }
            let gain = fit.gain(kept_back);
            for _ in 0..ROUNDS / 2 {
                outlined!(simd, fit.improve(&picks));
            }
            fit.lobes.axis = Vec3::splat(simd, center).fma(fit.lobes.nearness, fit.lobes.axis);
            Fitted { mixture: Mixture::new(&fit.lobes), share: fit.share.min(MOST_SHARE), gain }
        }
    }
    let mut picks = thinned(records);
    if picks.len() < LEAST_PICKS {
        return None;
    }
    let center = picks.iter().map(|pick| pick.offset).sum::<glam::Vec3>() / picks.len() as f32;
    picks.iter_mut().for_each(|pick| pick.offset -= center);
    // Neighbours in the list come from the same part of the picture, so each third takes every third.
    let dealt = (0..KEPT_BACK).flat_map(|first| picks.iter().skip(first).step_by(KEPT_BACK)).copied().collect();
    Some(SimdLevel::best().run(Fitting(dealt, center)))
}

/// Systematic resampling by the light. The weights add up to [`PICKS`], and each is at least 1.
fn thinned(records: &[Record]) -> Vec<Pick> {
    let light = |record: &Record| f64::from(record.light * record.count);
    let per_light = PICKS as f64 / records.iter().map(light).sum::<f64>().max(f64::from(TINY));
    let mut count = systematic_counts();
    let pick = |record: &Record| {
        let weight = count(light(record) * per_light);
        let bsdf_pdf = if record.pdf > 0.0 { record.pdf.clamp(1e-6, 1e6) } else { 1e6 };
        (weight > 0).then_some(Pick { offset: record.position, wi: record.wi, bsdf_pdf, weight: weight as f32 })
    };
    records.iter().filter_map(pick).collect()
}

struct Fit<S: Simd> {
    /// Their origin is the centre of the region, and their axes have unit length.
    lobes: Lobes<S>,
    share: f32,
    /// The mean square of the offsets.
    extent: f32,
}

impl<S: Simd> Fit<S> {
    #[inline(always)]
    fn new(simd: S, picks: &[Pick]) -> Self {
        let mut axis = [float(simd, 0.0); 3];
        for lobe in 0..LANES {
            let wi = picks[lobe * picks.len() / LANES].wi;
            (axis[0][lobe], axis[1][lobe], axis[2][lobe]) = wi.into();
        }
        let lobes = Lobes {
            axis: Vec3::from_columns(&axis, 0),
            nearness: float(simd, 0.0),
            sharpness: float(simd, FIRST_SHARPNESS),
            weight: float(simd, 1.0 / LANES as f32),
        };
        let extent = picks.iter().map(|pick| pick.offset.length_squared()).sum::<f32>() / picks.len() as f32;
        Self { lobes, share: FIRST_SHARE, extent: extent.clamp(1e-16, 1e30) }
    }

    /// Each lobe's part of the pdf of a pick, and the whole pdf.
    #[inline(always)]
    fn densities(&self, pick: &Pick, share: f32) -> (Float<S>, f32) {
        let simd = self.lobes.weight.simd;
        let parts = self.lobes.densities(Vec3::splat(simd, pick.offset), Vec3::splat(simd, pick.wi)) * share;
        (parts, parts.reduce_sum() + (1.0 - share) * pick.bsdf_pdf)
    }

    /// The mean logarithm of the pdf over that of the BSDF alone.
    #[inline(always)]
    fn gain(&self, picks: &[Pick]) -> f32 {
        let (mut gain, mut weight) = (0.0, 0.0);
        for pick in picks {
            gain += pick.weight * libm::logf(self.densities(pick, self.share.min(MOST_SHARE)).1 / pick.bsdf_pdf);
            weight += pick.weight;
        }
        gain / weight
    }

    /// One round of expectation and maximisation.
    #[inline(always)]
    fn improve(&mut self, picks: &[Pick]) {
        let simd = self.lobes.weight.simd;
        let [mut mass, mut squared_mass, mut pull, mut drop, mut slope, mut spread] = [float(simd, TINY); 6];
        let [mut error, mut shift] = [Vec3::zero(simd); 2];
        let mut total = 0.0;
        for pick in picks {
            let (parts, pdf) = self.densities(pick, self.share);
            let own = parts * (pick.weight / pdf);
            let (offset, wi) = (Vec3::splat(simd, pick.offset), Vec3::splat(simd, pick.wi));
            let toward = self.lobes.toward(offset);
            let toward = toward * (1.0 / toward.length().at_least(1e-6));
            let own_drop = (1.0 - toward.dot(wi)).at_least(0.0);
            // A pick that lies far out in a lobe's skirts pulls at it less.
            let own_pull = own * 2.0 / own_drop.fma(self.lobes.sharpness, 1.0);
            let across = offset.across(toward);
            total += pick.weight;
            mass += own;
            squared_mass = own.fma(pick.weight, squared_mass);
            pull += own_pull;
            drop = own_pull.fma(own_drop, drop);
            error = (wi - toward).fma(own_pull, error);
            shift = across.fma(own_pull, shift);
            slope = own_pull.fma(wi.dot(across), slope);
            spread = own_pull.fma(across.length_squared(), spread);
        }
        let (error, shift) = (error * (1.0 / pull), shift * (1.0 / pull));
        let effective_picks = mass * (mass / squared_mass);

        let covariance = slope / pull - error.dot(shift);
        let variance = (spread / pull - shift.length_squared()).at_least(0.0) + self.extent / (effective_picks + 1.0);
        // A lobe cannot point at a place within its own region.
        let nearness = (self.lobes.nearness - covariance / variance).at_least(0.0).at_most(1.0 / self.extent.sqrt());
        let axis = shift.fma(nearness - self.lobes.nearness, self.lobes.axis + error);
        let mean_drop = effective_picks.fma(drop / mass, PRIOR_DROP) / (effective_picks - 1.0).at_least(0.1);
        let guided = mass.reduce_sum();
        self.lobes = Lobes {
            axis: Vec3::select(axis.length_squared().simd_gt(1e-8), axis.normalize(), self.lobes.axis),
            nearness,
            sharpness: (1.0 / mean_drop - 0.5).at_least(0.5).at_most(MOST_SHARPNESS),
            weight: (mass + 0.1) / (guided + 0.1 * LANES as f32),
        };
        self.share = (guided / total).clamp(0.05, 0.95);
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Bounces off a matte floor, which find the light that `light` gives them.
    fn records(light: impl Fn(glam::Vec3, glam::Vec3) -> f32) -> Vec<Record> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let record = |_| {
            let [x, z, u, v]: [f32; 4] = random.random();
            let (sin, cos) = libm::sincosf(v * std::f32::consts::TAU);
            let wi = glam::Vec3::new(u.sqrt() * cos, (1.0 - u).sqrt(), u.sqrt() * sin);
            let position = glam::Vec3::new(x, 0.0, z);
            let pdf = wi.y / std::f32::consts::PI;
            Record { class: 2, position, wi, pdf, count: 1.0, light: light(position, wi), brightness: 1.0, length: 1.0 }
        };
        (0..200_000).map(record).collect()
    }

    #[test]
    fn even_light_needs_no_guide() {
        assert!(fit_mixture(&records(|_, _| 1.0)).unwrap().gain < 0.01);
    }

    #[test]
    fn a_mixture_points_at_a_hole_from_all_over_its_region() {
        let hole = glam::Vec3::new(1.0, 2.0, 0.0);
        let through_hole = |position: glam::Vec3, wi: glam::Vec3| (position + wi * (2.0 / wi.y)).distance(hole) < 0.1;
        let Fitted { mixture, share, .. } =
            fit_mixture(&records(|position, wi| through_hole(position, wi).into())).unwrap();
        assert_eq!(share, MOST_SHARE);
        let simd = test_simd();
        for position in [glam::Vec3::ZERO, glam::Vec3::new(0.9, 0.0, 0.9)] {
            let [position, wi] = [position, (hole - position).normalize()].map(|vector| Vec3::splat(simd, vector));
            let pdf = Mixture::pdf(std::slice::from_ref(&mixture), uint(simd, 0), &position, &wi, all_lanes(simd))[0];
            // The hole covers less than 0.008 steradians. Without parallax, a lobe would have to cover 0.2.
            assert!(pdf > 40.0, "{pdf}");
        }
    }
}
