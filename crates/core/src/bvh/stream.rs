//! Traversal of the trees by a stream of incoherent rays.
//!
//! One ray's walk is a chain of cache misses and branches that cannot be predicted. So the rays take turns: each
//! round, every ray pops one entry from its own stack, and then a short loop for each kind of entry handles the rays
//! that have one. No branch depends on a single ray.

use super::prepared_ray::{PreparedRay, STRETCH, enter_instances, prepare};
use super::stacks::{BLOCKS, PerRay, RAYS, Stacks};
use super::tracer::{HitBuffer, RayQuery};
use super::{Bvh, ChildKind, KIND_BITS};
use crate::geometry::TransformRow;
use crate::simd::*;

/// The jobs' rays, then those of the rays that are inside an instance.
const PREPARED_RAYS: usize = INSIDE + RAYS;
const INSIDE: usize = WAVE + LANES;

/// A bit for each ray in the stream.
type RayMask = u64;

pub struct RayStream {
    prepared: Box<[PreparedRay; PREPARED_RAYS]>,
    /// For each job: the part of the ray to search, and the slot of its hit.
    after_distances: Column,
    after_primitives: Column,
    after_instances: Column,
    t_maxes: Column,
    slots: Column,
    jobs: usize,
    next_job: usize,
    stacks: Stacks,
    job: PerRay,
    /// The job's own ray, or that inside an instance.
    prepared_index: PerRay,
    instance: PerRay,
    /// The bits of the distance to the nearest hit so far.
    limit: PerRay,
    /// A bit for each primitive of its leaf that the ray's ray passes through.
    crossed: PerRay,
    in_use: RayMask,
    /// Those that any hit will do for, and that have one.
    blocked: RayMask,
    holding: [RayMask; 5],
}

#[inline(always)]
fn each(rays: RayMask) -> impl Iterator<Item = usize> {
    set_bits_below::<RAYS>(rays)
}

#[inline(always)]
fn of_block<S: Simd>(simd: S, rays: RayMask, block: usize) -> Mask<S> {
    Mask::from_bitmask(simd, rays >> (block * LANES) & 0xffff)
}

impl RayStream {
    pub fn new() -> Self {
        let [job, prepared_index, instance, limit, crossed] = [PerRay::ZERO; 5];
        let prepared = vec![PreparedRay::default(); PREPARED_RAYS].try_into().ok().expect("the length is right");
        let [after_distances, after_primitives, after_instances, t_maxes, slots] = [Column::ZERO; 5];
        let stacks = Stacks::new();
        Self {
            prepared,
            after_distances,
            after_primitives,
            after_instances,
            t_maxes,
            slots,
            jobs: 0,
            next_job: 0,
            stacks,
            job,
            prepared_index,
            instance,
            limit,
            crossed,
            in_use: 0,
            blocked: 0,
            holding: [0; 5],
        }
    }

    #[inline(always)]
    pub fn has_jobs(&self) -> bool {
        self.jobs > 0
    }

    /// `ray` has a column for each of a ray's numbers.
    #[inline(always)]
    pub fn add_jobs<S: Simd>(
        &mut self,
        mut columns: [Float<S>; 16],
        query: RayQuery<S>,
        slot: Uint<S>,
        wanted: Mask<S>,
    ) {
        let rows = &mut self.prepared[self.jobs..][..LANES];
        for field in &mut columns {
            *field = field.compress(wanted);
        }
        let columns = transpose_square(columns);
        for lane in 0..LANES {
            rows[lane].0 = columns[lane].to_array();
        }
        self.after_distances.store(self.jobs, query.after_distance.compress(wanted).bitcast::<Uint<S>>());
        self.after_primitives.store(self.jobs, query.after_primitive.compress(wanted));
        self.after_instances.store(self.jobs, query.after_instance.compress(wanted));
        self.t_maxes.store(self.jobs, query.t_max.compress(wanted).bitcast::<Uint<S>>());
        self.slots.store(self.jobs, slot.compress(wanted));
        self.jobs += wanted.to_bitmask().count_ones() as usize;
    }

    /// Does all jobs. `hits` has the nearest so far. With `any_hit`, a ray lands at the first that it finds.
    #[inline(always)]
    pub fn traverse<S: Simd>(
        &mut self,
        simd: S,
        bvh: &Bvh,
        to_object: &[TransformRow],
        hits: &mut HitBuffer,
        any_hit: bool,
    ) {
        self.holding = [0; 5];
        for block in 0..BLOCKS {
            self.start_jobs(bvh, block, all_lanes(simd));
        }
        while self.in_use != 0 {
            self.enter_instances(simd, bvh, to_object);
            let crossing = self.cross_leaves(simd, bvh);
            self.meet_nodes(simd, bvh);
            self.measure_leaves(simd, bvh, crossing, (hits, any_hit));
            self.holding = [0; 5];
            for block in 0..BLOCKS {
                if of_block(simd, self.in_use, block).any_true() {
                    self.pop(simd, bvh, block);
                }
            }
            self.blocked = 0;
        }
        self.jobs = 0;
        self.next_job = 0;
    }

