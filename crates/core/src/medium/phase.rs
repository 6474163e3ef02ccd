//! The phase function of Henyey and Greenstein 1941, "Diffuse Radiation in the Galaxy".

use std::f32::consts::FRAC_1_PI;

use crate::bsdf::{Bsdf, BsdfNumbers, BsdfSample, BsdfValue};
use crate::sampling::warp;
use crate::simd::*;

/// It is used like a BSDF without a cosine, and is the same whichever way light flows.
pub struct HenyeyGreenstein<S: Simd> {
    /// The direction in which it is largest.
    peak: Vec3<S>,
    g: Float<S>,
}

impl<S: Simd> HenyeyGreenstein<S> {
    /// `g` is the mean cosine by which light turns.
    #[inline(always)]
    pub fn new(g: Float<S>, wo: Vec3<S>) -> Self {
        // A lobe that points back is the mirror image of one that points ahead.
        Self { peak: wo.flip_unless(g.simd_lt(0.0)), g: g.abs() }
    }
}

impl<S: Simd> Bsdf<S> for HenyeyGreenstein<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        Color::white(self.g.simd)
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        // This is 1 + g² - 2g cos θ, without cancellation.
        let spread = (wi - self.peak).length_squared().fma(self.g, (1.0 - self.g).squared());
        let pdf = self.g.one_minus_squared() * (0.25 * FRAC_1_PI) / (spread * spread.sqrt());
        BsdfValue::from_weight(Color::white(wi.simd), pdf)
    }

    #[inline(always)]
    fn sample(&self, BsdfNumbers { u, v, .. }: BsdfNumbers<S>) -> BsdfSample<S> {
        let g = self.g;
        let stretch = (u * -2.0).fma(g, 1.0 + g);
        // This form holds at g = 0 too.
        let one_minus_cos = 2.0 * u * ((1.0 - g) / stretch).squared() * (1.0 - u).fma(g, 1.0);
        let local = warp::spherical((one_minus_cos * (2.0 - one_minus_cos)).safe_sqrt(), 1.0 - one_minus_cos, v);
        let wi = Basis::around(self.peak).transform(local).normalize();
        BsdfSample::new(wi, Color::white(u.simd), self.eval(wi).pdf)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampling::chi_square::assert_samples_follow;
    use crate::sampling::{Decision, Sampler};

    #[test]
    fn it_is_sampled_by_its_pdf_and_has_its_mean_cosine() {
        let simd = test_simd();
        let heading = Vec3::splat(simd, [0.6, 0.0, 0.8]);
        for g in [0.0, 0.6, -0.8] {
            let phase = HenyeyGreenstein::new(float(simd, g), -heading);
            let direction = |[u, v, choice]: [Float<_>; 3]| {
                phase.sample(BsdfNumbers { u, v, choice, more: [u; 4], wide: [u; 3] }).wi
            };
            assert_samples_follow(
                &format!("g = {g}"),
                simd,
                |point| (direction(point), all_lanes(simd)),
                |wi| phase.eval(wi).pdf,
            );
            let cosines = |block: u32| {
                let sampler = Sampler::new(uint(simd, 1), lane_numbers(simd) + block * 16);
                direction(sampler.draw(Decision::Scatter, uint(simd, 0))).dot(heading).iter().sum::<f32>()
            };
            assert!(((0..64).map(cosines).sum::<f32>() / 1024.0 - g).abs() < 1e-3);
        }
    }
}
