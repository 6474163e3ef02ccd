//! Traces a wave of rays to where they end, through media and clear surfaces.
//!
//! A ray that passes a surface is traced again, for the hits after it. Its origin stays the same, so the crossing is no
//! bounce, and the weights of multiple importance sampling still hold.

use super::path::RayPayload;
use super::{Setup, crossing, media};
use crate::bvh::{HitBuffer, OrderedHit, RayQuery, Tracer};
use crate::compiled::CompiledScene;
use crate::material::{MaterialFlags, RareFlags};
use crate::medium::{MediumId, MediumIds};
use crate::ray::{Hit, Ray};
use crate::sampling::{Sampler, hash};
use crate::scene::Shade;
use crate::simd::*;

/// A ray that has passed this many surfaces is likely to pass as many again, so it finds them all at once.
const MANY_CROSSINGS: u32 = 16;
/// The most that it finds at once, which bounds the memory.
const MOST_AT_ONCE: u32 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum RayPurpose {
    /// It stops at a clear surface or in a medium by chance.
    Path,
    /// It passes both, and is dimmed by them.
    Shadow,
    /// It finds a pixel's depth and id: it passes media, and stops at a surface that is at least half opaque.
    FirstSurface,
}

lanes! {
    /// A ray that may not have ended yet.
    struct PendingRay<S> {
        query: RayQuery<S>,
        payload: RayPayload<S>,
        slot: Uint<S>,
    }
}

/// What only scenes with clear surfaces, culling or media need.
struct Continuation<S: Simd> {
    pending: Queue<S, PendingRay<S>>,
    /// The tracer's own hits wait here while it traces the pending rays again.
    spare_hits: Box<HitBuffer>,
    /// For each slot whose ray has made [`MANY_CROSSINGS`], the hits that are known to come next.
    hits_ahead: Vec<Vec<OrderedHit>>,
    /// For each slot, the light and the medium with which its ray has ended.
    light: [Column; 3],
    medium: Column,
    has_media: bool,
    /// If so, only the camera's rays can pass a surface.
    only_culls: bool,
}

/// Each ray has a slot, and slots come in blocks of sixteen.
pub struct WaveTracer<'a, S: Simd> {
    simd: S,
    scene: &'a CompiledScene,
    purpose: RayPurpose,
    tracer: Tracer<'a, S>,
    continuation: Option<Box<Continuation<S>>>,
}

impl<'a, S: Simd> WaveTracer<'a, S> {
    pub fn new(simd: S, Setup { scene, shot, .. }: Setup<'a>, purpose: RayPurpose) -> Self {
        let has_media = !scene.media.is_empty() && shot.settings.shade == Shade::Path;
        let has_transparency = scene.materials.any_has(MaterialFlags::TRANSPARENT);
        let culls = purpose == RayPurpose::Path && scene.materials.any_has_rare(RareFlags::CULLS_BACK);
        let continuation = (has_media || has_transparency || culls).then(|| {
            Box::new(Continuation {
                pending: Queue::new(simd),
                spare_hits: HitBuffer::new(),
                hits_ahead: Vec::new(),
                light: [Column::ZERO; 3],
                medium: Column::ZERO,
                has_media,
                only_culls: !has_media && !has_transparency,
            })
        });
        let any_hit = purpose == RayPurpose::Shadow && !has_transparency;
        Self { simd, scene, purpose, tracer: Tracer::new(simd, &scene.bvh, &scene.geometry, any_hit), continuation }
    }

    /// Asks for the hits of the slots from `start`. They are there after [`finish`](Self::finish).
    #[inline(always)]
    pub fn submit(&mut self, start: usize, ray: Ray<S>, t_max: Float<S>, payload: RayPayload<S>, active: Mask<S>) {
        let query = RayQuery::new(ray, t_max);
        let at_first_bounce = payload.depth.simd_eq(0);
        self.tracer.submit(start, query, active, at_first_bounce);
        let Some(continuation) = &mut self.continuation else { return };
        let may_pass = if continuation.only_culls { active & at_first_bounce } else { active };
        if may_pass.any_true() {
            continuation
                .pending
                .push(PendingRay { query, payload, slot: lane_numbers(self.simd) + start as u32 }, may_pass);
        }
        for (column, channel) in continuation.light.iter_mut().zip(payload.light.to_columns()) {
            column.store(start, channel.to_bits());
        }
        continuation.medium.store(start, payload.medium.rows);
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        self.tracer.finish();
        let mut crossings = 0;
        while self.continuation.as_ref().is_some_and(|continuation| !continuation.pending.is_empty()) {
            outlined!(self.simd, self.advance(crossings));
            crossings += 1;
            if crossings < MANY_CROSSINGS {
                outlined!(self.simd, self.find_next_hits());
            } else {
                outlined!(self.simd, self.take_hits_ahead(crossings));
            }
        }
    }

    /// The surfaces that one block of the camera's rays shows. The tracer must have no rays of its own meanwhile.
    #[inline(always)]
    pub fn first_surfaces(&mut self, ray: Ray<S>, t_max: Float<S>) -> Hit<S> {
        let own_purpose = std::mem::replace(&mut self.purpose, RayPurpose::FirstSurface);
        let zero = uint(self.simd, 0);
        let medium = MediumIds::splat(self.simd, MediumId::CLEAR);
        let payload =
            RayPayload { light: Color::white(self.simd), sampler: Sampler::new(zero, zero), depth: zero, medium };
        self.submit(0, ray, t_max, payload, all_lanes(self.simd));
        self.finish();
        self.purpose = own_purpose;
        self.hits(0)
    }

