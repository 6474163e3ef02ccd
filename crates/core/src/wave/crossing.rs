//! Decides whether rays pass the surfaces that they have hit: by opacity, through a thin and smooth wall, or through a back
//! that the camera does not see.

use super::path::RayPayload;
use super::trace::RayPurpose;
use crate::compiled::CompiledScene;
use crate::material::{MaterialFlags, RareFlags, ShadingPoint, resolve_material};
use crate::medium::MediumIds;
use crate::ray::{Hit, Ray};
use crate::sampling::Decision;
use crate::simd::*;

/// Rays at surfaces.
pub struct Encounter<S: Simd> {
    pub ray: Ray<S>,
    pub hit: Hit<S>,
    /// It tells this encounter's random numbers from all others on the path.
    pub step: Uint<S>,
    /// How many surfaces the rays have passed before.
    pub crossings: u32,
    pub active: Mask<S>,
}

pub struct Outcome<S: Simd> {
    pub passes: Mask<S>,
    /// The lanes whose light has changed, whether they pass or stop.
    pub is_dimmed: Mask<S>,
}

impl<S: Simd> Encounter<S> {
    #[inline(always)]
    pub fn cross(&self, scene: &CompiledScene, purpose: RayPurpose, payload: &mut RayPayload<S>) -> Outcome<S> {
        let CompiledScene { geometry, materials, .. } = scene;
        let Self { ray, hit, active, .. } = *self;
        let simd = hit.distance.simd;
        let material = resolve_material(geometry, materials, ray, hit, active);
        let mut passes = no_lanes(simd);
        if purpose != RayPurpose::Shadow {
            let may_be_culled =
                active & payload.depth.simd_eq(0) & materials.have_rare(material, RareFlags::CULLS_BACK);
            passes = geometry.hits_back_face(ray.direction, hit, may_be_culled);
        }
        let mut front_face = no_lanes(simd);
        let transparent = material.have(MaterialFlags::TRANSPARENT) & active & !passes;
        if transparent.any_true() {
            let point = ShadingPoint::new(geometry, materials, &ray, &hit, material, transparent);
            let (crosses, weight) = self.choose(&point, purpose, payload);
            payload.light = Color::select(transparent, payload.light * weight, payload.light);
            passes |= crosses & transparent;
            front_face = point.surface.front_face & transparent;
        }
        payload.medium =
            MediumIds::select(passes, materials.medium_after(material, !front_face, payload.medium), payload.medium);
        Outcome { passes, is_dimmed: transparent }
    }

    /// Which rays pass a transparent surface, and the weight of what each does.
    #[inline(always)]
    fn choose(&self, point: &ShadingPoint<S>, purpose: RayPurpose, payload: &RayPayload<S>) -> (Mask<S>, Color<S>) {
        let surface = point.transparency(self.crossings);
        match purpose {
            RayPurpose::Shadow => ((payload.light * surface.transmittance).is_lit(), surface.transmittance),
            RayPurpose::FirstSurface => (surface.opacity.simd_lt(0.5), Color::white(point.simd())),
            RayPurpose::Path => {
                let [u] = payload.sampler.draw(Decision::Crossing, self.step);
                let passes = u.simd_lt(surface.pass_probability);
                let passing = surface.transmittance / surface.pass_probability;
                let stopping = Color::grey(surface.opacity / (1.0 - surface.pass_probability));
                (passes, Color::select(passes, passing, stopping))
            }
        }
    }
}
