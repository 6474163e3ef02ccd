//! The colours of a thin film, as `KHR_materials_iridescence` has them from Belcour and Barla 2017, "A Practical
//! Extension to Microfacet Theory for the Modeling of Varying Iridescence".

use std::f32::consts::TAU;

use super::fresnel::schlick;
use crate::simd::math::{exp, sin_cos_turns};
use crate::simd::*;

/// The eye's sensitivity over wave numbers, as Gaussians: the channel of XYZ, the area, the centre in cycles a
/// nanometre, and the variance in those units.
const SENSITIVITY: [(usize, f32, f32, f32); 4] = [
    (0, 0.846_59, 1.681e-3, 4.3278e-9),
    (0, 0.153_87, 2.2399e-3, 4.5282e-9),
    (1, 1.000_22, 1.7953e-3, 9.3046e-9),
    (2, 1.001_12, 2.2084e-3, 6.6121e-9),
];
const XYZ_TO_RGB: [[f32; 3]; 3] = [
    [3.240_454, -1.537_138_5, -0.498_531_4],
    [-0.969_266, 1.876_010_8, 0.041_556],
    [0.055_643_4, -0.204_025_9, 1.057_225_2],
];
const ORDERS: usize = 2;

/// The colour of two equal waves whose paths differ by this many nanometres, around 0.
#[inline(always)]
fn interference<S: Simd>(difference: Float<S>) -> Color<S> {
    let simd = difference.simd;
    let mut xyz = [float(difference.simd, 0.0); 3];
    for (channel, area, center, variance) in SENSITIVITY {
        xyz[channel] += sin_cos_turns(difference * center).1 * exp((difference * TAU).squared() * -variance) * area;
    }
    Color::from_columns(&Basis::splat(simd, XYZ_TO_RGB).to_local(Vec3::from_columns(&xyz, 0)).to_columns(), 0)
}

#[inline(always)]
fn reflectance<S: Simd>(near: Float<S>, far: Float<S>, cos: Float<S>) -> Float<S> {
    ((far - near) / (far + near)).squared().lerp(float(cos.simd, 1.0), schlick(cos))
}

pub struct ThinFilm<S: Simd> {
    ior: Float<S>,
    cos_inside: Float<S>,
    top: Float<S>,
    waves: [Color<S>; ORDERS],
}

impl<S: Simd> ThinFilm<S> {
    /// `thickness` is in nanometres.
    #[inline(always)]
    pub fn new(cos: Float<S>, ior: Float<S>, thickness: Float<S>) -> Self {
        let one = float(cos.simd, 1.0);
        let thickness = thickness.at_least(0.0).at_most(1e5);
        let ior = ior.at_least(1.0).at_most(1e3);
        let cos_inside = (1.0 - cos.one_minus_squared() / ior.squared()).safe_sqrt();
        let difference = 2.0 * ior * thickness * cos_inside;
        Self {
            ior,
            cos_inside,
            top: reflectance(one, ior, cos),
            waves: [interference(difference), interference(difference * 2.0)],
        }
    }

    /// What the film reflects over a base with this reflectance head-on.
    #[inline(always)]
    pub fn over(&self, f0: Color<S>) -> Color<S> {
        let [first, second] = self.waves;
        let mut channels = f0.to_columns();
        let waves = [[first.r, second.r], [first.g, second.g], [first.b, second.b]];
        for channel in 0..3 {
            let root = channels[channel].at_most(0.9999).sqrt();
            let base_ior = (1.0 + root) / (1.0 - root);
            let bottom = reflectance(self.ior, base_ior, self.cos_inside);
            let passing = 1.0 - self.top;
            let both = (self.top * bottom).at_least(1e-5).at_most(0.9999);
            let inner = passing.squared() * bottom / (1.0 - both);
            // A wave is turned over by the film's top, and again by its bottom if the base is the thinner.
            let step = base_ior.simd_lt(self.ior).select(both.sqrt(), -both.sqrt());
            let swing = step.fma(waves[channel][1], waves[channel][0]) * step * 2.0;
            channels[channel] = (inner - passing).fma(swing, self.top + inner).saturate();
        }
        Color::from_columns(&channels, 0)
    }
}