    #[inline(always)]
    pub fn hits(&self, start: usize) -> Hit<S> {
        self.tracer.hits.block(self.simd, start)
    }

    /// What is left of the light that was `sent` with the rays of the slots from `start`.
    #[inline(always)]
    pub fn light_at_end(&self, start: usize, sent: Color<S>) -> Color<S> {
        let Some(continuation) = &self.continuation else { return sent };
        let [r, g, b] = &continuation.light;
        let simd = self.simd;
        Color::new(r.load(simd, start).bitcast(), g.load(simd, start).bitcast(), b.load(simd, start).bitcast())
    }

    /// The media in which those rays have ended.
    #[inline(always)]
    pub fn medium_at_end(&self, start: usize, at_origin: MediumIds<S>) -> MediumIds<S> {
        match &self.continuation {
            Some(continuation) if continuation.has_media => {
                MediumIds { rows: continuation.medium.load(self.simd, start) }
            }
            _ => at_origin,
        }
    }

    /// Takes each pending ray up to its hit, and keeps those that pass it. All have made as many `crossings`.
    #[inline(always)]
    fn advance(&mut self, crossings: u32) {
        let Self { simd, scene, purpose, .. } = *self;
        let Some(continuation) = &mut self.continuation else { return };
        let count = continuation.pending.rewind();
        for start in (0..count).step_by(LANES) {
            let PendingRay { query, mut payload, slot } = continuation.pending.load(start);
            let active = lane_numbers(simd).simd_lt((count - start) as u32);
            let hit = self.tracer.hits.gather(slot);
            // This tells one segment from all others on the path.
            let step = hash(payload.depth) + crossings;
            let mut at_surface = active & hit.is_on_surface();
            let mut changed = no_lanes(simd);

            let immersed = active & !payload.medium.are(MediumId::CLEAR);
            if continuation.has_media && purpose != RayPurpose::FirstSurface && immersed.any_true() {
                let length = hit.distance - query.after_distance;
                let segment = media::cross_segment(scene, purpose, &payload, length, step);
                let scatters = segment.scatters & immersed;
                let distance = query.after_distance + segment.distance;
                for lane in set_bits(scatters.to_bitmask()) {
                    self.tracer.hits.set(slot[lane] as usize, distance[lane], Hit::<S>::IN_MEDIUM, 0);
                }
                payload.light = Color::select(immersed, payload.light * segment.weight, payload.light);
                at_surface &= !scatters;
                changed = immersed;
            }

            let surface = crossing::Encounter { ray: query.ray, hit, step, crossings, active: at_surface };
            let crossing::Outcome { passes, is_dimmed } = surface.cross(scene, purpose, &mut payload);
            for lane in set_bits((changed | passes | is_dimmed).to_bitmask()) {
                for (column, value) in continuation.light.iter_mut().zip(payload.light.lane(lane)) {
                    column.0[slot[lane] as usize] = value.to_bits();
                }
                continuation.medium.0[slot[lane] as usize] = payload.medium.rows[lane];
            }
            if passes.any_true() {
                continuation.pending.push(PendingRay { query: query.after(hit), payload, slot }, passes);
            }
        }
    }

    #[inline(always)]
    fn find_next_hits(&mut self) {
        let Some(continuation) = &mut self.continuation else { return };
        let Continuation { pending, spare_hits, .. } = &mut **continuation;
        std::mem::swap(&mut self.tracer.hits, spare_hits);
        for start in pending.starts() {
            let (ray, active) = pending.block(start);
            self.tracer.submit(start, ray.query, active, no_lanes(self.simd));
        }
        self.tracer.finish();
        std::mem::swap(&mut self.tracer.hits, spare_hits);
        for start in pending.starts() {
            let (PendingRay { slot, .. }, active) = pending.block(start);
            let Hit { distance, primitive, instance } = spare_hits.block(self.simd, start);
            for lane in set_bits(active.to_bitmask()) {
                self.tracer.hits.set(slot[lane] as usize, distance[lane], primitive[lane], instance[lane]);
            }
        }
    }

    /// Takes each pending ray's next hit from those that it has found ahead, and finds more when they run out.
    #[inline(always)]
    fn take_hits_ahead(&mut self, crossings: u32) {
        let CompiledScene { bvh, geometry, .. } = self.scene;
        let Some(continuation) = &mut self.continuation else { return };
        continuation.hits_ahead.resize(WAVE + LANES, Vec::new());
        for start in continuation.pending.starts() {
            let (PendingRay { query, slot, .. }, active) = continuation.pending.block(start);
            for lane in set_bits(active.to_bitmask()) {
                let ahead = &mut continuation.hits_ahead[slot[lane] as usize];
                if ahead.is_empty() || crossings == MANY_CROSSINGS {
                    let count = (2 * crossings).min(MOST_AT_ONCE) as usize;
                    *ahead = bvh.nearest_hits(&geometry.to_object, &query, lane, count);
                }
                let hit = ahead.pop().expect("the hits end with a miss");
                self.tracer.hits.set(
                    slot[lane] as usize,
                    f32::from_bits(hit.distance_bits),
                    hit.primitive,
                    hit.instance,
                );
            }
        }
    }
}
