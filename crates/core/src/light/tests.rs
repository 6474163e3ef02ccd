//! Light sampling against the densities that rays find, which multiple importance sampling relies on.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};

use super::FAR;
use super::map::Map;
use crate::World;
use crate::bvh::{Query, Tracer};
use crate::sampling::chi_square::assert_samples_follow;
use crate::scene::{Environment, Image, Light, Material, Mesh, Object, Pixels, Scene, Shape, Sun};
use crate::shape::Ray;
use crate::simd::*;

/// The lights are seen from the origin, by a receiver that faces `normal`. None may hide another.
fn check_local(name: &str, normal: [f32; 3], objects: Vec<Object>) {
    let simd = test_simd();
    let World { geometry, materials, bvh, local, .. } = &World::new(&Scene { objects, ..Scene::default() }).unwrap();
    let (origin, normal, all) = (Vec3::zero(simd), Vec3::splat(simd, normal), Mask::splat(simd, true));
    let mut tracer = Tracer::new(simd, bvh, geometry, false);
    let mut density = |direction| {
        let ray = Ray { origin, direction };
        tracer.submit(0, Query::new(ray, float(simd, FAR)), all, all);
        tracer.finish();
        let hit = tracer.hits.block(simd, 0);
        local.density(geometry, ray, normal, hit, !all, hit.found()).only(hit.found())
    };
    let sample = |point| local.sample((geometry, materials), origin, normal, point, all);
    let spread = sample([0.37, 0.61, 0.83].map(|step| (to_float(lane_numbers(simd)) + 1.0) * step * 0.07));
    let agrees = (density(spread.direction) / spread.density - 1.0).abs().simd_lt(1e-3);
    assert!(
        (agrees | spread.weight.x.simd_eq(0.0)).all_true(),
        "{name}: a sample's density is not the one that a ray finds"
    );
    assert_samples_follow(name, simd, |point| (sample(point).direction, sample(point).weight.x.simd_gt(0.0)), density);
}

fn glowing(shape: Shape, radiance: f32) -> Object {
    Object::new(shape, Material { two_sided: true, ..Material::light(radiance) })
}

fn quad(corner: [f64; 3], u: [f64; 3], v: [f64; 3]) -> Shape {
    Shape::Quad { corner: corner.into(), u: u.into(), v: v.into() }
}

/// A unit square of uneven triangles in the plane z = 0.
fn sheet(cells: u32) -> Shape {
    let place = |step: u32| (step as f32 / cells as f32) * (0.5 + 0.5 * step as f32 / cells as f32);
    let positions = (0..=cells).flat_map(|y| (0..=cells).map(move |x| [place(x), place(y), 0.0])).collect();
    let corners = (0..cells).flat_map(|y| (0..cells).map(move |x| y * (cells + 1) + x));
    let triangles =
        corners.flat_map(|at| [[at, at + 1, at + cells + 2], [at, at + cells + 2, at + cells + 1]]).collect();
    Shape::Mesh { mesh: Arc::new(Mesh { positions, triangles, ..Mesh::default() }), smooth: None }
}

fn placed(object: Object, scale: [f64; 3], turn: f64, translation: [f64; 3]) -> Object {
    Object {
        transform: DAffine3::from_scale_rotation_translation(
            scale.into(),
            DQuat::from_rotation_y(turn),
            translation.into(),
        ),
        ..object
    }
}