    /// Starts a job in each of the `free` lanes of a block, while there are any.
    #[inline(always)]
    fn start_jobs<S: Simd>(&mut self, bvh: &Bvh, block: usize, free: Mask<S>) {
        let simd = free.token();
        let job = (lane_numbers(simd) + self.next_job as u32).expand(free);
        let starting = free & job.simd_lt(self.jobs as u32);
        self.job.update(block, free, job);
        self.prepared_index.update(block, free, job);
        self.instance.update(block, free, uint(simd, 0));
        self.limit.update(block, free, self.t_maxes.load(simd, self.next_job).expand(free));
        self.stacks.popped.update(block, free, uint(simd, bvh.roots[0]));
        self.stacks.clear(block, free);
        self.next_job += starting.to_bitmask().count_ones() as usize;
        self.in_use &= !((free & !starting).to_bitmask() << (block * LANES));
        self.in_use |= starting.to_bitmask() << (block * LANES);
        self.holding[ChildKind::Node as usize] |= starting.to_bitmask() << (block * LANES);
    }

    #[inline(always)]
    fn pop<S: Simd>(&mut self, simd: S, bvh: &Bvh, block: usize) {
        let popped = self.stacks.pop(block, self.limit.block(simd, block).bitcast::<Float<S>>() * STRETCH);
        let in_use = of_block(simd, self.in_use, block);
        let searching = in_use & !of_block(simd, self.blocked, block);
        for kind in 0..self.holding.len() {
            self.holding[kind] |=
                (popped.kind.simd_eq(kind as u32) & popped.taken & searching).to_bitmask() << (block * LANES);
        }
        let mut going_on = searching & !popped.drained;
        if bvh.roots.len() > 1 {
            let leaving = searching & popped.drained & self.instance.block(simd, block).simd_ne(0);
            self.stacks.remove_floors(block, leaving);
            self.prepared_index.update(block, leaving, self.job.block(simd, block));
            self.instance.update(block, leaving, uint(simd, 0));
            going_on |= leaving;
        }
        self.start_jobs(bvh, block, in_use & !going_on);
    }

    #[inline(always)]
    fn prepared_ray(&self, ray: usize) -> &PreparedRay {
        &self.prepared[(self.prepared_index.0[ray] as usize).min(PREPARED_RAYS - 1)]
    }

    #[inline(always)]
    fn index(&self, ray: usize) -> usize {
        (self.stacks.popped.0[ray] >> KIND_BITS) as usize
    }

    #[inline(always)]
    fn limit(&self, ray: usize) -> f32 {
        f32::from_bits(self.limit.0[ray])
    }

    #[inline(always)]
    fn t_max(&self, ray: usize) -> f32 {
        f32::from_bits(self.t_maxes.0[self.job.0[ray] as usize])
    }

    /// The distances, but none before the ray's leaf.
    #[inline(always)]
    fn in_leaf<S: Simd>(&self, ray: usize, distances: Float<S>) -> Float<S> {
        float(distances.simd, f32::from_bits(self.stacks.entry.0[ray])).at_least(distances)
    }

    /// Each ray goes on to the instance's root in the same round.
    #[inline(always)]
    fn enter_instances<S: Simd>(&mut self, simd: S, bvh: &Bvh, to_object: &[TransformRow]) {
        let mut waiting = each(self.holding[ChildKind::Instance as usize]).peekable();
        while waiting.peek().is_some() {
            let mut rays = [0; LANES];
            let mut jobs = [0; LANES];
            let mut instances = [0; LANES];
            let mut count = 0;
            for ray in waiting.by_ref().take(LANES) {
                rays[count] = ray;
                jobs[count] = self.job.0[ray];
                instances[count] = self.index(ray) as u32;
                count += 1;
            }
            let inside = enter_instances(
                &self.prepared[..],
                Uint::simd_from(simd, jobs),
                to_object,
                Uint::simd_from(simd, instances),
            );
            let prepared = transpose_square(prepare(inside));
            for lane in 0..count {
                let ray = rays[lane] % RAYS;
                let instance = instances[lane];
                self.prepared[INSIDE + ray].0 = prepared[lane].to_array();
                self.prepared_index.0[ray] = (INSIDE + ray) as u32;
                self.instance.0[ray] = instance;
                self.stacks.popped.0[ray] = bvh.roots[instance as usize];
                self.stacks.add_floor(ray);
            }
        }
        self.holding[ChildKind::Node as usize] |= self.holding[ChildKind::Instance as usize];
    }

