//! Paper or a leaf.

use std::f32::consts::FRAC_1_PI;

use super::{Bsdf, Kind, Response, Scatter, Site};
use crate::sampling::warp;
use crate::scene::{Model, Parameter};
use crate::simd::*;

pub const MODEL: Model = Model {
    name: "translucent",
    help: "Diffuse on both sides, like paper or a leaf",
    parameters: &[
        Parameter { name: "color", help: "What it reflects", is_color: true, default: 0.25, range: 0.0..=1.0 },
        Parameter {
            name: "transmittance",
            help: "What it lets through",
            is_color: true,
            default: 0.25,
            range: 0.0..=1.0,
        },
    ],
    transmits: true,
    kind: Kind::Translucent,
};

/// A Lambertian lobe on each side.
pub struct Translucent<S: Simd> {
    normal: Vec3<S>,
    reflectance: Vec3<S>,
    transmittance: Vec3<S>,
    /// The chance of the near side.
    chance: Float<S>,
}

impl<S: Simd> Bsdf<S> for Translucent<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let (reflectance, transmittance) = (site.color(0).saturate(), site.color(1).saturate());
        // Where the two add up to more than all the light, they share it.
        let sum = reflectance + transmittance;
        let scale = Vec3::new(1.0 / sum.x.at_least(1.0), 1.0 / sum.y.at_least(1.0), 1.0 / sum.z.at_least(1.0));
        let (reflectance, transmittance) = (reflectance * scale, transmittance * scale);
        let chance = reflectance.largest() / (reflectance.largest() + transmittance.largest()).at_least(TINY);
        Self { normal: site.surface.normal, reflectance, transmittance, chance }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.reflectance + self.transmittance
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        let cos = direction.dot(self.normal);
        let (near, lambert) = (cos.simd_gt(0.0), cos.abs() * FRAC_1_PI);
        Response {
            value: Vec3::select(near, self.reflectance, self.transmittance) * lambert,
            density: near.select(self.chance, 1.0 - self.chance) * lambert,
        }
    }

    #[inline(always)]
    fn sample(&self, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let side = self.normal.flip_unless(choice.simd_lt(self.chance));
        let direction = Basis::around(side).to_outer(warp::cosine_hemisphere(u, v));
        let Response { value, density } = self.evaluate(direction);
        Scatter::new(direction, value / density.at_least(TINY), density)
    }
}
