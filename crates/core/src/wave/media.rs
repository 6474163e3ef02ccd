//! What media do to paths: they dim or stop a ray on its way, and scatter the paths that they stop.

use super::path::RayPayload;
use super::roulette::Roulette;
use super::scatter::{Shading, Vertex, scatter};
use super::sort::Block;
use super::trace::RayPurpose;
use crate::bsdf::{BsdfAnswer, BsdfQuery, BsdfSample};
use crate::bvh::RayQuery;
use crate::interior::InteriorIds;
use crate::light::LightSample;
use crate::medium::{Coefficients, DistanceSample, HenyeyGreenstein};
use crate::ray::Ray;
use crate::sampling::Decision;
use crate::simd::*;

/// Takes rays along a segment of this `length` between two surfaces. A shadow ray always reaches its end.
#[inline(always)]
pub fn cross_segment<S: Simd>(
    medium: Coefficients<S>,
    purpose: RayPurpose,
    payload: &RayPayload<S>,
    length: Float<S>,
    step: Uint<S>,
) -> DistanceSample<S> {
    if purpose == RayPurpose::Shadow {
        DistanceSample { scatters: no_lanes(length.simd), distance: length, weight: medium.transmittance(length) }
    } else {
        medium.sample_distance(length, payload.light, payload.sampler.draw(Decision::Distance, step))
    }
}

/// Shades a block of paths that media have stopped.
#[inline(never)]
pub fn shade<S: Simd>(shading: &mut Shading<S>, block: &mut Block<S>) {
    outlined!(block.hit.distance.simd, {
        let path = &block.path;
        let position = path.ray.at(block.hit.distance);
        let medium = shading.interiors.media(path.interior);
        let phase = shading.setup.scene.media.phase_function(medium, -path.ray.direction);
        let roulette = Roulette::in_medium(shading.setup, path, medium, position);
        scatter(shading, &MediumVertex { position, phase, interior: path.interior }, roulette, block);
    })
}

struct MediumVertex<S: Simd> {
    position: Vec3<S>,
    phase: HenyeyGreenstein<S>,
    interior: InteriorIds<S>,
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
    fn spawn_ray(&self, sample: &BsdfSample<S>) -> (Ray<S>, InteriorIds<S>) {
        (Ray { origin: self.position, direction: sample.wi }, self.interior)
    }

    #[inline(always)]
    fn spawn_shadow_ray(&self, sample: &LightSample<S>) -> (RayQuery<S>, InteriorIds<S>) {
        (RayQuery::new(Ray { origin: self.position, direction: sample.wi }, sample.t_max), self.interior)
    }
}