#[test]
fn single_lights_are_sampled_with_their_density() {
    let ball = Shape::Sphere { center: DVec3::new(1.5, 0.5, 0.3), radius: 1.0 };
    let lights = [
        ("sphere", glowing(ball.clone(), 1.0)),
        ("ellipsoid", placed(glowing(ball, 1.0), [1.0, 3.0, -0.6], 0.4, [0.0; 3])),
        ("near rectangle", glowing(quad([0.4, -0.3, -1.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.5]), 1.0)),
        ("rectangle to one side", glowing(quad([1.0, 0.3, 0.2], [0.0, 3.0, 0.0], [0.0, 0.0, 4.0]), 1.0)),
        ("far rectangle", glowing(quad([3.0, -0.7, -0.6], [0.0, 1.5, 0.0], [0.0, 0.0, 1.3]), 1.0)),
        (
            "mirrored parallelogram",
            placed(
                glowing(quad([1.0, -1.0, -1.0], [0.0, 2.0, 0.7], [0.3, 0.0, 1.5]), 1.0),
                [-1.0, 1.0, 1.0],
                0.0,
                [0.0; 3],
            ),
        ),
    ];
    lights.into_iter().for_each(|(name, light)| check_local(name, [0.0; 3], vec![light]));
}

#[test]
fn the_tree_chooses_with_the_chance_that_it_reports() {
    let tile = |index: u8| {
        let corner = [1.0, f64::from(index % 7) * 0.4 - 1.5, f64::from(index / 7) * 0.4 - 1.2];
        Object::new(quad(corner, [0.0, 0.0, 0.39], [0.0, 0.39, 0.0]), Material::light(1.0 + f32::from(index % 5)))
    };
    check_local("49 quads", [0.6, 0.8, 0.0], (0..49).map(tile).collect());
    check_local("a mesh", [0.0; 3], vec![placed(glowing(sheet(20), 1.0), [3.0; 3], 1.3, [0.7, -1.0, 1.5])]);
}

#[test]
fn instanced_lights_are_sampled_with_their_density() {
    let (shape, ball) = (sheet(40), Shape::Sphere { center: DVec3::new(0.0, 3.0, 0.0), radius: 1.0 });
    let objects = vec![
        placed(glowing(shape.clone(), 1.0), [2.0, 1.5, 1.0], 1.5, [1.0, -1.0, 1.0]),
        placed(glowing(shape, 3.0), [-1.0, 2.5, 4.0], 1.7, [-1.0, -1.5, -0.5]),
        glowing(ball, 2.0),
    ];
    check_local("instances", [0.0; 3], objects);
}

fn blotchy(width: u32, height: u32) -> Arc<Image> {
    let value = |pixel: u32| {
        if (pixel % width * 7 / width + pixel / width * 5 / height).is_multiple_of(3) {
            2.0 + (pixel % 5) as f32
        } else {
            0.2
        }
    };
    Arc::new(Image { width, height, channels: 1, pixels: Pixels::F32((0..width * height).map(value).collect()) })
}

#[test]
fn a_map_is_sampled_with_its_density() {
    let (simd, all) = (test_simd(), Mask::splat(test_simd(), true));
    // The second is larger than the grid that it is sampled by.
    for (width, height) in [(23, 9), (2500, 40)] {
        let map = Map::new(&blotchy(width, height), 1.0, 40.0);
        let sample = |[u, v, _]: [Float<_>; 3]| (map.sample(u, v, all).0, all);
        assert_samples_follow("map", simd, sample, |direction| map.evaluate(direction, all, all).1);
    }
}

#[test]
fn suns_are_sampled_evenly_over_their_discs_by_the_roots_of_their_powers() {
    let (simd, all) = (test_simd(), Mask::splat(test_simd(), true));
    let sun = |direction, irradiance: f32| {
        Light::Sun(Sun { direction, irradiance: glam::Vec3::splat(irradiance), angle: 80.0 })
    };
    let scene = Scene {
        lights: vec![sun(DVec3::X, 1.0), sun(DVec3::NEG_Y, 9.0)],
        environment: Environment::default(),
        ..Scene::default()
    };
    let (distant, edge) = (super::Distant::new(&scene), libm::cosf(40f32.to_radians()));
    let within = |cos: Float<_>, chance: f32| {
        float(simd, chance / (std::f32::consts::TAU * (1.0 - edge))).only(cos.simd_gt(edge))
    };
    let density = |direction: Vec3<_>| within(-direction.x, 0.25) + within(direction.y, 0.75);
    assert_samples_follow("suns", simd, |point| (distant.sample(point, all).direction, all), density);
}
