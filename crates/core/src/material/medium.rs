//! Homogeneous media. Each is a row of the material table, and its phase function is shaded like a BSDF.

use std::f32::consts::{FRAC_1_PI, LN_2};

use super::{Bsdf, Materials, OWN, Response, Scatter, Site};
use crate::sampling::warp;
use crate::scene::{Input, Medium};
use crate::simd::math::{exp, log2};
use crate::simd::*;

/// Nothing in a scene is farther away, and squares of this still fit.
const LONGEST_FLIGHT: f32 = 1e16;
/// Any denser is as good as solid. A typical object is about 1 across.
const DENSEST: f32 = 1e12;

/// `scale` is that of render space.
pub fn inputs(medium: &Medium, scale: f64) -> Vec<Input> {
    let per_length =
        |coefficient: glam::Vec3| (coefficient.as_dvec3() / scale).as_vec3().min(glam::Vec3::splat(DENSEST));
    let extinction = per_length(medium.absorption) + per_length(medium.scattering);
    vec![medium.anisotropy.clamp(-0.999, 0.999).into(), per_length(medium.scattering).into(), extinction.into()]
}

/// The medium that each lane's ray is in.
pub struct Volume<S: Simd> {
    scattering: Vec3<S>,
    extinction: Vec3<S>,
}

/// How far a path gets.
pub struct Flight<S: Simd> {
    pub scatters: Mask<S>,
    pub distance: Float<S>,
    pub weight: Vec3<S>,
}

#[inline(always)]
fn fading<S: Simd>(rate: Vec3<S>, length: Float<S>) -> Vec3<S> {
    Vec3::new(exp(-rate.x * length), exp(-rate.y * length), exp(-rate.z * length))
}

impl<S: Simd> Volume<S> {
    #[inline(always)]
    pub fn load(materials: &Materials, handle: Uint<S>) -> Self {
        Self { scattering: materials.gather(handle, OWN + 1).0, extinction: materials.gather(handle, OWN + 2).0 }
    }

    #[inline(always)]
    pub fn transmittance(&self, length: Float<S>) -> Vec3<S> {
        fading(self.extinction, length.at_most(LONGEST_FLIGHT))
    }

    /// Samples the distance by one channel, chosen by what the path carries, and weighs it against all three (Chiang,
    /// Kutz and Burley 2016, "Practical and Controllable Subsurface Scattering for Production Path Tracing").
    #[inline(always)]
    pub fn fly(&self, length: Float<S>, carried: Vec3<S>, [u, choice]: [Float<S>; 2]) -> Flight<S> {
        // Between the two coefficients: a medium that only absorbs then stops no path, and adds no noise.
        let product = self.scattering * self.extinction;
        let rate = Vec3::new(product.x.sqrt(), product.y.sqrt(), product.z.sqrt());
        let chances = carried / (carried.x + carried.y + carried.z).at_least(f32::MIN_POSITIVE);
        let own =
            choice.simd_lt(chances.x).select(rate.x, choice.simd_lt(chances.x + chances.y).select(rate.y, rate.z));
        let (depth, length) = (log2(1.0 - u) * -LN_2, length.at_most(LONGEST_FLIGHT));
        let scatters = depth.simd_lt(own * length);
        let distance = scatters.select(depth / own, length);
        let one = Vec3::one(u.simd);
        let density = chances.dot(fading(rate, distance) * Vec3::select(scatters, rate, one));
        let value = self.transmittance(distance) * Vec3::select(scatters, self.scattering, one);
        Flight { scatters, distance, weight: (value / density).only(density.simd_gt(TINY)) }
    }
}

/// Henyey and Greenstein 1941, "Diffuse Radiation in the Galaxy".
pub struct Phase<S: Simd> {
    ahead: Vec3<S>,
    g: Float<S>,
}

impl<S: Simd> Bsdf<S> for Phase<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        // A lobe that points back is the mirror image of one that points ahead.
        let g = site.scalar(0);
        Self { ahead: site.outgoing.flip_unless(g.simd_lt(0.0)), g: g.abs() }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        Vec3::one(self.g.simd)
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        // 1 + g² - 2g cos θ, without cancellation.
        let spread = (direction - self.ahead).length_squared().fma(self.g, (1.0 - self.g).squared());
        let density = self.g.one_minus_squared() * (0.25 * FRAC_1_PI) / (spread * spread.sqrt());
        Response::weighted(Vec3::one(direction.simd), density)
    }

    #[inline(always)]
    fn sample(&self, [u, v, _]: [Float<S>; 3]) -> Scatter<S> {
        // 1 - cos θ, in a form that holds at g = 0 too.
        let (g, stretch) = (self.g, (u * -2.0).fma(self.g, 1.0 + self.g));
        let drop = 2.0 * u * ((1.0 - g) / stretch).squared() * (1.0 - u).fma(g, 1.0);
        let local = warp::spherical((drop * (2.0 - drop)).safe_sqrt(), 1.0 - drop, v);
        let direction = Basis::around(self.ahead).to_outer(local).normalize();
        Scatter::new(direction, Vec3::one(u.simd), self.evaluate(direction).density)
    }
}
