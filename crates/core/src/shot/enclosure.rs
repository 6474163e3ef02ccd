//! Finds the medium that the camera stands in.

use crate::bvh::{RayQuery, Tracer};
use crate::camera::CompiledCamera;
use crate::compiled::CompiledScene;
use crate::material::{RareFlags, ShadingPoint};
use crate::medium::{MediumId, MediumIds};
use crate::ray::{Ray, UNLIMITED};
use crate::sampling::{Decision, Sampler, warp};
use crate::scene::Settings;
use crate::simd::*;

/// A ray that has passed this many surfaces without meeting the edge of a medium is taken to be in none.
const MOST_CROSSINGS: usize = 256;
/// This many of sixteen rays must agree. A lone sheet gets about half of them.
const LEAST_VOTES: usize = 12;

/// The first edge of a medium that a ray meets tells what the ray is in. Sixteen rays go all ways, and most of them must
/// agree, so that neither a hole in a solid nor a lone sheet decides.
pub fn camera_medium(scene: &CompiledScene, camera: &CompiledCamera, settings: &Settings) -> MediumId {
    if !scene.materials.any_has_rare(RareFlags::BOUNDS_MEDIA) {
        return MediumId::CLEAR;
    }
    let votes = SimdLevel::best().run(Votes { scene, camera, settings });
    let is_agreed = |medium: &u32| votes.iter().filter(|&other| other == medium).count() >= LEAST_VOTES;
    votes.into_iter().find(is_agreed).map_or(MediumId::CLEAR, MediumId)
}

/// Rays that go all ways from where the camera's rays start.
#[inline(always)]
pub fn rays_around_camera<S: Simd>(simd: S, camera: &CompiledCamera, settings: &Settings) -> Ray<S> {
    let [u, v, across, down] = Sampler::new(uint(simd, 0), lane_numbers(simd)).draw(Decision::Camera, uint(simd, 0));
    let seen = camera.central_ray(across * settings.width as f32, down * settings.height as f32);
    Ray { origin: seen.origin, direction: warp::sphere(u, v) }
}

struct Votes<'a> {
    scene: &'a CompiledScene,
    camera: &'a CompiledCamera,
    settings: &'a Settings,
}

impl Kernel for Votes<'_> {
    type Output = [u32; LANES];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> [u32; LANES] {
        let CompiledScene { geometry, materials, bvh, .. } = self.scene;
        let mut tracer = Tracer::new(simd, bvh, geometry, false);
        let mut query = RayQuery::new(rays_around_camera(simd, self.camera, self.settings), float(simd, UNLIMITED));
        let mut searching = all_lanes(simd);
        let mut media = MediumIds::splat(simd, MediumId::CLEAR);
        for _ in 0..MOST_CROSSINGS {
            let hit = tracer.trace_block(&query, searching);
            searching &= hit.found();
            if !searching.any_true() {
                break;
            }
            let material = geometry.material(hit);
            let front_face =
                ShadingPoint::new(geometry, materials, &query.ray, &hit, material, searching).surface.front_face;
            media = MediumIds::select(searching, materials.medium_after(material, front_face, media), media);
            searching &= !materials.have_rare(material, RareFlags::BOUNDS_MEDIA);
            query = query.after(hit);
        }
        media.rows.to_array()
    }
}
