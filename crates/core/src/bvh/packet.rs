//! Sixteen rays that run side by side, such as those of one pixel, walk the trees together.
//!
//! One bounding ray around them all picks the children and the triangles that are worth a look, and then the rays meet each
//! of those at once. Every test of a ray is the very one that it would get in the stream, so either way finds the same hit,
//! and a packet can give up whenever it stops paying.

use super::bounding_ray::{BoundingRay, MARGIN};
use super::prepared_ray::{STRETCH, Sheared, meet_boxes, prepare};
use super::stacks::rounded_entry;
use super::{Bvh, ChildKind, KIND_BITS, KIND_MASK, Leaf, UNUSED};
use crate::geometry::{TransformRow, ray_in_instance};
use crate::ray::{Hit, Ray};
use crate::shape::quad::Slabs;
use crate::shape::sphere::Sphere;
use crate::shape::triangle;
use crate::simd::*;

/// Rays go together if their directions differ by less than this along each axis, and there are enough of them.
const MOST_SPREAD: f32 = 0.04;
const LEAST_RAYS: u32 = 6;
/// In tests of one primitive: the cost of a node or a leaf, and about what a ray costs in the stream.
const VISIT_COST: i32 = 4;
const BUDGET_PER_RAY: i32 = 16;
const MOST_DEPTH: usize = 12;
const MOST_PAUSE: u32 = 64;

/// The packet has cost too much, or its rays no longer agree.
struct GaveUp;

/// After a packet has given up, the next few are not tried, since their neighbours are likely to fare alike.
#[derive(Default)]
pub struct Packets {
    pause: u32,
    waited: u32,
}

impl Packets {
    /// Traces some of the `wanted` lanes, whose search starts at their origins. Returns which, and the improved hits.
    #[inline(always)]
    pub fn trace<S: Simd>(
        &mut self,
        scene: TraversalInput,
        ray: Ray<S>,
        wanted: Mask<S>,
        hit: Hit<S>,
    ) -> Option<(Mask<S>, Hit<S>)> {
        let simd = ray.origin.simd;
        let leader = wanted.to_bitmask().trailing_zeros() as usize % LANES;
        let apart = (ray.direction - Vec3::splat(simd, ray.direction.lane(leader))).abs().max_component();
        let together = wanted & apart.simd_lt(MOST_SPREAD);
        let count = together.to_bitmask().count_ones();
        self.waited += u32::from(count >= LEAST_RAYS);
        if count < LEAST_RAYS || self.waited <= self.pause {
            return None;
        }
        let mut walk =
            Walk { scene, t_max: hit.distance, hit, searching: together, budget: count.cast_signed() * BUDGET_PER_RAY };
        let is_done = walk.enter(ray, 0, together).is_ok();
        self.pause = if is_done { self.pause / 2 } else { (2 * self.pause + 1).min(MOST_PAUSE) };
        self.waited = 0;
        if is_done { Some((together, walk.hit)) } else { None }
    }
}

#[derive(Clone, Copy)]
pub struct TraversalInput<'a> {
    pub bvh: &'a Bvh,
    pub to_object: &'a [TransformRow],
    pub any_hit: bool,
}

struct Walk<'a, S: Simd> {
    scene: TraversalInput<'a>,
    t_max: Float<S>,
    hit: Hit<S>,
    searching: Mask<S>,
    budget: i32,
}

