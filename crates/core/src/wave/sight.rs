//! Traces rays through media, and through *veils*: surfaces that light may cross unbent, by opacity or as a thin, smooth
//! wall. To the camera, a back side that is culled is a veil too.
//!
//! A ray that passes one is traced again, for the hits after it. Its origin stays the same, so the crossing is no
//! bounce, and the weights of multiple importance sampling still hold.

use crate::World;
use crate::bvh::{Hit, Hits, OrderedHit, Query, Tracer};
use crate::geometry::IN_MEDIUM;
use crate::material::{CULLS_BACK, SKY, Site, VEILED, Volume, has, unmixed};
use crate::sampling::{Decision, Sampler, hash};
use crate::scene::Shade;
use crate::shape::Ray;
use crate::simd::*;

/// A ray that has passed this many surfaces is likely to pass as many again, so it finds them all at once.
const MANY_CROSSINGS: u32 = 16;
/// The most that it finds at once, which bounds the memory.
const MOST_AT_ONCE: u32 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Stops at a veil or in a medium by chance.
    Path,
    /// Passes both, and is dimmed by them.
    Shadow,
    /// Passes media, and stops at a veil that is at least half opaque.
    Survey,
}

lanes! {
    /// What goes along with a ray.
    pub struct Cargo<S> {
        /// A path's throughput, or what a shadow ray would add.
        pub light: Vec3<S>,
        pub sampler: Sampler<S>,
        pub depth: Uint<S>,
        pub medium: Uint<S>,
    }
}

lanes! {
    struct Probe<S> {
        query: Query<S>,
        cargo: Cargo<S>,
        slot: Uint<S>,
    }
}

/// What only scenes with veils or media need.
struct Passage<S: Simd> {
    probes: Queue<S, Probe<S>>,
    /// The tracer's own hits wait here while it traces the probes again.
    spare_hits: Box<Hits>,
    /// For each slot whose ray has made [`MANY_CROSSINGS`], the hits that are known to come next.
    ahead: Vec<Vec<OrderedHit>>,
    /// For each slot, the light and the medium with which its ray has ended.
    light: [Column; 3],
    medium: Column,
    has_media: bool,
    /// Without these, only the camera's rays are probes, for their culling.
    has_obstacles: bool,
}

pub struct Sight<'a, S: Simd> {
    simd: S,
    world: &'a World,
    purpose: Purpose,
    tracer: Tracer<'a, S>,
    passage: Option<Box<Passage<S>>>,
}

impl<'a, S: Simd> Sight<'a, S> {
    pub fn new(simd: S, world: &'a World, purpose: Purpose) -> Self {
        let (materials, has_media) =
            (&world.materials, world.materials.has_media() && world.settings.shade == Shade::Path);
        let has_obstacles = has_media || materials.flags & VEILED != 0;
        let passage = (has_obstacles || purpose == Purpose::Path && materials.any_has(CULLS_BACK)).then(|| {
            let (light, medium) = ([Column::ZERO; 3], Column::ZERO);
            Box::new(Passage {
                probes: Queue::new(simd),
                spare_hits: Hits::new(),
                ahead: Vec::new(),
                light,
                medium,
                has_media,
                has_obstacles,
            })
        });
        let any_hit = purpose == Purpose::Shadow && materials.flags & VEILED == 0;
        Self { simd, world, purpose, tracer: Tracer::new(simd, &world.bvh, &world.geometry, any_hit), passage }
    }

