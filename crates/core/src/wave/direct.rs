//! The shadow rays of next-event estimation.

use super::Setup;
use super::path::{Path, RayPayload};
use super::trace::{RayPurpose, WaveTracer};
use crate::ray::Ray;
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

/// The slots of one block's shadow rays.
pub struct ShadowSlots<'r, 'a, S: Simd> {
    rays: &'r mut ShadowRays<'a, S>,
    first: usize,
}

impl<'a, S: Simd> ShadowRays<'a, S> {
    pub fn new(simd: S, setup: Setup<'a>) -> Self {
        let mut is_sampled = [false; 2];
        is_sampled[LOCAL] = setup.scene.light_hierarchy.is_sampled();
        is_sampled[DISTANT] = setup.scene.distant_lights.is_sampled();
        Self(is_sampled.map(|is_sampled| is_sampled.then(|| WaveTracer::new(simd, setup, RayPurpose::Shadow))))
    }

    #[inline(always)]
    pub fn slots_from(&mut self, first: usize) -> ShadowSlots<'_, 'a, S> {
        ShadowSlots { rays: self, first }
    }

    /// Traces all that have been submitted.
    #[inline(always)]
    pub fn finish(&mut self) {
        for tracer in self.0.iter_mut().flatten() {
            tracer.finish();
        }
    }

    /// Gives a block of paths the light that its shadow rays have found. Returns how many rays it had.
    #[inline(always)]
    pub fn add_unoccluded(&self, first_slot: usize, direct: &[DirectLight<S>; 2], path: &mut Path<S>) -> u32 {
        let mut rays = 0;
        for class in [LOCAL, DISTANT] {
            if let Some(tracer) = &self.0[class] {
                let DirectLight { light, has_ray } = direct[class];
                path.add_light(tracer.light_at_end(first_slot, light), has_ray & !tracer.hits(first_slot).found());
                rays += count_lanes(has_ray);
            }
        }
        rays
    }
}

impl<S: Simd> ShadowSlots<'_, '_, S> {
    #[inline(always)]
    pub fn submit(
        &mut self,
        class: usize,
        ray: Ray<S>,
        t_max: Float<S>,
        payload: RayPayload<S>,
        has_ray: Mask<S>,
    ) -> DirectLight<S> {
        let tracer = self.rays.0[class].as_mut().expect("a class that is sampled has a tracer");
        tracer.submit(self.first, ray, t_max, payload, has_ray);
        DirectLight { light: payload.light, has_ray }
    }
}
