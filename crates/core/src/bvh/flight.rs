//! Sixteen rays on their way through the trees.
//!
//! One ray's walk is a chain of cache misses and branches that cannot be predicted. So the rays take turns: each
//! round, every ray pops one entry from its own stack, and then a short loop for each kind of entry handles the rays
//! that have one. No branch depends on a single ray.

use std::hint::select_unpredictable;

use fearless_simd::{f32x4, u32x8};

use super::line::Line;
use super::tracer::{Hits, Job};
use super::{Bvh, KIND_BITS, KIND_MASK, Kind, LEAF_SIZE, LeafFloat};
use crate::geometry::NOTHING;
use crate::simd::*;

/// A stack entry's key is its distance, with the lowest bits given up for its lane in the window and its kind.
const TAG_MASK: u32 = ((LANES as u32) << KIND_BITS) - 1;
/// The key of the sixteen entries under each stack.
const EMPTY: u32 = u32::MAX;
/// One round pushes at most sixteen empty entries and sixteen children.
const HEADROOM: u32 = 2 * LANES as u32;

type PerRay<T> = [T; LANES];

/// What all flights of one trace share.
pub struct Course<'a, S: Simd> {
    pub simd: S,
    pub bvh: &'a Bvh,
    pub to_object: &'a [Row],
    pub jobs: &'a Queue<S, Job<S>>,
    pub next_job: usize,
    pub hits: &'a mut Hits,
}

#[derive(Default)]
#[repr(C, align(64))]
pub struct Flight {
    lines: PerRay<Line>,
    /// The rays of those that are inside an instance, as they were outside it.
    outer_lines: PerRay<Line>,
    /// The nearest hit so far.
    distance: PerRay<f32>,
    primitive: PerRay<u32>,
    hit_instance: PerRay<u32>,
    after_distance: PerRay<f32>,
    after_primitive: PerRay<u32>,
    slot: PerRay<u32>,
    instance: PerRay<u32>,
    /// The entry that each ray popped.
    popped: PerRay<u32>,
    /// Places in `keys` and `children`. An instance's entries lie on a floor of their own.
    base: PerRay<u32>,
    floor: PerRay<u32>,
    top: PerRay<u32>,
    keys: Vec<u32>,
    children: Vec<u32>,
    /// One bit for each ray.
    flying: u64,
    landed: u64,
    leaving: u64,
    by_kind: [u64; 5],
}

impl Flight {
    pub fn new() -> Self {
        let mut flight = Self::default();
        // An odd number of cache lines keeps the stacks out of each other's cache sets.
        flight.make_room(7 * LANES as u32);
        flight
    }

    /// Gives each stack `room` entries, and keeps what is on it.
    #[cold]
    fn make_room(&mut self, room: u32) {
        let (mut keys, mut children) = (vec![EMPTY; LANES * room as usize], vec![0; LANES * room as usize]);
        for ray in 0..LANES {
            let (old, base) = (self.base[ray] as usize..self.top[ray] as usize, ray as u32 * room + LANES as u32);
            keys[base as usize..][..old.len()].copy_from_slice(&self.keys[old.clone()]);
            children[base as usize..][..old.len()].copy_from_slice(&self.children[old]);
            self.floor[ray] += base - self.base[ray];
            self.top[ray] += base - self.base[ray];
            self.base[ray] = base;
        }
        (self.keys, self.children) = (keys, children);
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.flying == 0
    }

    /// Fills the flight from the jobs. With `ANY`, a ray lands at the first hit that it finds.
    #[inline(always)]
    pub fn take_off<S: Simd>(&mut self, course: &mut Course<S>) {
        (self.landed, self.leaving, self.by_kind) = (0, 0, [0; 5]);
        self.board(course, (1 << LANES) - 1);
    }

