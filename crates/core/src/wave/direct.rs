//! The shadow rays of next-event estimation.

use super::Setup;
use super::journal::{Contribution, Journal};
use super::path::RayPayload;
use super::sort::Block;
use super::trace::{RayPurpose, WaveTracer};
use crate::bvh::RayQuery;
use crate::interior::Interiors;
use crate::simd::*;

/// The two classes of lights. Each vertex samples one light of each.
pub const LOCAL: usize = 0;
pub const DISTANT: usize = 1;
/// A third ray goes to a photon, or from a light path to the camera.
pub const MEETING: usize = 2;

/// What one class of lights adds to a block of paths, if nothing is in the way.
#[derive(Clone, Copy)]
pub struct DirectLight<S: Simd> {
    pub light: Color<S>,
    pub has_ray: Mask<S>,
}

/// A tracer for each class that is in use.
pub struct ShadowRays<'a, S: Simd> {
    of_camera_paths: [Option<WaveTracer<'a, S>>; 3],
    connections: Option<WaveTracer<'a, S>>,
}

impl<'a, S: Simd> ShadowRays<'a, S> {
    pub fn new(simd: S, setup: Setup<'a>) -> Self {
        let mut is_sampled = [setup.plan.light_paths.is_some(); 3];
        is_sampled[LOCAL] = setup.scene.light_hierarchy.is_sampled();
        is_sampled[DISTANT] = setup.scene.distant_lights.is_sampled();
        Self {
            of_camera_paths: is_sampled
                .map(|is_sampled| is_sampled.then(|| WaveTracer::new(simd, setup, RayPurpose::Shadow))),
            connections: is_sampled[MEETING].then(|| WaveTracer::new(simd, setup, RayPurpose::Connection)),
        }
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
        let tracer = self.of_camera_paths[class].as_mut().expect("a class that is sampled has a tracer");
        let dimmed = tracer.submit_shadow(interiors, first_slot, query, payload, has_ray);
        DirectLight { light: if class == MEETING { payload.light } else { dimmed }, has_ray }
    }

    #[inline(always)]
    pub fn submit_connection(
        &mut self,
        interiors: &Interiors,
        first_slot: usize,
        query: RayQuery<S>,
        payload: RayPayload<S>,
        has_ray: Mask<S>,
    ) -> DirectLight<S> {
        let tracer = self.connections.as_mut().expect("a plan with light paths has a tracer for them");
        DirectLight { light: tracer.submit_shadow(interiors, first_slot, query, payload, has_ray), has_ray }
    }

    /// Traces all that have been submitted.
    #[inline(always)]
    pub fn finish(&mut self, interiors: &mut Interiors) {
        for tracer in self.of_camera_paths.iter_mut().chain([&mut self.connections]).flatten() {
            if tracer.find_first_hits() {
                tracer.finish(interiors);
            }
        }
    }

    /// Gives a block of camera paths the light that its shadow rays have found. Returns how many rays it had.
    #[inline(always)]
    pub fn add_unoccluded(&self, block: &mut Block<S>, journal: &mut Option<Journal>) -> u32 {
        let mut rays = 0;
        for class in [LOCAL, DISTANT, MEETING] {
            if let Some(tracer) = &self.of_camera_paths[class]
                && block.direct_light[class].has_ray.any_true()
            {
                let (mut light, arrives) = arriving(tracer, block, class);
                if class == MEETING {
                    // The ray to a photon only looks for walls. The light does not really travel along it.
                    light = block.direct_light[class].light;
                }
                block.path.add_light(light, arrives);
                rays += count_lanes(block.direct_light[class].has_ray);
                if let (Some(journal), MEETING) = (&mut *journal, class) {
                    record_merges(journal, block, light, arrives);
                }
            }
        }
        rays
    }

    /// The light of a block of light paths that gets to the camera, and the lanes in which any does.
    #[inline(always)]
    pub fn connected(&self, block: &Block<S>) -> (Color<S>, Mask<S>) {
        arriving(self.connections.as_ref().expect("a plan with light paths has a tracer for them"), block, MEETING)
    }
}

#[inline(always)]
fn arriving<S: Simd>(tracer: &WaveTracer<S>, block: &Block<S>, class: usize) -> (Color<S>, Mask<S>) {
    let DirectLight { mut light, has_ray } = block.direct_light[class];
    if let Some(slots) = tracer.endings.slots_from(light.simd, block.first_slot) {
        tracer.endings.update(slots, &mut light, &mut { block.path.interior });
    }
    (light, has_ray & !tracer.hits(block.first_slot).found())
}

#[inline(always)]
fn record_merges<S: Simd>(journal: &mut Journal, block: &Block<S>, light: Color<S>, lanes: Mask<S>) {
    let [path, multiplicity, advantage] = &block.notes;
    let value = light.mean();
    for lane in set_bits(lanes.to_bitmask()) {
        journal.contributions.push(Contribution {
            path: path[lane].to_bits(),
            pixel: block.path.owner[lane],
            value: value[lane],
            advantage: advantage[lane],
            multiplicity: multiplicity[lane],
        });
    }
}
