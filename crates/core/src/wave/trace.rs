//! Traces a wave of rays to where they end, through media and clear surfaces.
//!
//! Most rays end at their first hit. The others are followed: a ray that passes a surface is traced again, for the hits after
//! it. Its origin stays the same, so the crossing is no bounce, and the weights of multiple importance sampling still hold.

use super::crossing::{Crosser, Encounter, Outcome};
use super::endings::{Ending, Endings};
use super::path::RayPayload;
use super::{Setup, media};
use crate::bvh::{HitBuffer, HitList, OrderedHit, RayQuery, Tracer};
use crate::compiled::CompiledScene;
use crate::interior::{InteriorId, InteriorIds, Interiors};
use crate::material::{MaterialFlags, RareFlags};
use crate::medium::MediumId;
use crate::ray::{Hit, Ray, UNLIMITED};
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
    /// The same, for a light path, whose first ray sees all that its others do.
    LightPath,
    /// It passes both, and is dimmed by them.
    Shadow,
    /// A shadow ray to the camera. It passes the backs that the camera does not see, too.
    Connection,
    /// It finds a pixel's depth and id: it passes media, and stops at a surface that is at least half opaque.
    FirstSurface,
}

impl RayPurpose {
    #[inline(always)]
    pub fn is_shadow(self) -> bool {
        matches!(self, Self::Shadow | Self::Connection)
    }

    /// The lanes whose rays have the camera at one end.
    #[inline(always)]
    pub fn touch_camera<S: Simd>(self, depth: Uint<S>) -> Mask<S> {
        match self {
            Self::Path | Self::FirstSurface => depth.simd_eq(0),
            Self::Connection => all_lanes(depth.simd),
            Self::LightPath | Self::Shadow => no_lanes(depth.simd),
        }
    }
}

lanes! {
    /// A ray that may not have ended yet.
    struct PendingRay<S> {
        query: RayQuery<S>,
        payload: RayPayload<S>,
        slot: Uint<S>,
    }
}

/// Each ray has a slot, and slots come in blocks of sixteen.
pub struct WaveTracer<'a, S: Simd> {
    simd: S,
    scene: &'a CompiledScene,
    tracer: Tracer<'a, S>,
    pub crosser: Crosser<'a>,
    has_media: bool,
    /// Whether any ray may have to be followed.
    follows: bool,
    pending: Queue<S, PendingRay<S>>,
    /// The tracer's own hits wait here while it traces the pending rays again.
    spare_hits: Box<HitBuffer>,
    /// For each slot whose ray has made [`MANY_CROSSINGS`], the hits that are known to come next, the nearest last.
    hits_ahead: Vec<Vec<OrderedHit>>,
    pub endings: Endings,
}

impl<'a, S: Simd> WaveTracer<'a, S> {
    pub fn new(simd: S, Setup { scene, shot, .. }: Setup<'a>, purpose: RayPurpose) -> Self {
        let CompiledScene { geometry, materials, bvh, .. } = scene;
        let has_media = !scene.media.is_empty() && shot.settings.shade == Shade::Path;
        let has_clear_surfaces = materials.any_has(MaterialFlags::TRANSPARENT)
            || materials.has_index_of_air
            || purpose == RayPurpose::Connection && materials.any_has_rare(RareFlags::CULLS_BACK);
        let has_doubtful_hits = materials.any_has_rare(RareFlags::CULLS_BACK) || geometry.contacts.exist();
        let is_shadow = purpose.is_shadow();
        Self {
            simd,
            scene,
            tracer: Tracer::new(simd, bvh, geometry, is_shadow && !has_clear_surfaces),
            crosser: Crosser::new(scene, purpose),
            has_media,
            follows: has_media || has_clear_surfaces || scene.has_interiors() || has_doubtful_hits && !is_shadow,
            pending: Queue::new(simd),
            spare_hits: HitBuffer::new(),
            hits_ahead: Vec::new(),
            endings: Endings::new(),
        }
    }

    /// Asks for the first hits of the slots from `start`.
    #[inline(always)]
    pub fn submit(&mut self, start: usize, query: RayQuery<S>, at_first_bounce: Mask<S>, active: Mask<S>) {
        self.tracer.submit(start, query, active, at_first_bounce);
    }

