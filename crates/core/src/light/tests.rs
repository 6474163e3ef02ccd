//! Light sampling against the pdfs that rays find, which multiple importance sampling relies on.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};

use super::distant::Target;
use super::environment_map::EnvironmentMap;
use super::{DistantLights, EmissionSample, Receivers};
use crate::bvh::{RayQuery, Tracer};
use crate::compiled::CompiledScene;
use crate::material::ShadingPoint;
use crate::ray::{Ray, UNLIMITED};
use crate::sampling::chi_square::assert_samples_follow;
use crate::sampling::{Decision, Sampler};
use crate::scene::{Environment, Image, Lamp, Light, Material, Mesh, Object, Pixels, Scene, Shape, Sun};
use crate::simd::*;

/// The lights are seen from the origin, by a receiver that faces `normal`. None may hide another.
fn check_local(name: &str, normal: [f32; 3], objects: Vec<Object>) {
    let simd = test_simd();
    let scene = CompiledScene::new(&Scene { objects, ..Scene::default() }).unwrap();
    let lights = scene.local_lights();
    let origin = Vec3::zero(simd);
    let receivers = Receivers::new(origin, Vec3::splat(simd, normal));
    let all = all_lanes(simd);
    let mut tracer = Tracer::new(simd, &scene.bvh, &scene.geometry, false);
    let mut pdf = |direction| {
        let hit = tracer.trace_block(&RayQuery::new(Ray { origin, direction }, float(simd, UNLIMITED)), all);
        lights.pdf_li(&receivers, direction, hit, all, hit.found()).only(hit.found())
    };
    let sample = |numbers| lights.sample_li(&receivers, numbers, all);
    let spread = sample([0.37, 0.61, 0.83].map(|step| (to_float(lane_numbers(simd)) + 1.0) * step * 0.07));
    let agrees = (pdf(spread.wi) / spread.pdf - 1.0).abs().simd_lt(1e-3);
    assert!((agrees | !spread.weight.is_lit()).all_true(), "{name}: a sample's pdf is not the one that a ray finds");
    assert_samples_follow(name, simd, |numbers| (sample(numbers).wi, sample(numbers).weight.is_lit()), pdf);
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
fn single_lights_are_sampled_with_their_pdf() {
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
fn the_tree_chooses_with_the_probability_that_it_reports() {
    let tile = |index: u8| {
        let corner = [1.0, f64::from(index % 7) * 0.4 - 1.5, f64::from(index / 7) * 0.4 - 1.2];
        Object::new(quad(corner, [0.0, 0.0, 0.39], [0.0, 0.39, 0.0]), Material::light(1.0 + f32::from(index % 5)))
    };
    check_local("49 quads", [0.6, 0.8, 0.0], (0..49).map(tile).collect());
    check_local("a mesh", [0.0; 3], vec![placed(glowing(sheet(20), 1.0), [3.0; 3], 1.3, [0.7, -1.0, 1.5])]);
}

#[test]
fn instanced_lights_are_sampled_with_their_pdf() {
    let shape = sheet(40);
    let ball = Shape::Sphere { center: DVec3::new(0.0, 3.0, 0.0), radius: 1.0 };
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
fn a_map_is_sampled_with_its_pdf() {
    let simd = test_simd();
    let all = Mask::splat(test_simd(), true);
    // The second is larger than the grid that it is sampled by.
    for (width, height) in [(23, 9), (2500, 40)] {
        let map = EnvironmentMap::new(&blotchy(width, height), 1.0, 40.0);
        let sample = |[u, v, _]: [Float<_>; 3]| (map.sample(u, v, all).0, all);
        assert_samples_follow("map", simd, sample, |direction| map.evaluate(direction, all, all).1);
    }
}

#[test]
fn suns_are_sampled_evenly_over_their_discs_by_the_roots_of_their_powers() {
    let simd = test_simd();
    let all = Mask::splat(test_simd(), true);
    let sun = |direction, irradiance: f32| {
        Light::Sun(Sun { direction, irradiance: glam::Vec3::splat(irradiance), angle: 80.0 })
    };
    let scene = Scene {
        lights: vec![sun(DVec3::X, 1.0), sun(DVec3::NEG_Y, 9.0)],
        environment: Environment::default(),
        ..Scene::default()
    };
    let distant = DistantLights::new(&scene);
    let edge = libm::cosf(40f32.to_radians());
    let within =
        |cos: Float<_>, pmf: f32| float(simd, pmf / (std::f32::consts::TAU * (1.0 - edge))).only(cos.simd_gt(edge));
    let pdf = |direction: Vec3<_>| within(-direction.x, 0.25) + within(direction.y, 0.75);
    assert_samples_follow("suns", simd, |point| (distant.sample_li(point, all).wi, all), pdf);
    assert_samples_follow(
        "their own pdf",
        simd,
        |point| (distant.sample_li(point, all).wi, all),
        |wi| distant.pdf_li(wi, all),
    );
}

/// The mean weight of many emitted rays, for which `check` holds too.
fn mean_power<S: Simd>(
    simd: S,
    emit: impl Fn([Float<S>; 3], [Float<S>; 3]) -> EmissionSample<S>,
    mut check: impl FnMut(&EmissionSample<S>),
) -> f32 {
    const BLOCKS: u32 = 512;
    let power = |block: u32| {
        let sampler = Sampler::new(uint(simd, 3), lane_numbers(simd) + block * 16);
        let [first, second] =
            [Decision::LocalLight, Decision::Scatter].map(|decision| sampler.draw(decision, uint(simd, 0)));
        let sample = emit(first, second);
        check(&sample);
        sample.weight.g.iter().sum::<f32>()
    };
    (0..BLOCKS).map(power).sum::<f32>() / (16 * BLOCKS) as f32
}

#[test]
fn local_lights_emit_their_power_with_the_pdfs_that_they_report() {
    use std::f32::consts::PI;

    let simd = test_simd();
    let all = all_lanes(simd);
    let ball = Shape::Sphere { center: DVec3::ZERO, radius: 1.0 };
    let mesh = sheet(40);
    // A spheroid with the axes 1, 1 and 2 has an area of 2π (1 + 4π / √27).
    let spheroid = 2.0 * PI * (1.0 + 4.0 * PI / 27f32.sqrt());
    let lights = [
        (vec![Object::new(quad([0.0; 3], [2.0, 0.0, 0.0], [0.5, 1.5, 0.0]), Material::light(2.0))], 3.0 * 2.0 * PI),
        (vec![placed(Object::new(ball.clone(), Material::light(1.0)), [1.0, 2.0, -1.0], 0.3, [0.0; 3])], spheroid * PI),
        (
            vec![
                placed(glowing(mesh.clone(), 1.0), [2.0, 1.5, 1.0], 1.5, [4.0, -1.0, 1.0]),
                placed(glowing(mesh, 3.0), [-1.0, 2.5, 4.0], 1.7, [-4.0, -1.5, -0.5]),
                Object::new(ball, Material::light(0.5)),
            ],
            (2.0 * (3.0 + 2.5 * 3.0) + 4.0 * PI * 0.5) * PI,
        ),
    ];
    for (objects, power) in lights {
        let scene = CompiledScene::new(&Scene { objects, ..Scene::default() }).unwrap();
        let mut tracer = Tracer::new(simd, &scene.bvh, &scene.geometry, false);
        let mut disagreeing = 0;
        let look_back = |sample: &EmissionSample<_>| {
            let ray = Ray { origin: sample.ray.at(float(simd, 0.01)), direction: -sample.ray.direction };
            let hit = tracer.trace_block(&RayQuery::new(ray, float(simd, UNLIMITED)), all);
            let surface = ShadingPoint::new(
                &scene.geometry,
                &scene.materials,
                &ray,
                &hit,
                scene.geometry.material(hit),
                hit.found(),
            )
            .surface;
            let normal = surface.geometric_normal.flip_unless(surface.front_face);
            let pdf = scene.local_lights().pdf_le(hit, normal, sample.ray.direction, hit.found());
            let ratio = pdf.position * pdf.direction / (sample.pdf.position * sample.pdf.direction);
            disagreeing += count_lanes(!(ratio - 1.0).abs().simd_lt(1e-2));
        };
        let emitted =
            mean_power(simd, |place, direction| scene.local_lights().sample_le(place, direction, all), look_back);
        let emitted = emitted / (scene.space.scale * scene.space.scale) as f32;
        // A ray that grazes a surface may be traced back to a neighbouring triangle.
        assert!(
            (emitted / power - 1.0).abs() < 0.01 && disagreeing < 40,
            "{emitted}, not {power}; {disagreeing} disagree"
        );
    }
    let point = Lamp { position: DVec3::ONE, intensity: glam::Vec3::splat(3.0), radius: 0.0, spot: None, range: None };
    let scene = CompiledScene::new(&Scene { lights: vec![Light::Lamp(point)], ..Scene::default() }).unwrap();
    let emitted = mean_power(simd, |place, direction| scene.local_lights().sample_le(place, direction, all), |_| {});
    assert!((emitted / (12.0 * PI) - 1.0).abs() < 1e-3);
}

#[test]
fn a_sun_emits_its_irradiance_over_the_outline_of_its_target() {
    let simd = test_simd();
    let all = all_lanes(simd);
    let sun = Sun { direction: DVec3::new(1.0, -2.0, 0.5), irradiance: glam::Vec3::splat(2.0), angle: 1.0 };
    let distant = DistantLights::new(&Scene { lights: vec![Light::Sun(sun)], ..Scene::default() });
    let target = Target { center: glam::Vec3::ONE, radius: 3.0 };
    let check = |EmissionSample { ray, pdf, .. }: &EmissionSample<_>| {
        let to_center = Vec3::splat(simd, target.center) - ray.origin;
        assert!(to_center.across(ray.direction).length().simd_le(3.001).all_true());
        assert!((to_center.dot(ray.direction) - 3.0).abs().simd_lt(1e-4).all_true());
        let reported = distant.pdf_le(target, ray.direction, all);
        assert!(count_lanes(reported.direction.simd_eq(pdf.direction) & reported.position.simd_eq(pdf.position)) >= 15);
    };
    let emitted = mean_power(simd, |direction, [u, v, _]| distant.sample_le(target, direction, [u, v], all), check);
    assert!((emitted / (2.0 * 9.0 * std::f32::consts::PI) - 1.0).abs() < 1e-3);
}
