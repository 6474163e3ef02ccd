//! What media do to paths: they dim or stop a ray on its way, and scatter the paths that they stop.

use super::deposit::{self, Chunk};
use super::path::RayPayload;
use super::roulette::Roulette;
use super::scatter::{Shading, Site, Vertex, scatter};
use super::sort::Block;
use super::trace::RayPurpose;
use crate::bsdf::{BsdfAnswer, BsdfQuery, BsdfSample};
use crate::bvh::RayQuery;
use crate::interior::InteriorIds;
use crate::light::LightSample;
use crate::medium::{Coefficients, DistanceSample, HenyeyGreenstein, MediumIds};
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
    if purpose.is_shadow() {
        DistanceSample { scatters: no_lanes(length.simd), distance: length, weight: medium.transmittance(length) }
    } else {
        medium.sample_distance(length, payload.light, payload.sampler.draw(Decision::Distance, step))
    }
}

/// Shades a block of paths that media have stopped.
#[inline(never)]
pub fn shade<S: Simd>(shading: &mut Shading<S>, chunk: Option<&mut Chunk>, block: &mut Block<S>) {
    outlined!(block.hit.distance.simd, {
        let path = &block.path;
        let position = path.ray.at(block.hit.distance);
        let medium = shading.interiors.media(path.interior);
        let phase = shading.setup.scene.media.phase_function(medium, -path.ray.direction);
        let roulette = Roulette::in_medium(shading.setup, path, medium, position);
        let vertex = MediumVertex { position, phase, medium, interior: path.interior };
        let Some(chunk) = chunk else { return scatter(shading, &vertex, roulette, block) };
        let photons = chunk.leave_photons(&vertex.site(), path, float(position.simd, 1.0), block.active);
        shading.count_photons(photons);
        deposit::scatter(shading, chunk, &vertex, roulette, block);
    })
}

struct MediumVertex<S: Simd> {
    position: Vec3<S>,
    phase: HenyeyGreenstein<S>,
    medium: MediumIds<S>,
    interior: InteriorIds<S>,
}

impl<S: Simd> Vertex<S> for MediumVertex<S> {
    #[inline(always)]
    fn site(&self) -> Site<S> {
        let simd = self.position.simd;
        let medium = Some(self.medium);
        Site {
            position: self.position,
            normal: Vec3::zero(simd),
            clearance: float(simd, 0.0),
            transmits: all_lanes(simd),
            medium,
        }
    }

    #[inline(always)]
    fn takes_light_samples(&self) -> bool {
        true
    }

    #[inline(always)]
    fn takes_guide(&self) -> bool {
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

    /// A phase function is the same both ways.
    #[inline(always)]
    fn answer_for_light(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>) {
        self.answer(query, answer);
    }

    #[inline(always)]
    fn is_reversible(&self) -> bool {
        true
    }

    #[inline(always)]
    fn may_be_tilted(&self) -> bool {
        false
    }

    #[inline(always)]
    fn is_culled_from(&self, direction: Vec3<S>) -> Mask<S> {
        no_lanes(direction.simd)
    }

    #[inline(always)]
    fn leave_true_surface(&self, _: Vec3<S>) -> (Vec3<S>, InteriorIds<S>) {
        (self.position, self.interior)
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