    #[inline(always)]
    fn meet_nodes<S: Simd>(&mut self, simd: S, bvh: &Bvh) {
        let (mut pusher, popped) = self.stacks.pusher();
        let nodes = &bvh.nodes[..];
        let prepared = &*self.prepared;
        for ray in each(self.holding[ChildKind::Node as usize]) {
            let node = &nodes[(popped.0[ray] >> KIND_BITS) as usize];
            let prepared_ray = &prepared[(self.prepared_index.0[ray] as usize).min(PREPARED_RAYS - 1)];
            let (distances, entered) = prepared_ray.meet_node(simd, node, f32::from_bits(self.limit.0[ray]));
            pusher.push(ray, Uint::simd_from(simd, node.children), distances, entered);
        }
    }

    /// Finds the rays whose rays pass through anything in their leaf. Most do not, and need no distances.
    #[inline(always)]
    fn cross_leaves<S: Simd>(&mut self, simd: S, bvh: &Bvh) -> RayMask {
        let mut crossing = 0;
        for ray in each(self.holding[ChildKind::Triangles as usize]) {
            let crossed = self.prepared_ray(ray).crosses_triangles(simd, &bvh.triangles[self.index(ray)]).to_bitmask();
            self.crossed.0[ray] = crossed as u32;
            crossing |= RayMask::from(crossed != 0) << ray;
        }
        for ray in each(self.holding[ChildKind::Spheres as usize]) {
            crossing |= RayMask::from(
                self.prepared_ray(ray).meet_spheres(simd, &bvh.spheres[self.index(ray)], self.t_max(ray)).0.any_true(),
            ) << ray;
        }
        crossing
    }

    #[inline(always)]
    fn measure_leaves<S: Simd>(
        &mut self,
        simd: S,
        bvh: &Bvh,
        crossing: RayMask,
        (hits, any_hit): (&mut HitBuffer, bool),
    ) {
        for ray in each(crossing & self.holding[ChildKind::Triangles as usize]) {
            let leaf = &bvh.triangles[self.index(ray)];
            let crossed = Mask::from_bitmask(simd, self.crossed.0[ray].into());
            self.record(
                ray,
                &leaf.primitives,
                self.prepared_ray(ray).meet_planes(simd, leaf),
                crossed,
                (hits, any_hit),
            );
        }
        for ray in each(crossing & self.holding[ChildKind::Spheres as usize]) {
            let leaf = &bvh.spheres[self.index(ray)];
            let (crossed, [enter, leave]) = self.prepared_ray(ray).meet_spheres(simd, leaf, self.t_max(ray));
            let distances = self.ahead(ray, &leaf.primitives, self.in_leaf(ray, enter)).select(enter, leave);
            self.record(ray, &leaf.primitives, distances, crossed, (hits, any_hit));
        }
        for ray in each(self.holding[ChildKind::Quads as usize]) {
            let leaf = &bvh.quads[self.index(ray)];
            let (crossed, distances) = self.prepared_ray(ray).meet_quads(simd, leaf);
            self.record(ray, &leaf.primitives, distances, crossed, (hits, any_hit));
        }
    }

    /// Which hits come after the start of the search, in the order of distance, primitive and instance.
    #[inline(always)]
    fn ahead<S: Simd>(&self, ray: usize, primitives: &[u32; LANES], distances: Float<S>) -> Mask<S> {
        let job = self.job.0[ray] as usize;
        let after = f32::from_bits(self.after_distances.0[job]);
        let first =
            self.after_primitives.0[job].saturating_add((self.instance.0[ray] <= self.after_instances.0[job]).into());
        let later = Uint::simd_from(distances.simd, *primitives).simd_ge(first);
        distances.simd_gt(after) | (distances.simd_eq(after) & later)
    }

    #[inline(always)]
    fn record<S: Simd>(
        &mut self,
        ray: usize,
        primitives: &[u32; LANES],
        distances: Float<S>,
        crossed: Mask<S>,
        (hits, any_hit): (&mut HitBuffer, bool),
    ) {
        let slot = self.slots.0[self.job.0[ray] as usize] as usize;
        let distances = self.in_leaf(ray, distances);
        let found = crossed & self.ahead(ray, primitives, distances);
        if any_hit {
            let blocked = (found & distances.simd_lt(self.limit(ray))).any_true();
            hits.mark(slot, blocked);
            self.blocked |= RayMask::from(blocked) << ray;
            return;
        }
        // Positive floats are in the order of their bits.
        let bits: Uint<S> = distances.only_or(found, f32::INFINITY).bitcast();
        let nearest = bits.reduce_min();
        let primitive = primitives[bits.simd_eq(nearest).to_bitmask().trailing_zeros() as usize % LANES];
        hits.improve(slot, nearest, primitive, self.instance.0[ray]);
        self.limit.0[ray] = self.limit.0[ray].min(nearest);
    }
}
