//! Finds many hits of one ray in one walk.
//!
//! A search for the next hit looks at all that lies before it too, so a ray through a deep stack of clear surfaces would
//! take quadratic time. The hits are those that such searches give, in the same order.

use super::prepared_ray::{PreparedRay, STRETCH, prepare};
use super::stacks::rounded_entry;
use super::tracer::RayQuery;
use super::{Bvh, ChildKind, KIND_BITS, KIND_MASK};
use crate::geometry::{TransformRow, ray_in_instance};
use crate::ray::{Hit, NO_PRIMITIVE, Ray};
use crate::shape::quad::Slabs;
use crate::shape::sphere::Sphere;
use crate::simd::*;

/// Hits are in the order of these fields. A distance is kept as its bits, which are in the order of positive floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OrderedHit {
    pub distance_bits: u32,
    pub primitive: u32,
    pub instance: u32,
}

impl OrderedHit {
    #[inline(always)]
    pub fn in_lane<S: Simd>(hit: &Hit<S>, lane: usize) -> Self {
        Self {
            distance_bits: hit.distance[lane].to_bits(),
            primitive: hit.primitive[lane],
            instance: hit.instance[lane],
        }
    }

    #[inline(always)]
    pub fn put_in<S: Simd>(self, hit: &mut Hit<S>, lane: usize) {
        hit.distance[lane] = f32::from_bits(self.distance_bits);
        hit.primitive[lane] = self.primitive;
        hit.instance[lane] = self.instance;
    }
}

/// Room that searches can use again and again.
#[derive(Default)]
pub struct HitList {
    /// The result of the last search, the nearest first.
    pub hits: Vec<OrderedHit>,
    stack: Vec<(f32, u32)>,
}

struct Search<'a, S: Simd> {
    simd: S,
    bvh: &'a Bvh,
    to_object: &'a [TransformRow],
    after: OrderedHit,
    /// Boxes that end before this are left out.
    near: f32,
    t_max: f32,
    /// Nothing farther away can be among the nearest.
    limit: f32,
    count: usize,
    list: &'a mut HitList,
}

impl Bvh {
    /// Finds the first `count` hits of one lane's query. If there are fewer, a miss comes after them. With `skips_ahead` it is
    /// quicker, but may overlook a hit that rounding has put well behind its own primitive's box.
    #[inline(never)]
    pub fn nearest_hits<S: Simd>(
        &self,
        to_object: &[TransformRow],
        (query, lane): (&RayQuery<S>, usize),
        count: usize,
        skips_ahead: bool,
        list: &mut HitList,
    ) {
        let simd = query.t_max.simd;
        let after = OrderedHit {
            distance_bits: query.after_distance[lane].to_bits(),
            primitive: query.after_primitive[lane],
            instance: query.after_instance[lane],
        };
        let t_max = query.t_max[lane];
        let near = if skips_ahead { query.after_distance[lane] * (1.0 - 1e-4) } else { 0.0 };
        list.hits.clear();
        list.hits.push(OrderedHit { distance_bits: t_max.to_bits(), primitive: NO_PRIMITIVE, instance: 0 });
        let mut search = Search { simd, bvh: self, to_object, after, near, t_max, limit: t_max, count, list };
        outlined!(simd, {
            let origin = Vec3::splat(simd, query.ray.origin.lane(lane));
            let ray = Ray { origin, direction: Vec3::splat(simd, query.ray.direction.lane(lane)) };
            search.meet_loose(ray);
            if self.bounds.is_some() {
                search.walk(ray, 0);
            }
        });
        search.keep_nearest();
    }
}

impl<S: Simd> Search<'_, S> {
    #[inline(always)]
    fn meet_loose(&mut self, ray: Ray<S>) {
        let simd = self.simd;
        let one_lane = lane_numbers(simd).simd_eq(0);
        for (id, row) in &self.bvh.loose_quads {
            let (crossed, distance) = Slabs::from_columns(&splat_row::<S, 16>(simd, row)).intersect(ray);
            self.record(&[*id; LANES], 0, crossed & one_lane, distance);
        }
        let scale = 1.0 / ray.direction.length_squared();
        for (id, row) in &self.bvh.loose_spheres {
            let (crossed, distances) = Sphere::from_columns(&splat_row::<S, 16>(simd, row)).intersect(
                ray,
                scale,
                float(simd, self.t_max * STRETCH),
            );
            for distance in distances {
                self.record(&[*id; LANES], 0, crossed & one_lane, distance);
            }
        }
    }

    /// `ray` is the same in all lanes, and in the instance's own space.
    #[inline(never)]
    fn walk(&mut self, ray: Ray<S>, instance: u32) {
        outlined!(self.simd, {
            let simd = self.simd;
            let bvh = self.bvh;
            let prepared = PreparedRay(transpose_square(prepare(ray))[0].to_array());
            let bottom = self.list.stack.len();
            self.list.stack.push((0.0, bvh.roots[instance as usize]));
            while self.list.stack.len() > bottom
                && let Some((entry, child)) = self.list.stack.pop()
            {
                if entry > self.limit * STRETCH {
                    continue;
                }
                let kind = child & KIND_MASK;
                let index = (child >> KIND_BITS) as usize;
                let entry = float(simd, entry);
                if kind == ChildKind::Node as u32 {
                    let (entries, entered) = prepared.meet_node_from(simd, &bvh.nodes[index], self.near, self.limit);
                    let entries = rounded_entry(entries).to_array();
                    let stack = &mut self.list.stack;
                    let first = stack.len();
                    stack.extend(
                        set_bits(entered.to_bitmask()).map(|lane| (entries[lane], bvh.nodes[index].children[lane])),
                    );
                    stack[first..].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
                } else if kind == ChildKind::Triangles as u32 {
                    let leaf = &bvh.triangles[index];
                    let crossed = prepared.crosses_triangles(simd, leaf);
                    self.record(&leaf.primitives, instance, crossed, entry.at_least(prepared.meet_planes(simd, leaf)));
                } else if kind == ChildKind::Spheres as u32 {
                    let leaf = &bvh.spheres[index];
                    let (crossed, distances) = prepared.meet_spheres(simd, leaf, self.t_max);
                    for distance in distances {
                        self.record(&leaf.primitives, instance, crossed, entry.at_least(distance));
                    }
                } else if kind == ChildKind::Quads as u32 {
                    let leaf = &bvh.quads[index];
                    let (crossed, distance) = prepared.meet_quads(simd, leaf);
                    self.record(&leaf.primitives, instance, crossed, entry.at_least(distance));
                } else if kind == ChildKind::Instance as u32 {
                    self.walk(ray_in_instance(ray, &splat_row(simd, &self.to_object[index])), index as u32);
                }
            }
        })
    }

    #[inline(always)]
    fn record(&mut self, primitives: &[u32; LANES], instance: u32, crossed: Mask<S>, distance: Float<S>) {
        let bits = distance.to_bits().to_array();
        for lane in set_bits((crossed & distance.simd_gt(0.0) & distance.simd_le(self.limit)).to_bitmask()) {
            let hit = OrderedHit { distance_bits: bits[lane], primitive: primitives[lane], instance };
            if hit > self.after {
                self.list.hits.push(hit);
            }
        }
        if self.list.hits.len() > 2 * self.count {
            self.keep_nearest();
        }
    }

    fn keep_nearest(&mut self) {
        self.list.hits.sort_unstable();
        // A leaf that is not full repeats its last primitive.
        self.list.hits.dedup();
        self.list.hits.truncate(self.count);
        self.limit = self.list.hits.last().map_or(self.t_max, |last| f32::from_bits(last.distance_bits));
    }
}