    /// Asks for the hits of the slots from `start`.
    #[inline(always)]
    pub fn submit(&mut self, start: usize, ray: Ray<S>, reach: Float<S>, cargo: Cargo<S>, active: Mask<S>) {
        let query = Query::new(ray, reach);
        self.tracer.submit(start, query, active, cargo.depth.simd_eq(0));
        if let Some(passage) = &mut self.passage {
            let probing = if passage.has_obstacles { active } else { active & cargo.depth.simd_eq(0) };
            if probing.any_true() {
                passage.probes.push(Probe { query, cargo, slot: lane_numbers(self.simd) + start as u32 }, probing);
            }
            for (column, channel) in passage.light.iter_mut().zip([cargo.light.x, cargo.light.y, cargo.light.z]) {
                column.store(start, channel.to_bits());
            }
            passage.medium.store(start, cargo.medium);
        }
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        self.tracer.finish();
        let mut crossings = 0;
        while self.passage.as_ref().is_some_and(|passage| !passage.probes.is_empty()) {
            outlined!(self.simd, self.advance(crossings));
            crossings += 1;
            if crossings < MANY_CROSSINGS {
                outlined!(self.simd, self.trace_on());
            } else {
                outlined!(self.simd, self.trace_ahead(crossings));
            }
        }
    }

    /// The surfaces that the camera's rays show. A path's sight can do this while it has no rays of its own.
    #[inline(always)]
    pub fn survey(&mut self, ray: Ray<S>) -> Hit<S> {
        let (simd, zero, purpose) =
            (self.simd, uint(self.simd, 0), std::mem::replace(&mut self.purpose, Purpose::Survey));
        let cargo = Cargo { light: Vec3::one(simd), sampler: Sampler::new(zero, zero), depth: zero, medium: zero };
        let all = Mask::splat(simd, true);
        self.submit(0, ray, self.world.lens.reach(ray.direction, all), cargo, all);
        self.finish();
        self.purpose = purpose;
        self.hits(0)
    }

    #[inline(always)]
    pub fn hits(&self, start: usize) -> Hit<S> {
        self.tracer.hits.block(self.simd, start)
    }

    /// What is left of the light that was `sent` with the rays of the slots from `start`.
    #[inline(always)]
    pub fn arriving(&self, start: usize, sent: Vec3<S>) -> Vec3<S> {
        let Some(passage) = &self.passage else { return sent };
        let ([r, g, b], simd) = (&passage.light, self.simd);
        Vec3::new(r.load(simd, start).bitcast(), g.load(simd, start).bitcast(), b.load(simd, start).bitcast())
    }

    /// The media in which those rays have ended, if the scene has any.
    #[inline(always)]
    pub fn media(&self, start: usize) -> Option<Uint<S>> {
        let passage = self.passage.as_ref()?;
        if passage.has_media { Some(passage.medium.load(self.simd, start)) } else { None }
    }