    #[inline(always)]
    pub fn round<S: Simd, const ANY: bool>(&mut self, course: &mut Course<S>) {
        let Course { simd, bvh, to_object, .. } = *course;
        for ray in set_bits(self.landed) {
            let slot = self.slot[ray] as usize;
            course.hits.set(slot, self.distance[ray], self.primitive[ray], self.hit_instance[ray]);
        }
        self.board(course, self.landed);
        for ray in set_bits(self.leaving) {
            self.lines[ray] = self.outer_lines[ray];
            (self.instance[ray], self.floor[ray], self.top[ray]) = (0, self.base[ray], self.floor[ray] - LANES as u32);
        }
        for ray in self.holding(Kind::Instance) {
            let instance = self.index(ray);
            self.outer_lines[ray] = self.lines[ray];
            self.lines[ray] = self.lines[ray].enter(simd, &to_object[instance]);
            self.keys[self.top[ray] as usize..][..LANES].fill(EMPTY);
            self.top[ray] += LANES as u32;
            (self.instance[ray], self.floor[ray], self.popped[ray]) =
                (instance as u32, self.top[ray], bvh.roots[instance]);
        }
        self.by_kind[Kind::Node as usize] |= self.by_kind[Kind::Instance as usize];
        for ray in self.holding(Kind::Triangles) {
            let leaf = &bvh.triangles[self.index(ray)];
            self.record::<S, ANY>(ray, &leaf.primitives, self.lines[ray].meet_triangles(simd, leaf));
        }
        for ray in self.holding(Kind::Spheres) {
            let leaf = &bvh.spheres[self.index(ray)];
            let (enter, leave) = self.lines[ray].meet_spheres(simd, leaf);
            self.record::<S, ANY>(ray, &leaf.primitives, self.ahead(ray, &leaf.primitives, enter).select(enter, leave));
        }
        for ray in self.holding(Kind::Quads) {
            let leaf = &bvh.quads[self.index(ray)];
            self.record::<S, ANY>(ray, &leaf.primitives, self.lines[ray].meet_quads(simd, leaf));
        }
        for ray in self.holding(Kind::Node) {
            let node = &bvh.nodes[self.index(ray)];
            let (distances, entered) = self.lines[ray].meet_node(simd, node, self.distance[ray]);
            let children = Uint::simd_from(simd, node.children);
            let keys = (distances.bitcast::<Uint<S>>() & !TAG_MASK) | (children & KIND_MASK);
            let top = self.top[ray] as usize;
            keys.compress(entered).store_slice(&mut self.keys[top..][..LANES]);
            children.compress(entered).store_slice(&mut self.children[top..][..LANES]);
            self.top[ray] += entered.to_bitmask().count_ones();
        }
        self.pop::<S, ANY>(simd);
    }

    /// Starts a job in each of the `free` places, while there are any.
    #[inline(always)]
    fn board<S: Simd>(&mut self, course: &mut Course<S>, free: u64) {
        self.flying &= !free;
        for (ray, job) in set_bits(free).zip(course.next_job..course.jobs.len()) {
            let [ox, oy, oz, dx, dy, dz, after_distance, after_primitive, distance, primitive, slot] =
                course.jobs.item(job);
            let [origin, direction] = [[ox, oy, oz, 0], [dx, dy, dz, dz]].map(|bits| bits.map(f32::from_bits));
            self.lines[ray] =
                Line::new(f32x4::simd_from(course.simd, origin), f32x4::simd_from(course.simd, direction));
            (self.after_distance[ray], self.after_primitive[ray]) = (f32::from_bits(after_distance), after_primitive);
            (self.distance[ray], self.primitive[ray], self.hit_instance[ray]) =
                (f32::from_bits(distance), primitive, 0);
            (self.slot[ray], self.instance[ray], self.popped[ray]) = (slot, 0, course.bvh.roots[0]);
            (self.floor[ray], self.top[ray]) = (self.base[ray], self.base[ray]);
            self.flying |= 1 << ray;
            course.next_job = job + 1;
        }
        self.by_kind[Kind::Node as usize] |= self.flying & free;
    }