impl<S: Simd> Walk<'_, S> {
    /// Walks one tree with the rays of `lanes`, as they are in its instance's space.
    #[inline(never)]
    fn enter(&mut self, ray: Ray<S>, instance: u32, lanes: Mask<S>) -> Result<(), GaveUp> {
        outlined!(ray.origin.simd, {
            let simd = ray.origin.simd;
            let bvh = self.scene.bvh;
            let prepared = prepare(ray);
            let sheared = Sheared::common(&prepared, lanes).ok_or(GaveUp)?;
            let bounding_ray = BoundingRay::around(ray, lanes, sheared.axes[2]);
            let root = &bvh.nodes[(bvh.roots[instance as usize] >> KIND_BITS) as usize];
            let mut limit = self.limit(lanes);
            // For each level: the node, the rays that are in it, and the distances of the children that are left.
            let mut levels = [(root, lanes, bounding_ray.meet(simd, root, limit)); MOST_DEPTH];
            let mut depth = 1;
            while depth > 0 {
                let (node, inside, distances) = &mut levels[depth - 1];
                let nearest = distances.reduce_min();
                if nearest > limit {
                    depth -= 1;
                    continue;
                }
                let child = distances.simd_eq(nearest).to_bitmask().trailing_zeros() as usize % LANES;
                *distances = distances.only_or(lane_numbers(simd).simd_ne(child as u32), f32::INFINITY);
                let (entry, entered) = meet_boxes(&prepared, node.box_of(simd, child), self.t_max);
                let entry = rounded_entry(entry);
                let inside = *inside & self.searching & entered & entry.simd_le(self.hit.distance * STRETCH);
                self.budget -= 1;
                if !inside.any_true() {
                    continue;
                }
                self.budget -= VISIT_COST;
                if self.budget < 0 {
                    return Err(GaveUp);
                }
                let kind = node.children[child] & KIND_MASK;
                let index = (node.children[child] >> KIND_BITS) as usize;
                let visit = Visit { instance, entry, inside };
                if kind == ChildKind::Node as u32 {
                    *levels.get_mut(depth).ok_or(GaveUp)? =
                        (&bvh.nodes[index], inside, bounding_ray.meet(simd, &bvh.nodes[index], limit));
                    depth += 1;
                    continue;
                } else if kind == ChildKind::Triangles as u32 {
                    let leaf = &bvh.triangles[index];
                    for lane in self.each(leaf, bounding_ray.may_cross(simd, leaf, sheared.axes)) {
                        let crossed = sheared.crosses(leaf, lane) & inside;
                        if crossed.any_true() {
                            let [x, _, _, y, _, _, z, _, _, normal @ ..] = leaf.one(simd, lane);
                            let distance = triangle::distance(ray, Vec3::new(x, y, z), Vec3::from_columns(&normal, 0));
                            self.record(visit, leaf.primitives[lane], crossed, distance);
                        }
                    }
                } else if kind == ChildKind::Instance as u32 {
                    self.budget -= 2 * VISIT_COST;
                    self.enter(
                        ray_in_instance(ray, &splat_row(simd, &self.scene.to_object[index])),
                        index as u32,
                        inside,
                    )?;
                } else if kind != UNUSED {
                    outlined!(simd, self.meet_others(ray, &bounding_ray, (kind, index), visit));
                }
                if !(self.searching & lanes).any_true() {
                    break;
                }
                limit = self.limit(lanes);
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn meet_others(
        &mut self,
        ray: Ray<S>,
        bounding_ray: &BoundingRay<S>,
        (kind, index): (u32, usize),
        visit: Visit<S>,
    ) {
        let simd = ray.origin.simd;
        let bvh = self.scene.bvh;
        if kind == ChildKind::Spheres as u32 {
            let leaf = &bvh.spheres[index];
            let scale = 1.0 / ray.direction.length_squared();
            for lane in self.each(leaf, bounding_ray.may_touch(Sphere::from_columns(&leaf.all(simd)))) {
                let (crossed, [enter, leave]) =
                    Sphere::from_columns(&leaf.one(simd, lane)).intersect(ray, scale, self.t_max * STRETCH);
                let distance = visit.entry.at_least(enter).simd_gt(0.0).select(enter, leave);
                self.record(visit, leaf.primitives[lane], crossed, distance);
            }
        } else {
            let leaf = &bvh.quads[index];
            for lane in self.each(leaf, all_lanes(simd)) {
                let (crossed, distance) = Slabs::from_columns(&leaf.one(simd, lane)).intersect(ray);
                self.record(visit, leaf.primitives[lane], crossed, distance);
            }
        }
    }

    /// The places of these primitives of a leaf, without the repeats that fill it up. They are paid for.
    #[inline(always)]
    fn each<const N: usize>(&mut self, leaf: &Leaf<N>, chosen: Mask<S>) -> impl Iterator<Item = usize> + use<S, N> {
        let before_last =
            Uint::simd_from(chosen.token(), leaf.primitives).simd_ne(leaf.primitives[LANES - 1]).to_bitmask();
        let places = chosen.to_bitmask() & (before_last << 1 | 1);
        self.budget -= places.count_ones().cast_signed();
        set_bits(places)
    }

    /// No ray needs anything that the bounding ray enters after this.
    #[inline(always)]
    fn limit(&self, lanes: Mask<S>) -> f32 {
        self.hit.distance.only(self.searching & lanes).reduce_max() * (1.0 + 8.0 * MARGIN)
    }

    /// Equal distances go to the lower primitive and instance.
    #[inline(always)]
    fn record(
        &mut self,
        Visit { instance, entry, inside }: Visit<S>,
        primitive: u32,
        crossed: Mask<S>,
        distance: Float<S>,
    ) {
        let simd = distance.simd;
        let hit = self.hit;
        let distance = entry.at_least(distance);
        let found = crossed & inside & distance.simd_gt(0.0);
        let mut better = distance.simd_lt(hit.distance);
        if self.scene.any_hit {
            self.searching &= !(found & better);
        } else {
            let lower =
                hit.primitive.simd_gt(primitive) | (hit.primitive.simd_eq(primitive) & hit.instance.simd_gt(instance));
            better |= distance.simd_eq(hit.distance) & lower;
        }
        let taken = found & better;
        self.hit = Hit {
            distance: taken.select(distance, hit.distance),
            primitive: taken.select(uint(simd, primitive), hit.primitive),
            instance: taken.select(uint(simd, instance), hit.instance),
        };
    }
}

/// The rays that are inside a leaf, and where they entered it.
#[derive(Clone, Copy)]
struct Visit<S: Simd> {
    instance: u32,
    entry: Float<S>,
    inside: Mask<S>,
}