    /// Takes each probe up to its hit, and keeps those that pass it. All have made as many `crossings`.
    #[inline(always)]
    fn advance(&mut self, crossings: u32) {
        let (World { geometry, materials, .. }, simd) = (self.world, self.simd);
        let Some(passage) = &mut self.passage else { return };
        let count = passage.probes.rewind();
        for start in (0..count).step_by(LANES) {
            let (Probe { query, mut cargo, slot }, active) =
                (passage.probes.load(start), lane_numbers(simd).simd_lt((count - start) as u32));
            // This tells one crossing from all others on the path.
            let (hit, step) = (self.tracer.hits.gather(slot), hash(cargo.depth) + crossings);
            let (mut at_surface, mut changed) = (active & hit.is_on_surface(), Mask::splat(simd, false));
            let immersed = active & cargo.medium.simd_ne(SKY);
            if passage.has_media && self.purpose != Purpose::Survey && immersed.any_true() {
                let (volume, length) = (Volume::load(materials, cargo.medium), hit.distance - query.after_distance);
                let weight = if self.purpose == Purpose::Shadow {
                    volume.transmittance(length)
                } else {
                    let flight = volume.fly(length, cargo.light, cargo.sampler.draw(Decision::Flight, step));
                    let distance = query.after_distance + flight.distance;
                    for lane in set_bits((flight.scatters & immersed).to_bitmask()) {
                        self.tracer.hits.set(slot[lane] as usize, distance[lane], IN_MEDIUM, 0);
                    }
                    at_surface &= !(flight.scatters & immersed);
                    flight.weight
                };
                (cargo.light, changed) = (Vec3::select(immersed, cargo.light * weight, cargo.light), immersed);
            }

            let material = unmixed(geometry, materials, query.ray, hit, at_surface);
            let (mut passes, mut front) = (Mask::splat(simd, false), Mask::splat(simd, false));
            if self.purpose != Purpose::Shadow {
                let culling = at_surface & cargo.depth.simd_eq(0) & materials.have(material, CULLS_BACK);
                passes = geometry.hits_back(query.ray.direction, hit, culling);
            }
            let veiled = has(material, VEILED) & at_surface & !passes;
            if veiled.any_true() {
                let mut site = Site::new(geometry, materials, query.ray, hit, material, veiled);
                let veil = site.veil(crossings);
                let (crosses, factor) = if self.purpose == Purpose::Shadow {
                    ((cargo.light * veil.transmittance).largest().simd_gt(0.0), veil.transmittance)
                } else if self.purpose == Purpose::Survey {
                    (veil.opacity.simd_lt(0.5), Vec3::one(simd))
                } else {
                    let [u] = cargo.sampler.draw(Decision::Veil, step);
                    let (crosses, stopping) = (u.simd_lt(veil.chance), veil.opacity / (1.0 - veil.chance));
                    (crosses, Vec3::select(crosses, veil.transmittance / veil.chance, Vec3::grey(stopping)))
                };
                cargo.light = Vec3::select(veiled, cargo.light * factor, cargo.light);
                (passes, changed, front) = (passes | (crosses & veiled), changed | veiled, site.surface.front & veiled);
            }
            if passage.has_media {
                cargo.medium = passes.select(materials.medium_after(material, !front, cargo.medium), cargo.medium);
            }

            for lane in set_bits((changed | passes).to_bitmask()) {
                for (column, value) in passage.light.iter_mut().zip(cargo.light.lane(lane)) {
                    column.0[slot[lane] as usize] = value.to_bits();
                }
                passage.medium.0[slot[lane] as usize] = cargo.medium[lane];
            }
            if passes.any_true() {
                passage.probes.push(Probe { query: query.after(hit), cargo, slot }, passes);
            }
        }
    }

    /// Takes each probe's next hit from those that it has found ahead, and finds more when they run out.
    #[inline(always)]
    fn trace_ahead(&mut self, crossings: u32) {
        let World { bvh, geometry, .. } = self.world;
        let Some(passage) = &mut self.passage else { return };
        passage.ahead.resize(WAVE + LANES, Vec::new());
        for start in passage.probes.starts() {
            let (probe, active) = passage.probes.block(start);
            for lane in set_bits(active.to_bitmask()) {
                let slot = probe.slot[lane] as usize;
                let ahead = &mut passage.ahead[slot];
                if ahead.is_empty() || crossings == MANY_CROSSINGS {
                    let count = (2 * crossings).min(MOST_AT_ONCE) as usize;
                    *ahead = bvh.nearest_hits(&geometry.to_object, &probe.query, lane, count);
                }
                let hit = ahead.pop().expect("the hits end with a miss");
                self.tracer.hits.set(slot, f32::from_bits(hit.distance_bits), hit.primitive, hit.instance);
            }
        }
    }

    /// Finds each probe's next hit.
    #[inline(always)]
    fn trace_on(&mut self) {
        let Some(passage) = &mut self.passage else { return };
        std::mem::swap(&mut self.tracer.hits, &mut passage.spare_hits);
        for start in passage.probes.starts() {
            let (probe, active) = passage.probes.block(start);
            self.tracer.submit(start, probe.query, active, Mask::splat(self.simd, false));
        }
        self.tracer.finish();
        std::mem::swap(&mut self.tracer.hits, &mut passage.spare_hits);
        for start in passage.probes.starts() {
            let ((probe, active), hit) = (passage.probes.block(start), passage.spare_hits.block(self.simd, start));
            for lane in set_bits(active.to_bitmask()) {
                self.tracer.hits.set(
                    probe.slot[lane] as usize,
                    hit.distance[lane],
                    hit.primitive[lane],
                    hit.instance[lane],
                );
            }
        }
    }
}