    #[inline(always)]
    fn holding(&self, kind: Kind) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.by_kind[kind as usize])
    }

    #[inline(always)]
    fn index(&self, ray: usize) -> usize {
        (self.popped[ray] >> KIND_BITS) as usize
    }

    /// Which hits come after the start of the ray, in the order of distance and then id.
    #[inline(always)]
    fn ahead<S: Simd>(
        &self,
        ray: usize,
        primitives: &[u32; LEAF_SIZE],
        distances: LeafFloat<S>,
    ) -> <LeafFloat<S> as SimdBase<S>>::Mask {
        let later = u32x8::simd_from(distances.simd, *primitives).simd_gt(self.after_primitive[ray]);
        distances.simd_gt(self.after_distance[ray]) | (distances.simd_eq(self.after_distance[ray]) & later)
    }

    /// Keeps the nearest hit. Equal distances go to the lowest primitive and instance, whatever the order of visits.
    #[inline(always)]
    fn record<S: Simd, const ANY: bool>(&mut self, ray: usize, primitives: &[u32; LEAF_SIZE], distances: LeafFloat<S>) {
        if ANY {
            let blocked = (distances.simd_gt(0.0) & distances.simd_lt(self.distance[ray])).any_true();
            self.primitive[ray] = select_unpredictable(blocked, primitives[0], NOTHING);
            return;
        }
        // Positive floats are in the order of their bits.
        let bits: u32x8<S> = distances.only_or(self.ahead(ray, primitives, distances), f32::INFINITY).bitcast();
        let nearest = bits.reduce_min();
        let primitive = primitives[bits.simd_eq(nearest).to_bitmask().trailing_zeros() as usize % LEAF_SIZE];
        let rank = |distance: u32, primitive: u32| u64::from(distance) << 32 | u64::from(primitive);
        let (new, old) = (rank(nearest, primitive), rank(self.distance[ray].to_bits(), self.primitive[ray]));
        let better = new < old + u64::from(self.instance[ray] < self.hit_instance[ray]);
        let best = select_unpredictable(better, new, old);
        (self.distance[ray], self.primitive[ray]) = (f32::from_bits((best >> 32) as u32), best as u32);
        self.hit_instance[ray] = select_unpredictable(better, self.instance[ray], self.hit_instance[ray]);
    }

    /// Each ray takes the nearest of the top sixteen entries of its stack, or drops them all if they lie beyond its hit.
    #[inline(always)]
    fn pop<S: Simd, const ANY: bool>(&mut self, simd: S) {
        let room = (self.keys.len() / LANES) as u32;
        let used = Uint::simd_from(simd, self.top) - Uint::simd_from(simd, self.base);
        if used.simd_gt(room - LANES as u32 - HEADROOM).any_true() {
            self.make_room(2 * room + LANES as u32);
        }
        let (keys, children) = (&mut self.keys[..], &mut self.children[..]);
        let mut windows = [uint(simd, 0); LANES];
        for ray in 0..LANES {
            let window = &keys[self.top[ray] as usize - LANES..][..LANES];
            windows[ray] = Uint::from_slice(simd, window) | (lane_numbers(simd) << KIND_BITS);
        }
        let nearest = least_of_each(windows);
        let (top, floor) = (Uint::simd_from(simd, self.top), Uint::simd_from(simd, self.floor));
        let places = (top - LANES as u32 + ((nearest & TAG_MASK) >> KIND_BITS)).to_array();
        for ray in 0..LANES {
            let (place, last) = (places[ray] as usize, self.top[ray] as usize - 1);
            self.popped[ray] = children[place];
            (keys[place], children[place]) = (keys[last], children[last]);
        }

        let limit: Uint<S> = (Float::simd_from(simd, self.distance) * super::line::STRETCH).bitcast();
        let blocked = Uint::simd_from(simd, self.primitive).simd_ne(NOTHING) & Mask::splat(simd, ANY);
        let taken = nearest.simd_le(limit | TAG_MASK) & !blocked;
        let top = taken.select(top - 1, (top - LANES as u32).max(floor));
        self.top = top.to_array();
        let drained = !taken & top.simd_eq(floor);
        let landed = (drained & Uint::simd_from(simd, self.instance).simd_eq(0)) | blocked;
        self.landed = landed.to_bitmask() & self.flying;
        self.leaving = (drained & !landed).to_bitmask() & self.flying;
        let taken = taken.to_bitmask() & self.flying;
        for (kind, rays) in (0..).zip(&mut self.by_kind) {
            *rays = (nearest & KIND_MASK).simd_eq(kind).to_bitmask() & taken;
        }
    }
}

/// The least lane of each vector, for a third of the work of sixteen separate reductions.
#[inline(always)]
fn least_of_each<S: Simd>(mut vectors: [Uint<S>; LANES]) -> Uint<S> {
    for count in [8, 4, 2, 1] {
        for pair in 0..count {
            let (even, odd) = vectors[2 * pair].deinterleave(vectors[2 * pair + 1]);
            vectors[pair] = even.min(odd);
        }
    }
    vectors[0]
}
