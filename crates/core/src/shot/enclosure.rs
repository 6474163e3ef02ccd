//! Finds what the camera stands in.

use std::collections::BTreeMap;

use crate::bvh::{RayQuery, Tracer};
use crate::camera::CompiledCamera;
use crate::compiled::CompiledScene;
use crate::interior::{Interior, Passage};
use crate::medium::MediumId;
use crate::ray::{Ray, UNLIMITED};
use crate::sampling::{Decision, Sampler, warp};
use crate::scene::Settings;
use crate::simd::*;

/// A ray looks no farther than this many surfaces.
const MOST_CROSSINGS: usize = 256;
/// This many of sixteen rays must agree. A lone sheet gets about half of them.
const LEAST_VOTES: usize = 12;

/// A ray leaves a solid once more than it enters it, if it starts inside. Sixteen rays go all ways, and most of them must agree,
/// so that neither a crack nor a lone sheet decides.
pub fn camera_interior(scene: &CompiledScene, camera: &CompiledCamera, settings: &Settings) -> Interior {
    if !scene.has_interiors() {
        return Interior::outside(scene.own_medium.unwrap_or(MediumId::CLEAR));
    }
    let passages = SimdLevel::best().run(Survey { scene, camera, settings });
    let mut interior = Interior::outside(scene.own_medium.unwrap_or_else(|| medium_between_sheets(scene, &passages)));
    let mut depths = BTreeMap::new();
    for (ray, passages) in passages.iter().enumerate() {
        for &passage in passages {
            let Some(solid) = passage.solid else { continue };
            let (_, depths) = depths.entry(solid).or_insert((Passage { enters: true, ..passage }, [0; LANES]));
            depths[ray] += if passage.enters { -1 } else { 1 };
        }
    }
    for (way_in, mut depths) in depths.into_values() {
        depths.sort_unstable();
        for _ in 0..depths[LANES - LEAST_VOTES] {
            interior = interior.after(scene, way_in);
        }
    }
    interior
}

/// Open sheets can enclose a medium too. The first that a ray meets names what the ray is in.
fn medium_between_sheets(scene: &CompiledScene, passages: &[Vec<Passage>; LANES]) -> MediumId {
    let named = |passage: &Passage| {
        let sides = scene.materials.sides(passage.material);
        let medium = if passage.enters { sides.outer_medium.unwrap_or(MediumId::CLEAR) } else { sides.filling.medium };
        (sides.names_media && passage.solid.is_none()).then_some(medium)
    };
    let votes: Vec<MediumId> = passages.iter().filter_map(|passages| passages.iter().find_map(named)).collect();
    let is_agreed = |medium: &&MediumId| votes.iter().filter(|other| other == medium).count() >= LEAST_VOTES;
    votes.iter().find(is_agreed).copied().unwrap_or(MediumId::CLEAR)
}

/// Rays that go all ways from where the camera's rays start.
#[inline(always)]
pub fn rays_around_camera<S: Simd>(simd: S, camera: &CompiledCamera, settings: &Settings) -> Ray<S> {
    let [u, v, across, down] = Sampler::new(uint(simd, 0), lane_numbers(simd)).draw(Decision::Camera, uint(simd, 0));
    let seen = camera.central_ray(across * settings.width as f32, down * settings.height as f32);
    Ray { origin: seen.origin, direction: warp::sphere(u, v) }
}

/// Lists the surfaces that each of those rays passes.
struct Survey<'a> {
    scene: &'a CompiledScene,
    camera: &'a CompiledCamera,
    settings: &'a Settings,
}

impl Kernel for Survey<'_> {
    type Output = [Vec<Passage>; LANES];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let CompiledScene { geometry, bvh, .. } = self.scene;
        let mut tracer = Tracer::new(simd, bvh, geometry, false);
        let mut query = RayQuery::new(rays_around_camera(simd, self.camera, self.settings), float(simd, UNLIMITED));
        let mut searching = all_lanes(simd);
        let mut passages = Self::Output::default();
        for _ in 0..MOST_CROSSINGS {
            let hit = tracer.trace_block(&query, searching);
            searching &= hit.found();
            if !searching.any_true() {
                break;
            }
            let cosines = geometry.front_cosine(&query.ray, &hit, searching);
            for lane in set_bits(searching.to_bitmask()) {
                passages[lane].push(Passage::at(
                    self.scene,
                    hit.primitive[lane],
                    hit.instance[lane],
                    cosines[lane] > 0.0,
                ));
            }
            query = query.after(hit);
        }
        passages
    }
}
