//! Building the BVH and walking it, checked against brute force.

use std::cell::LazyCell;
use std::sync::Arc;

use burnish_core::glam::DVec3;
use burnish_core::kernels::{Rays, trace};
use burnish_core::scene::Mesh;
use burnish_core::{SimdLevel, World};
use criterion::Criterion;

use crate::shapes::{bounces, first_hit, scene_of, torus};
use crate::support::bench;

/// The tori have 20,000 and a million triangles.
const SIDES: [(&str, u32); 2] = [("20k", 100), ("1M", 708)];
const GRID: usize = 512;
const RAYS: usize = GRID * GRID;
const CHECKED_RAYS: usize = 24;

fn camera_rays() -> Vec<[DVec3; 2]> {
    let origin = DVec3::new(0.1, 4.0, 6.0);
    let place = |step: usize| (step as f64 + 0.5) / GRID as f64 * 6.0 - 3.0;
    (0..RAYS)
        .map(|pixel| [origin, (DVec3::new(place(pixel % GRID), 0.0, place(pixel / GRID)) - origin).normalize()])
        .collect()
}

/// Diffuse bounces from where the camera's rays hit.
fn bounce_rays(world: &World, mesh: &Mesh) -> Vec<[DVec3; 2]> {
    let rays = camera_rays();
    let hits = trace(world, SimdLevel::best(), &Rays::new(world, &rays), false);
    bounces(mesh, &rays.repeat(4), &hits.repeat(4)).take(RAYS).collect()
}

fn check(world: &World, mesh: &Mesh, rays: &[[DVec3; 2]], any_hit: bool) {
    let hits = trace(world, SimdLevel::best(), &Rays::new(world, rays), any_hit);
    assert_eq!(hits.len(), RAYS);
    let mut found = 0;
    for (&ray, got) in rays.iter().zip(hits).step_by(RAYS / CHECKED_RAYS) {
        let want = first_hit(mesh, ray);
        assert!(
            if any_hit { got.is_some() == want.is_some() } else { got == want },
            "{ray:?} hits {want:?}, not {got:?}"
        );
        found += usize::from(want.is_some());
    }
    assert!((1..CHECKED_RAYS).contains(&found), "the check must see both hits and misses");
}

pub fn rays(criterion: &mut Criterion) {
    for (size, side) in SIDES {
        let mesh = LazyCell::new(|| Arc::new(torus(side)));
        let world = LazyCell::new(|| World::new(&scene_of(&mesh)).expect("the scene is valid"));
        for (group, any_hit) in [("closest-hit", false), ("shadow", true)] {
            for kind in ["camera", "bounce"] {
                bench(criterion, &format!("{group}/{kind}-{size}"), RAYS as u64, || {
                    let rays = if kind == "camera" { camera_rays() } else { bounce_rays(&world, &mesh) };
                    let world = &*world;
                    check(world, &mesh, &rays, any_hit);
                    let rays = Rays::new(world, &rays);
                    move || trace(world, SimdLevel::best(), &rays, any_hit)
                });
            }
        }
    }
}

pub fn build(criterion: &mut Criterion) {
    for (size, side) in SIDES {
        bench(criterion, &format!("build/{size}"), (2 * side * side).into(), || {
            let mesh = Arc::new(torus(side));
            let scene = scene_of(&mesh);
            let build = move || World::new(&scene).expect("the scene is valid");
            check(&build(), &mesh, &camera_rays(), false);
            build
        });
    }
}
