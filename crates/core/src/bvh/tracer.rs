//! Traces a wave of rays: each block meets the loose primitives at once, and the rays that reach the tree follow.

use super::Bvh;
use super::flight::{Course, Flight};
use super::line::{STRETCH, finite_inverse};
use crate::geometry::{Geometry, NOTHING};
use crate::shape::Ray;
use crate::shape::quad::Slabs;
use crate::shape::sphere::Sphere;
use crate::simd::*;

/// While one flight waits for its last stores and loads, the processor gets on with the other.
const FLIGHTS: usize = 2;

lanes! {
    pub struct Hit<S> {
        /// The ray's reach, if it hit nothing.
        pub distance: Float<S>,
        pub primitive: Uint<S>,
        /// 0 is the world itself.
        pub instance: Uint<S>,
    }
}

impl<S: Simd> Hit<S> {
    #[inline(always)]
    pub fn found(self) -> Mask<S> {
        self.primitive.simd_ne(NOTHING)
    }
}

lanes! {
    /// A ray, and the part of it to search: the hits that come after a given one, by distance and then by id.
    pub struct Query<S> {
        pub ray: Ray<S>,
        pub after_distance: Float<S>,
        pub after_primitive: Uint<S>,
        pub reach: Float<S>,
    }
}

impl<S: Simd> Query<S> {
    #[inline(always)]
    pub fn new(ray: Ray<S>, reach: Float<S>) -> Self {
        Self { ray, after_distance: float(reach.simd, 0.0), after_primitive: uint(reach.simd, NOTHING), reach }
    }

    #[inline(always)]
    fn ahead(self, primitive: u32, distance: Float<S>) -> Mask<S> {
        distance.simd_gt(self.after_distance)
            | (distance.simd_eq(self.after_distance) & self.after_primitive.simd_lt(primitive))
    }
}

lanes! {
    /// A query that has to go through the tree. It reaches as far as the nearest loose `primitive`.
    pub struct Job<S> {
        query: Query<S>,
        primitive: Uint<S>,
        slot: Uint<S>,
    }
}

/// A hit for each slot of a wave.
pub struct Hits([Column; 3]);

impl Hits {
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
    pub fn set(&mut self, slot: usize, distance: f32, primitive: u32, instance: u32) {
        (self.0[0].0[slot], self.0[1].0[slot], self.0[2].0[slot]) = (distance.to_bits(), primitive, instance);
    }

    #[inline(always)]
    fn set_block<S: Simd>(&mut self, start: usize, distance: Float<S>, primitive: Uint<S>) {
        self.0[0].store(start, distance.bitcast::<Uint<S>>());
        self.0[1].store(start, primitive);
        self.0[2].store(start, uint(distance.simd, 0));
    }
}

pub struct Tracer<'a, S: Simd> {
    simd: S,
    bvh: &'a Bvh,
    to_object: &'a [Row],
    /// Whether any hit will do, and only [`Hit::found`] is asked.
    any_hit: bool,
    jobs: Queue<S, Job<S>>,
    flights: Box<[Flight; FLIGHTS]>,
    pub hits: Box<Hits>,
}

impl<'a, S: Simd> Tracer<'a, S> {
    pub fn new(simd: S, bvh: &'a Bvh, geometry: &'a Geometry, any_hit: bool) -> Self {
        let flights = Box::new(std::array::from_fn(|_| Flight::new()));
        let hits = Box::new(Hits([Column::ZERO; 3]));
        Self { simd, bvh, to_object: &geometry.to_object, any_hit, jobs: Queue::new(simd), flights, hits }
    }

    /// Asks for the hits of the slots from `start`. They are in `hits` after [`finish`](Self::finish).
    #[inline(always)]
    pub fn submit(&mut self, start: usize, query: Query<S>, active: Mask<S>) {
        let (simd, ray) = (self.simd, query.ray);
        let (mut nearest, mut primitive) = (query.reach, uint(simd, NOTHING));
        for (id, row) in &self.bvh.loose_quads {
            let (distance, within) = Slabs::from_columns(&splat_row(simd, row)).intersect(ray);
            let nearer = within & query.ahead(*id, distance) & distance.simd_lt(nearest);
            (nearest, primitive) = (nearer.select(distance, nearest), nearer.select(uint(simd, *id), primitive));
        }
        let scale = 1.0 / ray.direction.length_squared();
        for (id, row) in &self.bvh.loose_spheres {
            let (enter, leave) = Sphere::from_columns(&splat_row(simd, row)).intersect(ray, scale);
            let distance = query.ahead(*id, enter).select(enter, leave);
            let nearer = query.ahead(*id, distance) & distance.simd_lt(nearest);
            (nearest, primitive) = (nearer.select(distance, nearest), nearer.select(uint(simd, *id), primitive));
        }
        self.hits.set_block(start, nearest, primitive);

        let Some(bounds) = self.bvh.bounds else { return };
        let (mut enter, mut leave) = (float(simd, 0.0), nearest);
        let (low, high) = (Vec3::splat(simd, bounds.min.to_array()), Vec3::splat(simd, bounds.max.to_array()));
        let (low, high, direction) = (low - ray.origin, high - ray.origin, ray.direction);
        for (low, high, step) in
            [(low.x, high.x, direction.x), (low.y, high.y, direction.y), (low.z, high.z, direction.z)]
        {
            let inverse = finite_inverse(step);
            enter = (low * inverse).at_most(high * inverse).at_least(enter);
            leave = (low * inverse).at_least(high * inverse).at_most(leave);
        }
        let settled = primitive.simd_ne(NOTHING) & Mask::splat(simd, self.any_hit);
        let job = Job { query: Query { reach: nearest, ..query }, primitive, slot: lane_numbers(simd) + start as u32 };
        self.jobs.push(job, active & !settled & enter.simd_le(leave * STRETCH));
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        if self.jobs.is_empty() {
            return;
        }
        if self.any_hit {
            outlined!(self.simd, self.fly::<true>());
        } else {
            outlined!(self.simd, self.fly::<false>());
        }
        self.jobs.clear();
    }

    #[inline(always)]
    fn fly<const ANY: bool>(&mut self) {
        let Self { simd, bvh, to_object, .. } = *self;
        let mut course = Course { simd, bvh, to_object, jobs: &self.jobs, next_job: 0, hits: &mut self.hits };
        for flight in self.flights.iter_mut() {
            flight.take_off(&mut course);
        }
        while !self.flights.iter().all(Flight::is_idle) {
            for flight in self.flights.iter_mut().filter(|flight| !flight.is_idle()) {
                flight.round::<S, ANY>(&mut course);
            }
        }
    }
}

#[inline(always)]
fn splat_row<S: Simd>(simd: S, Row(row): &Row) -> [Float<S>; 16] {
    let mut columns = [float(simd, 0.0); 16];
    for column in 0..16 {
        columns[column] = float(simd, row[column]);
    }
    columns
}
