//! Light sampling against the pdfs that rays find, which multiple importance sampling relies on.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};

use super::environment_map::EnvironmentMap;
use super::{Aim, DISTANT_GROUP, DistantLights, EmissionSample, Emitter, GROUPS, Receivers, Target};
use crate::aabb::Aabb;
use crate::bvh::{RayQuery, Tracer};
use crate::compiled::CompiledScene;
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
}

/// It heads for two balls, which overlap, from all the lights that there are.
fn some_aim(scene: &CompiledScene) -> Aim {
    let mut aim = Aim {
        scene_bounds: Aabb::new(glam::Vec3A::splat(-2.0), glam::Vec3A::splat(2.0)),
        targets: Default::default(),
        group_pmfs: [0.0; GROUPS],
        target_pmfs: [std::array::from_fn(|target| [0.6, 0.1, 0.3].get(target).copied().unwrap_or(0.0)); GROUPS],
    };
    aim.targets[..3].copy_from_slice(&[
        Target { center: [1.0; 3], radius: 3.0 },
        Target { center: [0.5, 1.0, 2.0], radius: 0.4 },
        Target { center: [0.0, 1.0, 1.5], radius: 1.0 },
    ]);
    let branches = scene.light_hierarchy.branch_pmfs().map(|pmf| f32::from(pmf > 0.0));
    aim.group_pmfs[..LANES]
        .copy_from_slice(&branches.map(|has_lights| has_lights / branches.iter().sum::<f32>().max(1.0)));
    aim.group_pmfs[DISTANT_GROUP] = f32::from(scene.distant_lights.is_sampled());
    aim
}

/// The mean weight of many emitted rays, for which `check` holds too.
fn mean_power<S: Simd>(simd: S, emitter: Emitter, mut check: impl FnMut(&EmissionSample<S>)) -> f32 {
    const BLOCKS: u32 = 2048;
    let power = |block: u32| {
        let sampler = Sampler::new(uint(simd, 3), lane_numbers(simd) + block * 16);
        let [first, second] =
            [Decision::LocalLight, Decision::Scatter].map(|decision| sampler.draw(decision, uint(simd, 0)));
        let sample = emitter.sample_le(first, second, all_lanes(simd));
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
        let aim = some_aim(&scene);
        let mut disagreeing = 0;
        let look_back = |sample: &EmissionSample<_>| {
            let ray = Ray { origin: sample.ray.at(float(simd, 0.01)), direction: -sample.ray.direction };
            let hit = tracer.trace_block(&RayQuery::new(ray, float(simd, UNLIMITED)), all);
            let specular = float(simd, 0.0);
            let ratio = scene.emitter(&aim).local_odds(&ray, &hit, specular, hit.found()) / sample.odds.total(specular);
            disagreeing += count_lanes(sample.weight.is_lit() & !(ratio - 1.0).abs().simd_lt(1e-2));
        };
        let emitted = mean_power(simd, scene.emitter(&aim), look_back);
        let emitted = emitted / (scene.space.scale * scene.space.scale) as f32;
        // A ray that grazes a surface may be traced back to a neighbouring triangle.
        assert!(
            (emitted / power - 1.0).abs() < 0.01 && disagreeing < 160,
            "{emitted}, not {power}; {disagreeing} disagree"
        );
    }
    let point = Lamp { position: DVec3::ONE, intensity: glam::Vec3::splat(3.0), radius: 0.0, spot: None, range: None };
    let scene = CompiledScene::new(&Scene { lights: vec![Light::Lamp(point)], ..Scene::default() }).unwrap();
    assert!((mean_power(simd, scene.emitter(&some_aim(&scene)), |_| {}) / (12.0 * PI) - 1.0).abs() < 3e-3);
}

#[test]
fn aimed_light_leaves_with_its_pdf() {
    let simd = test_simd();
    let all = all_lanes(simd);
    let point = Lamp { position: DVec3::ZERO, intensity: glam::Vec3::ONE, radius: 0.0, spot: None, range: None };
    let speck = || quad([0.0; 3], [1e-4, 0.0, 0.0], [0.0, 1e-4, 0.0]);
    let scenes = [
        ("a point", Scene { lights: vec![Light::Lamp(point)], ..Scene::default() }),
        ("one side", Scene { objects: vec![Object::new(speck(), Material::light(1.0))], ..Scene::default() }),
        ("two sides", Scene { objects: vec![glowing(speck(), 1.0)], ..Scene::default() }),
    ];
    for (name, mut scene) in scenes {
        // This keeps the light small in render space, so that the targets look alike from all of it.
        scene.objects.push(Object::new(Shape::Sphere { center: DVec3::ZERO, radius: 1.0 }, Material::diffuse(0.5)));
        let scene = CompiledScene::new(&scene).unwrap();
        let aim = some_aim(&scene);
        let emit = |numbers| scene.emitter(&aim).sample_le(numbers, [float(simd, 0.5); 3], all);
        let EmissionSample { ray: Ray { origin, .. }, group, .. } = emit([float(simd, 0.0); 3]);
        let natural_pdf = |direction: Vec3<_>| match name {
            "a point" => float(simd, 0.25),
            "one side" => direction.z.at_least(0.0),
            _ => direction.z.abs() * 0.5,
        };
        assert_samples_follow(
            name,
            simd,
            |numbers| (emit(numbers).ray.direction, all),
            |direction| {
                let natural_pdf = natural_pdf(direction) / std::f32::consts::PI;
                aim.direction_pdf(group, Ray { origin, direction }, natural_pdf, uint(simd, u32::MAX))
            },
        );
    }
}

#[test]
fn a_sun_emits_its_irradiance_over_the_outline_of_the_scene() {
    let sun = Sun { direction: DVec3::new(1.0, -2.0, 0.5), irradiance: glam::Vec3::splat(2.0), angle: 1.0 };
    let scene = CompiledScene::new(&Scene { lights: vec![Light::Sun(sun)], ..Scene::default() }).unwrap();
    let starts_outside =
        |sample: &EmissionSample<_>| assert!(sample.ray.origin.abs().max_component().simd_gt(2.0).all_true());
    let emitted = mean_power(test_simd(), scene.emitter(&some_aim(&scene)), starts_outside);
    assert!((emitted / (2.0 * 9.0 * std::f32::consts::PI) - 1.0).abs() < 3e-3, "{emitted}");
}
