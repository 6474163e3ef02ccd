//! Finds the medium that the camera stands in.

use crate::World;
use crate::bvh::{Query, Tracer};
use crate::geometry::Surface;
use crate::light::FAR;
use crate::material::{BOUNDS_MEDIA, SKY, Site};
use crate::sampling::{Decision, Sampler, warp};
use crate::shape::Ray;
use crate::simd::*;

/// A ray that has passed this many surfaces without meeting the edge of a medium is taken to be in none.
const MOST_CROSSINGS: usize = 256;
/// Of sixteen rays. A lone sheet gets about half of them.
const LEAST_VOTES: usize = 12;

/// The first edge of a medium that a ray meets tells what the ray is in. Sixteen rays go all ways, and most of them must
/// agree, so that neither a hole in a solid nor a lone sheet decides.
pub fn camera_medium(world: &World) -> u32 {
    if !world.materials.any_has(BOUNDS_MEDIA) {
        return SKY;
    }
    let media = SimdLevel::best().run(Media(world));
    media.into_iter().find(|medium| media.iter().filter(|&other| other == medium).count() >= LEAST_VOTES).unwrap_or(SKY)
}

/// Rays that go all ways from where the camera's rays start.
#[inline(always)]
pub fn rays_around_camera<S: Simd>(simd: S, world: &World) -> Ray<S> {
    let [u, v, across, down] = Sampler::new(uint(simd, 0), lane_numbers(simd)).draw(Decision::Camera, uint(simd, 0));
    let seen = world.lens.central_ray(across * world.settings.width as f32, down * world.settings.height as f32);
    Ray { origin: seen.origin, direction: warp::cone(float(simd, 2.0), u, v) }
}

struct Media<'a>(&'a World);

impl Kernel for Media<'_> {
    type Output = [u32; LANES];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> [u32; LANES] {
        let World { geometry, materials, bvh, .. } = self.0;
        let mut tracer = Tracer::new(simd, bvh, geometry, false);
        let mut query = Query::new(rays_around_camera(simd, self.0), float(simd, FAR));
        let mut searching = Mask::splat(simd, true);
        let mut media = uint(simd, SKY);
        for _ in 0..MOST_CROSSINGS {
            let hit = tracer.trace_block(&query, searching);
            searching &= hit.found();
            if !searching.any_true() {
                break;
            }
            let material = geometry.material(hit.primitive, hit.instance);
            let Surface { front, .. } = Site::new(geometry, materials, query.ray, hit, material, searching).surface;
            media = searching.select(materials.medium_after(material, front, media), media);
            searching &= !materials.have(material, BOUNDS_MEDIA);
            query = query.after(hit);
        }
        media.to_array()
    }
}
