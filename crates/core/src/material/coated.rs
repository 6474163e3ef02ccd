//! A dielectric coat over a diffuse or a metal base. Light bounces between the two, which deepens the base's colour
//! (Weidlich and Wilkie 2007, "Arbitrarily Layered Micro-Facet Surfaces"; the series is summed in closed form).

use super::conductor::Conductor;
use super::diffuse::Lambert;
use super::ggx::{Ggx, Reflection};
use super::{Bsdf, Response, Scatter, Site, albedo, fresnel};
use crate::sampling::warp;
use crate::simd::math::exp;
use crate::simd::*;

/// The base's parameters come first, and there is room for this many.
pub const BASE_INPUTS: usize = 3;
/// In thicknesses, for diffuse light under an index of 1.5: the way out, and that up and down again when it is trapped.
const WAY_OUT: f32 = 1.16;
const ROUND_TRIP: f32 = 4.6;

pub trait Base<S: Simd>: Bsdf<S> {
    /// Whether it sends light to all sides, where the coat reflects much of it back, or just back out.
    const SPREADS: bool;
}

impl<S: Simd> Base<S> for Lambert<S> {
    const SPREADS: bool = true;
}

impl<S: Simd, const EXACT: bool> Base<S> for Conductor<S, EXACT> {
    const SPREADS: bool = false;
}

pub struct Coated<S: Simd, B> {
    base: B,
    frame: Basis<S>,
    ggx: Ggx<S>,
    eta: Float<S>,
    alpha: Float<S>,
    /// What the coat leaves of the base's response.
    through: Vec3<S>,
    /// What the coat itself reflects.
    reflected: Float<S>,
    /// The chance of sampling the coat.
    chance: Float<S>,
}

impl<S: Simd, B: Base<S>> Coated<S, B> {
    #[inline(always)]
    fn coat_weight(&self, reflection: Reflection<S>) -> Vec3<S> {
        Vec3::grey(fresnel::dielectric(reflection.cos.saturate(), self.eta).0 * reflection.unmasked)
    }

    #[inline(always)]
    fn response(&self, direction: Vec3<S>) -> Response<S> {
        let (base, local) = (self.base.evaluate(direction), self.frame.to_local(direction));
        let (reflection, mut value) = (self.ggx.reflection(local), base.value * self.through);
        if B::SPREADS {
            // A smooth coat lets in less of the light that grazes it. The mean of this is 1.
            let entering = (1.0 - fresnel::dielectric(local.z.saturate(), self.eta).0)
                / (1.0 - fresnel::mean_dielectric(self.eta));
            value = value * entering.lerp(float(direction.simd, 1.0), self.alpha);
        }
        Response {
            value: self.coat_weight(reflection).fma(reflection.density, value),
            density: base.density.lerp(reflection.density, self.chance),
        }
    }
}

impl<S: Simd, B: Base<S>> Bsdf<S> for Coated<S, B> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        const FIRST: u32 = BASE_INPUTS as u32;
        let (base, frame, one) = (B::load(site), Basis::around(site.surface.normal), Vec3::one(site.simd()));
        let (eta, roughness) = (site.scalar(FIRST).at_least(1.0).at_most(1e3), site.scalar(FIRST + 1).saturate());
        let (ggx, thickness) =
            (Ggx::new(frame.to_local(site.outgoing), roughness), site.scalar(FIRST + 2).at_least(0.0));
        let (exact, cos_inside) = fresnel::dielectric(ggx.outgoing.z, eta);
        let mut reflected = exact;
        if (ggx.rough & site.active).any_true() {
            reflected = ggx.rough.select(albedo::glass(ggx.outgoing.z, roughness, eta)[1], exact);
        }

        let way_in = 1.0 / cos_inside.at_least(1e-3);
        let (trapped, way_out, round_trip) = match B::SPREADS {
            true => (fresnel::mean_dielectric(1.0 / eta), one.x * WAY_OUT, one.x * ROUND_TRIP),
            false => (reflected, way_in, 2.0 * way_in),
        };
        let kept = one - base.albedo() * (trapped * exp(-thickness * round_trip));
        let once = (1.0 - reflected) * (1.0 - trapped) * exp(-thickness * (way_in + way_out));
        let through =
            Vec3::new(once / kept.x.at_least(1e-6), once / kept.y.at_least(1e-6), once / kept.z.at_least(1e-6));
        let chance = reflected / (reflected + (through * base.albedo()).mean()).at_least(TINY);
        Self { base, frame, ggx, eta, alpha: roughness.squared(), through, reflected, chance }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.through * self.base.albedo() + Vec3::grey(self.reflected)
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        outlined!(direction.simd, self.response(direction))
    }

    #[inline(always)]
    fn sample(&self, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let on_coat = choice.simd_lt(self.chance);
        let base = self.base.sample([u, v, warp::rescale(choice, self.chance, 1.0 - self.chance)]);
        let reflection = self.ggx.sample_reflection(u, v);
        let direction = Vec3::select(on_coat, self.frame.to_outer(reflection.direction).normalize(), base.direction);
        let sharp = Vec3::select(
            on_coat,
            self.coat_weight(reflection) / self.chance,
            base.weight * self.through / (1.0 - self.chance),
        );
        let (all, rough) = (self.evaluate(direction), on_coat.select(reflection.density, base.density).simd_gt(0.0));
        Scatter::new(
            direction,
            Vec3::select(rough, all.value / all.density.at_least(TINY), sharp),
            all.density.only(rough),
        )
    }
}
