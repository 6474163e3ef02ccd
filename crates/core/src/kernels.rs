//! Single stages of the bounce loop, for benchmarks. Renders need none of this, and it may change in any release.

use glam::DVec3;

use crate::World;
use crate::bvh::{RayQuery, Tracer};
use crate::light::Receivers;
use crate::ray::{NO_PRIMITIVE, Ray, UNLIMITED};
use crate::sampling::{Decision, Sampler};
use crate::simd::*;

/// Rays in a world's own space, sixteen to a block: the three coordinates of the origins, and of the directions.
pub struct Rays(Vec<[[f32; LANES]; 6]>);

impl Rays {
    /// From origins and unit directions. Any after the last whole sixteen are left out.
    pub fn new(world: &World, rays: &[[DVec3; 2]]) -> Self {
        let numbers = |[origin, direction]: [DVec3; 2]| {
            [world.scene().space.point(origin), direction].map(|vector| vector.as_vec3().to_array())
        };
        let block =
            |rays: &[_; LANES]| std::array::from_fn(|column| rays.map(|ray| numbers(ray).as_flattened()[column]));
        Self(rays.as_chunks().0.iter().map(block).collect())
    }
}

/// The primitive that each ray hits first. With `any_hit`, only whether there is one counts.
pub fn trace(world: &World, level: SimdLevel, rays: &Rays, any_hit: bool) -> Vec<Option<u32>> {
    struct Trace<'a>(&'a World, &'a Rays, bool);
    impl Kernel for Trace<'_> {
        type Output = Vec<Option<u32>>;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Self::Output {
            let Self(world, Rays(blocks), any_hit) = self;
            let mut tracer = Tracer::new(simd, &world.scene().bvh, &world.scene().geometry, any_hit);
            let mut found = Vec::with_capacity(blocks.len() * LANES);
            for wave in blocks.chunks(WAVE / LANES) {
                for (index, block) in wave.iter().enumerate() {
                    let mut columns = [float(simd, 0.0); 6];
                    for column in 0..6 {
                        columns[column] = Float::simd_from(simd, block[column]);
                    }
                    let ray =
                        Ray { origin: Vec3::from_columns(&columns, 0), direction: Vec3::from_columns(&columns, 3) };
                    tracer.submit(
                        index * LANES,
                        RayQuery::new(ray, float(simd, UNLIMITED)),
                        all_lanes(simd),
                        all_lanes(simd),
                    );
                }
                tracer.finish();
                for index in 0..wave.len() {
                    let primitives = tracer.hits.block(simd, index * LANES).primitive.to_array();
                    found.extend(primitives.map(|primitive| (primitive != NO_PRIMITIVE).then_some(primitive)));
                }
            }
            found
        }
    }
    level.run(Trace(world, rays, any_hit))
}

/// The mean product of the coordinates of this many points in the cube, drawn as for this bounce.
pub fn mean_of_sample_points(level: SimdLevel, count: u32, bounce: u32) -> f64 {
    struct Draw(u32, u32);
    impl Kernel for Draw {
        type Output = f64;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> f64 {
            let Self(count, bounce) = self;
            let mut sum = float(simd, 0.0);
            for first in (0..count).step_by(LANES) {
                let sampler = Sampler::new(uint(simd, 1), lane_numbers(simd) + first);
                let [u, v, w] = sampler.draw(Decision::Scatter, uint(simd, bounce));
                sum += u * v * w;
            }
            mean(sum, count)
        }
    }
    level.run(Draw(count, bounce))
}

/// The irradiance that the near lights give a point which faces +Y, from this many light samples without shadow rays.
pub fn sampled_irradiance(world: &World, level: SimdLevel, point: DVec3, count: u32) -> f64 {
    struct Choose<'a>(&'a World, DVec3, u32);
    impl Kernel for Choose<'_> {
        type Output = f64;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> f64 {
            let Self(world, point, count) = self;
            let position = Vec3::splat(simd, world.scene().space.point(point).as_vec3());
            let receivers = Receivers::new(position, Vec3::splat(simd, [0.0, 1.0, 0.0]));
            let mut sum = float(simd, 0.0);
            for first in (0..count).step_by(LANES) {
                let numbers =
                    Sampler::new(uint(simd, 1), lane_numbers(simd) + first).draw(Decision::LocalLight, uint(simd, 0));
                let sample = world.scene().local_lights().sample_li(&receivers, numbers, all_lanes(simd));
                sum += sample.weight.mean() * sample.wi.y.at_least(0.0);
            }
            mean(sum, count)
        }
    }
    level.run(Choose(world, point, count))
}

#[inline(always)]
fn mean<S: Simd>(sums: Float<S>, count: u32) -> f64 {
    sums.to_array().into_iter().map(f64::from).sum::<f64>() / f64::from(count)
}
