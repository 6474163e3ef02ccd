//! Traces a wave of rays: each block meets the loose primitives at once, and the rays that reach the tree follow.

use std::hint::select_unpredictable;

use super::packet::{Packets, TraversalInput};
use super::prepared_ray::{STRETCH, meet_boxes, prepare};
use super::stream::RayStream;
use super::{Bvh, OrderedHit};
use crate::geometry::{Geometry, TransformRow};
use crate::ray::{Hit, NO_PRIMITIVE, Ray};
use crate::shape::quad::Slabs;
use crate::shape::sphere::Sphere;
use crate::simd::*;

lanes! {
    /// A ray, and the part of it to search: the hits that come after a given one, by distance and then by ids.
    pub struct RayQuery<S> {
        pub ray: Ray<S>,
        pub after_distance: Float<S>,
        pub after_primitive: Uint<S>,
        pub after_instance: Uint<S>,
        pub t_max: Float<S>,
    }
}

impl<S: Simd> RayQuery<S> {
    #[inline(always)]
    pub fn new(ray: Ray<S>, t_max: Float<S>) -> Self {
        Self {
            ray,
            after_distance: float(t_max.simd, 0.0),
            after_primitive: uint(t_max.simd, NO_PRIMITIVE),
            after_instance: uint(t_max.simd, 0),
            t_max,
        }
    }

    /// The same ray, searched on from a hit.
    #[inline(always)]
    pub fn after(self, hit: Hit<S>) -> Self {
        Self { after_distance: hit.distance, after_primitive: hit.primitive, after_instance: hit.instance, ..self }
    }

    #[inline(always)]
    fn ahead(self, primitive: u32, distance: Float<S>) -> Mask<S> {
        distance.simd_gt(self.after_distance)
            | (distance.simd_eq(self.after_distance) & self.after_primitive.simd_lt(primitive))
    }
}

/// A hit for each slot of a wave.
pub struct HitBuffer([Column; 3]);

impl HitBuffer {
    pub fn new() -> Box<Self> {
        Box::new(Self([Column::ZERO; 3]))
    }

    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, start: usize) -> Hit<S> {
        let [distance, primitive, instance] = &self.0;
        Hit {
            distance: distance.load(simd, start).bitcast(),
            primitive: primitive.load(simd, start),
            instance: instance.load(simd, start),
        }
    }

    #[inline(always)]
    pub fn gather<S: Simd>(&self, slot: Uint<S>) -> Hit<S> {
        let [distance, primitive, instance] = &self.0;
        Hit {
            distance: gather(&distance.0, slot).bitcast(),
            primitive: gather(&primitive.0, slot),
            instance: gather(&instance.0, slot),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, OrderedHit { distance_bits, primitive, instance }: OrderedHit) {
        self.0[0].0[slot] = distance_bits;
        self.0[1].0[slot] = primitive;
        self.0[2].0[slot] = instance;
    }

    /// Keeps the nearer of two hits. Equal distances go to the lower primitive and instance, in any order of visits.
    #[inline(always)]
    pub(super) fn improve(&mut self, slot: usize, distance_bits: u32, primitive: u32, instance: u32) {
        let [distances, primitives, instances] = &mut self.0;
        let rank = |distance: u32, primitive: u32| u64::from(distance) << 32 | u64::from(primitive);
        let new = rank(distance_bits, primitive);
        let old = rank(distances.0[slot], primitives.0[slot]);
        let better = new < old + u64::from(instance < instances.0[slot]);
        let best = select_unpredictable(better, new, old);
        distances.0[slot] = (best >> 32) as u32;
        primitives.0[slot] = best as u32;
        instances.0[slot] = select_unpredictable(better, instance, instances.0[slot]);
    }

    /// Records only whether there is a hit.
    #[inline(always)]
    pub(super) fn mark(&mut self, slot: usize, found: bool) {
        self.0[1].0[slot] = select_unpredictable(found, 0, NO_PRIMITIVE);
    }

    #[inline(always)]
    fn set_block<S: Simd>(&mut self, start: usize, Hit { distance, primitive, instance }: Hit<S>) {
        self.0[0].store(start, distance.bitcast::<Uint<S>>());
        self.0[1].store(start, primitive);
        self.0[2].store(start, instance);
    }
}

