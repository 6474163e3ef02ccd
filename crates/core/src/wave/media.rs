//! What media do to paths: they dim or stop a ray on its way, and scatter the paths that they stop.

use super::Setup;
use super::direct::ShadowSlots;
use super::passes::Passes;
use super::path::RayPayload;
use super::roulette::Roulette;
use super::scatter::{Vertex, scatter};
use super::sort::Block;
use super::trace::RayPurpose;
use crate::bsdf::{BsdfAnswer, BsdfQuery};
use crate::compiled::CompiledScene;
use crate::light::LightSample;
use crate::medium::{DistanceSample, HenyeyGreenstein, MediumIds};
use crate::ray::Ray;
use crate::sampling::Decision;
use crate::simd::*;

/// Takes rays along a segment of this `length` between two surfaces. A shadow ray always reaches its end.
#[inline(always)]
pub fn cross_segment<S: Simd>(
    scene: &CompiledScene,
    purpose: RayPurpose,
    payload: &RayPayload<S>,
    length: Float<S>,
    step: Uint<S>,
) -> DistanceSample<S> {
    let medium = scene.media.coefficients(payload.medium);
    if purpose == RayPurpose::Shadow {
        DistanceSample { scatters: no_lanes(length.simd), distance: length, weight: medium.transmittance(length) }
    } else {
        medium.sample_distance(length, payload.light, payload.sampler.draw(Decision::Distance, step))
    }
}

/// Shades a block of paths that media have stopped.
#[inline(never)]
pub fn shade<S: Simd>(setup: Setup, block: &mut Block<S>, shadow_rays: ShadowSlots<S>, passes: &mut Passes) {
    outlined!(block.hit.distance.simd, {
        let path = &block.path;
        let position = path.ray.at(block.hit.distance);
        let vertex =
            MediumVertex { position, phase: setup.scene.media.phase_function(path.medium, -path.ray.direction) };
        let roulette = Roulette::in_medium(setup, path, position);
        scatter(setup, &vertex, roulette, block, shadow_rays, passes);
    })
}

struct MediumVertex<S: Simd> {
    position: Vec3<S>,
    phase: HenyeyGreenstein<S>,
}

impl<S: Simd> Vertex<S> for MediumVertex<S> {
    #[inline(always)]
    fn takes_light_samples(&self) -> bool {
        true
    }

    #[inline(always)]
    fn receiver(&self) -> (Vec3<S>, Vec3<S>) {
        (self.position, Vec3::zero(self.position.simd))
    }

    #[inline(always)]
    fn needs_more_numbers(&self) -> bool {
        false
    }

    #[inline(always)]
    fn answer(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>) {
        query.ask(&self.phase, answer);
    }

    #[inline(always)]
    fn spawn_ray(&self, wi: Vec3<S>) -> Ray<S> {
        Ray { origin: self.position, direction: wi }
    }

    #[inline(always)]
    fn spawn_shadow_ray(&self, sample: &LightSample<S>) -> (Ray<S>, Float<S>) {
        (self.spawn_ray(sample.wi), sample.t_max)
    }

    #[inline(always)]
    fn medium_along(&self, _: Vec3<S>, before: MediumIds<S>) -> MediumIds<S> {
        before
    }
}