    /// Finds all first hits. Returns whether any ray may go on beyond its own.
    #[inline(always)]
    pub fn find_first_hits(&mut self) -> bool {
        self.tracer.finish();
        self.follows
    }

    /// Takes up those rays of a block that do not simply end at their first hit.
    #[inline(always)]
    pub fn review(
        &mut self,
        interiors: &Interiors,
        start: usize,
        query: RayQuery<S>,
        payload: RayPayload<S>,
        active: Mask<S>,
    ) {
        let mut followed = self.crosser.may_matter(interiors, &query.ray, &self.hits(start), &payload);
        if self.has_media {
            followed |= !interiors.media(payload.interior).are(MediumId::CLEAR);
        }
        self.follow(start, query, payload, followed & active);
    }

    /// Submits shadow rays, and takes up at once those that may pass something. Returns the light of the others, as their media
    /// leave it.
    #[inline(always)]
    pub fn submit_shadow(
        &mut self,
        interiors: &Interiors,
        start: usize,
        query: RayQuery<S>,
        payload: RayPayload<S>,
        active: Mask<S>,
    ) -> Color<S> {
        let mut light = payload.light;
        let mut submitted = active;
        let is_direct = payload.depth.simd_eq(0);
        if self.follows && !self.tracer.any_hit {
            self.follow(start, query, payload, active);
        } else if self.follows {
            // Only inside a solid can there be a boundary that does not stop the ray.
            let in_solid = active & interiors.are_in_solids(payload.interior);
            self.follow(start, query, payload, in_solid);
            submitted &= !in_solid;
            if self.has_media {
                let medium = interiors.media(payload.interior);
                light *= outlined!(self.simd, self.scene.media.coefficients(medium).transmittance(query.t_max));
            }
        }
        self.submit(start, query, is_direct, submitted);
        light
    }

    #[inline(always)]
    fn follow(&mut self, start: usize, query: RayQuery<S>, payload: RayPayload<S>, lanes: Mask<S>) {
        self.endings.expect(start, lanes);
        if lanes.any_true() {
            self.pending.push(PendingRay { query, payload, slot: lane_numbers(self.simd) + start as u32 }, lanes);
        }
    }

    /// Follows the rays that were taken up to their ends.
    #[inline(never)]
    pub fn finish(&mut self, interiors: &mut Interiors) {
        // Rays that need their nearest hit were kept from a tracer that takes any.
        let any_hit = std::mem::replace(&mut self.tracer.any_hit, false);
        let mut has_hits = !any_hit;
        let mut crossings = 0;
        while !self.pending.is_empty() {
            if crossings >= MANY_CROSSINGS {
                outlined!(self.simd, self.take_hits_ahead(crossings));
            } else if !has_hits {
                outlined!(self.simd, self.find_next_hits());
            }
            outlined!(self.simd, self.advance(interiors, crossings));
            has_hits = false;
            crossings += 1;
        }
        self.tracer.any_hit = any_hit;
    }

    /// The surfaces that one block of the camera's rays shows. The tracer must have no rays of its own meanwhile.
    #[inline(always)]
    pub fn first_surfaces(&mut self, interiors: &mut Interiors, ray: Ray<S>, t_max: Float<S>) -> Hit<S> {
        let own_purpose = std::mem::replace(&mut self.crosser.purpose, RayPurpose::FirstSurface);
        let query = RayQuery::new(ray, t_max);
        let all = all_lanes(self.simd);
        self.submit(0, query, all, all);
        if self.find_first_hits() {
            let zero = uint(self.simd, 0);
            let interior = InteriorIds::splat(self.simd, InteriorId::START);
            let payload =
                RayPayload { light: Color::white(self.simd), sampler: Sampler::new(zero, zero), depth: zero, interior };
            self.follow(0, query, payload, all);
            self.finish(interiors);
        }
        self.crosser.purpose = own_purpose;
        self.hits(0)
    }

    #[inline(always)]
    pub fn hits(&self, start: usize) -> Hit<S> {
        self.tracer.hits.block(self.simd, start)
    }