pub struct Tracer<'a, S: Simd> {
    simd: S,
    bvh: &'a Bvh,
    to_object: &'a [TransformRow],
    /// Whether any hit will do, and only [`Hit::found`] is asked.
    pub any_hit: bool,
    packets: Packets,
    pub(super) stream: Box<RayStream>,
    pub hits: Box<HitBuffer>,
}

impl<'a, S: Simd> Tracer<'a, S> {
    pub fn new(simd: S, bvh: &'a Bvh, geometry: &'a Geometry, any_hit: bool) -> Self {
        let hits = HitBuffer::new();
        Self {
            simd,
            bvh,
            to_object: &geometry.to_object,
            any_hit,
            packets: Packets::default(),
            stream: Box::new(RayStream::new()),
            hits,
        }
    }

    /// Asks for the hits of the slots from `start`. They are in `hits` after [`finish`](Self::finish).
    /// `neighbours` are likely to start close together, and must be searched from their origins.
    #[inline(always)]
    pub fn submit(&mut self, start: usize, query: RayQuery<S>, active: Mask<S>, neighbours: Mask<S>) {
        let simd = self.simd;
        let ray = query.ray;
        let mut nearest = query.t_max;
        let mut primitive = uint(simd, NO_PRIMITIVE);
        for (id, row) in &self.bvh.loose_quads {
            let (within, distance) = Slabs::from_columns(&splat_row::<S, 16>(simd, row)).intersect(ray);
            let nearer = within & query.ahead(*id, distance) & distance.simd_lt(nearest);
            nearest = nearer.select(distance, nearest);
            primitive = nearer.select(uint(simd, *id), primitive);
        }
        let scale = 1.0 / ray.direction.length_squared();
        for (id, row) in &self.bvh.loose_spheres {
            let (crossed, [enter, leave]) =
                Sphere::from_columns(&splat_row::<S, 16>(simd, row)).intersect(ray, scale, query.t_max * STRETCH);
            let distance = query.ahead(*id, enter).select(enter, leave);
            let nearer = crossed & query.ahead(*id, distance) & distance.simd_lt(nearest);
            nearest = nearer.select(distance, nearest);
            primitive = nearer.select(uint(simd, *id), primitive);
        }
        let hit = Hit { distance: nearest, primitive, instance: uint(simd, 0) };
        self.hits.set_block(start, hit);

        let Some([center, half]) = self.bvh.bounds else { return };
        let prepared = prepare(ray);
        let center = Vec3::splat(simd, center);
        let half = Vec3::splat(simd, half);
        let (_, enters) = meet_boxes(&prepared, [[center.x, center.y, center.z], [half.x, half.y, half.z]], nearest);
        // A ray that is not a number would visit everything.
        let is_number = (ray.origin.dot(ray.origin) * scale).simd_lt(f32::INFINITY) & scale.simd_gt(0.0);
        let mut wanted =
            active & is_number & enters & !(primitive.simd_ne(NO_PRIMITIVE) & Mask::splat(simd, self.any_hit));
        if (wanted & neighbours).any_true() {
            let scene = TraversalInput { bvh: self.bvh, to_object: self.to_object, any_hit: self.any_hit };
            if let Some((done, hit)) = self.packets.trace(scene, ray, wanted & neighbours, hit) {
                wanted &= !done;
                self.hits.set_block(start, hit);
            }
        }
        if wanted.any_true() {
            self.stream.add_jobs(
                prepared,
                RayQuery { t_max: nearest, ..query },
                lane_numbers(simd) + start as u32,
                wanted,
            );
        }
    }

    /// The hits of one block of rays. This is slow, and serves for questions that are asked before a render.
    #[inline(never)]
    pub fn trace_block(&mut self, query: &RayQuery<S>, active: Mask<S>) -> Hit<S> {
        outlined!(self.simd, {
            self.submit(0, *query, active, no_lanes(self.simd));
            self.finish();
            self.hits.block(self.simd, 0)
        })
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        if self.stream.has_jobs() {
            outlined!(
                self.simd,
                self.stream.traverse(self.simd, self.bvh, self.to_object, &mut self.hits, self.any_hit)
            );
        }
    }
}
