//! The shadow rays of next-event estimation.

use super::Setup;
use super::path::{Path, RayPayload};
use super::trace::{RayPurpose, WaveTracer};
use crate::bvh::RayQuery;
use crate::interior::Interiors;
use crate::simd::*;

/// The two classes of lights. Each vertex samples one light of each.
pub const LOCAL: usize = 0;
pub const DISTANT: usize = 1;

/// What one class of lights adds to a block of paths, if nothing is in the way.
#[derive(Clone, Copy)]
pub struct DirectLight<S: Simd> {
    pub light: Color<S>,
    pub has_ray: Mask<S>,
}

/// A tracer for each class of lights that the scene has.
pub struct ShadowRays<'a, S: Simd>([Option<WaveTracer<'a, S>>; 2]);

impl<'a, S: Simd> ShadowRays<'a, S> {
    pub fn new(simd: S, setup: Setup<'a>) -> Self {
        let mut is_sampled = [false; 2];
        is_sampled[LOCAL] = setup.scene.light_hierarchy.is_sampled();
        is_sampled[DISTANT] = setup.scene.distant_lights.is_sampled();
        Self(is_sampled.map(|is_sampled| is_sampled.then(|| WaveTracer::new(simd, setup, RayPurpose::Shadow))))
    }

    /// The rays get the slots from `first_slot`.
    #[inline(always)]
    pub fn submit(
        &mut self,
        interiors: &Interiors,
        (class, first_slot): (usize, usize),
        query: RayQuery<S>,
        payload: RayPayload<S>,
        has_ray: Mask<S>,
    ) -> DirectLight<S> {
        let tracer = self.0[class].as_mut().expect("a class that is sampled has a tracer");
        DirectLight { light: tracer.submit_shadow(interiors, first_slot, query, payload, has_ray), has_ray }
    }

    /// Traces all that have been submitted.
    #[inline(always)]
    pub fn finish(&mut self, interiors: &mut Interiors) {
        for tracer in self.0.iter_mut().flatten() {
            if tracer.find_first_hits() {
                tracer.finish(interiors);
            }
        }
    }

    /// Gives a block of paths the light that its shadow rays have found. Returns how many rays it had.
    #[inline(always)]
    pub fn add_unoccluded(&self, first_slot: usize, direct: &[DirectLight<S>; 2], path: &mut Path<S>) -> u32 {
        let mut rays = 0;
        for class in [LOCAL, DISTANT] {
            if let Some(tracer) = &self.0[class] {
                let DirectLight { mut light, has_ray } = direct[class];
                if let Some(slots) = tracer.endings.slots_from(light.simd, first_slot) {
                    tracer.endings.update(slots, &mut light, &mut { path.interior });
                }
                path.add_light(light, has_ray & !tracer.hits(first_slot).found());
                rays += count_lanes(has_ray);
            }
        }
        rays
    }
}