    /// Takes each pending ray up to its hit, and keeps those that pass it. All have made as many `crossings`.
    #[inline(always)]
    fn advance(&mut self, interiors: &mut Interiors, crossings: u32) {
        let Self { simd, scene, .. } = *self;
        let purpose = self.crosser.purpose;
        let count = self.pending.rewind();
        for start in (0..count).step_by(LANES) {
            let PendingRay { query, mut payload, slot } = self.pending.load(start);
            let active = lane_numbers(simd).simd_lt((count - start) as u32);
            let mut hit = self.tracer.hits.gather(slot);
            // This tells one segment from all others on the path.
            let step = hash(payload.depth) + crossings;
            let mut scatters = no_lanes(simd);
            if self.has_media && purpose != RayPurpose::FirstSurface {
                // A ray that meets nothing more has got out of its solids through a crack.
                let escapes = !hit.found() & query.t_max.simd_ge(UNLIMITED);
                payload.interior =
                    InteriorIds::select(escapes, interiors.without_solids(payload.interior), payload.interior);
                let medium = interiors.media(payload.interior);
                let immersed = active & !medium.are(MediumId::CLEAR);
                if immersed.any_true() {
                    let length = hit.distance - query.after_distance;
                    let segment =
                        media::cross_segment(scene.media.coefficients(medium), purpose, &payload, length, step);
                    payload.light = Color::select(immersed, payload.light * segment.weight, payload.light);
                    scatters = segment.scatters & immersed;
                    hit = Hit::select(scatters, Hit::in_medium(query.after_distance + segment.distance), hit);
                }
            }

            let looks_closely = crossings < MANY_CROSSINGS;
            let encounter =
                Encounter { query: &query, hit, step, crossings, looks_closely, active: active & hit.is_on_surface() };
            let Outcome { passes, hit: last, surroundings } = self.crosser.cross(interiors, &encounter, &mut payload);
            let ends = active & !passes;
            self.endings.record(slot, &Ending { light: payload.light, interior: payload.interior, surroundings }, ends);
            for lane in set_bits((ends & (scatters | surroundings.gap.simd_gt(0.0))).to_bitmask()) {
                self.tracer.hits.set(slot[lane] as usize, OrderedHit::in_lane(&last, lane));
            }
            if passes.any_true() {
                self.pending.push(PendingRay { query: query.after(last), payload, slot }, passes);
            }
        }
    }

    #[inline(always)]
    fn find_next_hits(&mut self) {
        std::mem::swap(&mut self.tracer.hits, &mut self.spare_hits);
        for start in self.pending.starts() {
            let (ray, active) = self.pending.block(start);
            self.tracer.submit(start, ray.query, active, no_lanes(self.simd));
        }
        self.tracer.finish();
        std::mem::swap(&mut self.tracer.hits, &mut self.spare_hits);
        for start in self.pending.starts() {
            let (PendingRay { slot, .. }, active) = self.pending.block(start);
            let hit = self.spare_hits.block(self.simd, start);
            for lane in set_bits(active.to_bitmask()) {
                self.tracer.hits.set(slot[lane] as usize, OrderedHit::in_lane(&hit, lane));
            }
        }
    }

    /// Takes each pending ray's next hit from those that it has found ahead, and finds more when they run out.
    #[inline(always)]
    fn take_hits_ahead(&mut self, crossings: u32) {
        let CompiledScene { bvh, geometry, .. } = self.scene;
        self.hits_ahead.resize(WAVE + LANES, Vec::new());
        let mut list = HitList::default();
        for start in self.pending.starts() {
            let (PendingRay { query, slot, .. }, active) = self.pending.block(start);
            for lane in set_bits(active.to_bitmask()) {
                let ahead = &mut self.hits_ahead[slot[lane] as usize];
                if ahead.is_empty() || crossings == MANY_CROSSINGS {
                    let count = (2 * crossings).min(MOST_AT_ONCE) as usize;
                    bvh.nearest_hits(&geometry.to_object, (&query, lane), count, false, &mut list);
                    *ahead = list.hits.iter().rev().copied().collect();
                }
                self.tracer.hits.set(slot[lane] as usize, ahead.pop().expect("the hits end with a miss"));
            }
        }
    }
}
