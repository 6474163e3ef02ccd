//! The trees against brute force in double precision, and rays aimed at the cracks between primitives.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{RayQuery, Tracer};
use crate::CompiledScene;
use crate::ray::{NO_PRIMITIVE, Ray, UNLIMITED};
use crate::scene::{Material, Mesh, Object, Scene, Shape};
use crate::simd::*;

type TestRay = (DVec3, DVec3);

fn query<S: Simd>(simd: S, scene: &CompiledScene, block: &[TestRay], t_max: f64) -> RayQuery<S> {
    let lanes = |part: &dyn Fn(&TestRay) -> DVec3| {
        Vec3::from_columns(
            &[0, 1, 2].map(|axis| Float::from_fn(simd, |lane| part(&block[lane % block.len()])[axis] as f32)),
            0,
        )
    };
    let ray = Ray { origin: lanes(&|ray| scene.space.point(ray.0)), direction: lanes(&|ray| ray.1.normalize()) };
    RayQuery::new(ray, float(simd, ((t_max * scene.space.scale) as f32).min(UNLIMITED)))
}

/// The distance to each ray's hit in scene units, with its primitive.
fn trace(objects: Vec<Object>, rays: &[TestRay], t_max: f64, any_hit: bool) -> Vec<Option<(f64, u32)>> {
    let simd = test_simd();
    let scene = CompiledScene::new(&Scene { objects, ..Scene::default() }).unwrap();
    let mut tracer = Tracer::new(simd, &scene.bvh, &scene.geometry, any_hit);
    let mut found = Vec::new();
    for wave in rays.chunks(WAVE) {
        for (start, block) in (0..).step_by(LANES).zip(wave.chunks(LANES)) {
            let query = query(simd, &scene, block, t_max);
            let all = all_lanes(simd);
            tracer.submit(start, query, all, all);
        }
        tracer.finish();
        found.extend((0..wave.len()).map(|slot| {
            let hit = tracer.hits.gather(uint(simd, slot as u32));
            (hit.primitive[0] != NO_PRIMITIVE)
                .then(|| (f64::from(hit.distance[0]) / scene.space.scale, hit.primitive[0]))
        }));
    }
    found
}

fn brute_force(objects: &[Object], (origin, direction): TestRay) -> Option<f64> {
    let mut distances = Vec::new();
    for Object { shape, transform, .. } in objects {
        let origin = transform.inverse().transform_point3(origin);
        let direction = transform.inverse().transform_vector3(direction.normalize());
        let on_plane =
            |corner: DVec3, u: DVec3, v: DVec3| glam::DMat3::from_cols(u, v, -direction).inverse() * (origin - corner);
        match shape {
            Shape::Sphere { center, radius } => {
                let a = direction.length_squared();
                let b = direction.dot(origin - center);
                let c = origin.distance_squared(*center) - radius * radius;
                distances.extend([-1.0, 1.0].map(|sign| (-b + sign * (b * b - a * c).sqrt()) / a));
            }
            Shape::Quad { corner, u, v } => {
                distances.extend(
                    Some(on_plane(*corner, *u, *v))
                        .filter(|at| at.x.min(at.y) >= 0.0 && at.x.max(at.y) <= 1.0)
                        .map(|at| at.z),
                );
            }
            Shape::Box { min, max } => {
                let (low, high) = ((min - origin) / direction, (max - origin) / direction);
                let (enter, leave) = (low.min(high).max_element(), low.max(high).min_element());
                distances.extend([enter, leave].into_iter().filter(|_| enter <= leave));
            }
            Shape::Mesh { mesh, .. } => {
                let corners = mesh.triangles.iter().map(|triangle| {
                    triangle.map(|vertex| glam::Vec3::from(mesh.positions[vertex as usize]).as_dvec3())
                });
                let places = corners.map(|[a, b, c]| on_plane(a, b - a, c - a));
                distances.extend(places.filter(|at| at.x.min(at.y) >= 0.0 && at.x + at.y <= 1.0).map(|at| at.z));
            }
        }
    }
    distances.into_iter().filter(|&distance| distance > 0.0).reduce(f64::min)
}

fn point(random: &mut Xoshiro256PlusPlus, extent: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.random_range(-extent..extent)))
}

fn mesh(positions: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Shape {
    let positions = positions.iter().map(|position| position.as_vec3().into()).collect();
    Shape::Mesh { mesh: Arc::new(Mesh { positions, triangles, ..Mesh::default() }), smooth: None }
}

fn soup(random: &mut Xoshiro256PlusPlus, count: u32, size: f64) -> Shape {
    let centers: Vec<DVec3> = (0..count).map(|_| point(random, 1.0)).collect();
    let positions = centers.iter().flat_map(|center| [center; 3]).map(|center| center + point(random, size)).collect();
    mesh(positions, (0..count).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect())
}

fn plain(shape: Shape) -> Object {
    Object::new(shape, Material::default())
}

fn assert_matches_brute_force(objects: &[Object], rays: &[TestRay]) {
    let nearest = trace(objects.into(), rays, f64::INFINITY, false);
    let blocked = trace(objects.into(), rays, 2.0, true);
    for ((ray, found), blocked) in rays.iter().zip(&nearest).zip(blocked) {
        let truth = brute_force(objects, *ray);
        let found = found.map(|hit| hit.0);
        assert!(
            found.zip(truth).map_or(found == truth, |(a, b)| (a - b).abs() < 1e-3),
            "{ray:?} hit at {found:?}, not {truth:?}"
        );
        assert_eq!(blocked.is_some(), truth.is_some_and(|distance| distance < 2.0), "{ray:?}");
    }
    assert!(nearest.iter().flatten().count() > rays.len() / 100);
}

fn random_objects(random: &mut Xoshiro256PlusPlus, count: u32) -> Vec<Object> {
    let shared = soup(random, 1500, 0.1);
    let object = |index: u32| {
        let shape = match index % 10 {
            0 if index < 50 => shared.clone(),
            1 => soup(random, 20, 0.5),
            2 | 3 => Shape::Box { min: -point(random, 0.5).abs(), max: point(random, 0.5).abs() },
            4 | 5 => Shape::Quad { corner: DVec3::ZERO, u: point(random, 1.0), v: point(random, 1.0) },
            _ => Shape::Sphere { center: point(random, 1.0), radius: random.random_range(0.05..0.6) },
        };
        let scale = if index.is_multiple_of(3) { DVec3::new(-1.5, 0.7, 1.0) } else { DVec3::splat(1.2) };
        let transform = DAffine3::from_scale_rotation_translation(
            scale,
            DQuat::from_scaled_axis(point(random, 2.0)),
            point(random, 3.0),
        );
        Object { transform, ..plain(shape) }
    };
    (0..count).map(object).collect()
}

#[test]
fn random_scenes_match_brute_force() {
    for (seed, count) in [(0, 3), (1, 10), (2, 40), (3, 300)] {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let objects = random_objects(random, count);
        assert_matches_brute_force(
            &objects,
            &(0..1500).map(|_| (point(random, 4.0), point(random, 1.0))).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_packet_finds_the_very_hits_that_its_rays_find_alone() {
    let simd = test_simd();
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(6);
    let (ball, on_ball) = closed(12, |point| point.normalize() * 2.0);
    let (cube, on_cube) = closed(6, |point| point / 3.0);
    let scenes = [
        (random_objects(random, 300), &on_ball),
        (vec![plain(ball.clone())], &on_ball),
        (vec![plain(ball); 3], &on_ball),
        (vec![plain(cube)], &on_cube),
    ];
    for (objects, targets) in scenes {
        let scene = CompiledScene::new(&Scene { objects, ..Scene::default() }).unwrap();
        let mut in_packets = 0;
        for bundle in 0..1200 {
            // Half of the bundles graze the surface, and all aim at its edges and corners.
            let target = targets[random.random_range(..targets.len())];
            let size = libm::exp10(random.random_range(-7.0..-1.5));
            let away = if bundle % 2 == 0 { point(random, 9.0) } else { point(random, 5.0).cross(target) };
            let lens = if bundle % 3 == 0 { size } else { 1e-20 };
            let block = [(); LANES]
                .map(|()| target + away + point(random, lens))
                .map(|from| (from, target + point(random, size) - from));
            let any_hit = bundle % 5 == 0;
            let [alone, together] = [false, true].map(|as_neighbours| {
                let mut tracer = Tracer::new(simd, &scene.bvh, &scene.geometry, any_hit);
                let query = query(simd, &scene, &block, if any_hit { away.length() } else { f64::INFINITY });
                tracer.submit(0, query, all_lanes(simd), Mask::splat(simd, as_neighbours));
                in_packets += usize::from(as_neighbours && !tracer.stream.has_jobs());
                tracer.finish();
                let hit = tracer.hits.block(simd, 0);
                (
                    hit.found().to_bitmask(),
                    [hit.distance.to_bits(), hit.primitive, hit.instance]
                        .map(|lanes| (!any_hit).then(|| lanes.to_array())),
                )
            });
            assert_eq!(alone, together, "{block:?}");
        }
        assert!(in_packets > 600, "only {in_packets} went as packets");
    }
}

#[test]
fn hits_that_are_found_at_once_are_those_found_one_by_one() {
    let simd = test_simd();
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(8);
    for count in [4, 400] {
        // Each surface coincides with its copy.
        let objects = [random_objects(random, count)].map(|objects| [objects.clone(), objects].concat()).concat();
        let scene = CompiledScene::new(&Scene { objects, ..Scene::default() }).unwrap();
        let mut tracer = Tracer::new(simd, &scene.bvh, &scene.geometry, false);
        let mut compared = 0;
        for _ in 0..200 {
            let mut query = query(simd, &scene, &[(point(random, 3.0), point(random, 1.0))], f64::INFINITY);
            let mut ahead = Vec::new();
            loop {
                if ahead.is_empty() {
                    let mut list = super::HitList::default();
                    let count = random.random_range(1..9);
                    scene.bvh.nearest_hits(&scene.geometry.to_object, (&query, 0), count, false, &mut list);
                    ahead.extend(list.hits.into_iter().rev());
                }
                let next = ahead.pop().unwrap();
                let hit = tracer.trace_block(&query, lane_numbers(simd).simd_eq(0));
                assert_eq!(
                    [next.distance_bits, next.primitive, next.instance],
                    [hit.distance[0].to_bits(), hit.primitive[0], hit.instance[0]]
                );
                if next.primitive == NO_PRIMITIVE {
                    break;
                }
                query = query.after(hit);
                compared += 1;
            }
        }
        assert!(compared > 4 * count);
    }
}

#[test]
fn rays_whose_numbers_overflow_end_and_hit_nothing() {
    let shape = soup(&mut Xoshiro256PlusPlus::seed_from_u64(7), 5000, 0.1);
    let speck = Object { transform: DAffine3::from_scale(DVec3::splat(1e-25)), ..plain(shape.clone()) };
    let origins = [f64::NAN, f64::INFINITY, 1e30].map(|number| (DVec3::splat(number), DVec3::X));
    let rays: Vec<TestRay> =
        origins.into_iter().chain([(DVec3::ZERO, DVec3::ZERO)]).flat_map(|ray| [ray; LANES]).collect();
    assert!(
        trace(vec![plain(shape.clone()), plain(shape), speck], &rays, f64::INFINITY, false).iter().all(Option::is_none)
    );
}

#[test]
fn stacks_grow_where_everything_overlaps() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(4);
    // Slivers across the whole scene, and nested sizes that make a deep tree.
    let ends = (0..20_000).map(|_| point(random, 1.0).normalize()).collect::<Vec<_>>();
    let shape = soup(random, 3000, 1.0);
    let slivers = mesh(
        ends.iter().flat_map(|&end| [end, 0.01 - end, 0.011 * DVec3::X - end]).collect(),
        (0..20_000).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect(),
    );
    let nested =
        (0..300).map(|step| plain(Shape::Sphere { center: DVec3::ZERO, radius: 2.0 * libm::pow(1.02, step.into()) }));
    let objects: Vec<Object> = [slivers, shape.clone(), shape].map(plain).into_iter().chain(nested).collect();
    assert_matches_brute_force(
        &objects,
        &(0..100).map(|_| (point(random, 0.3), point(random, 1.0))).collect::<Vec<_>>(),
    );
}

/// A closed surface: the sides of a cube from -`cells` to `cells`, cut at every integer, and then bent.
fn closed(cells: i32, bend: impl Fn(DVec3) -> DVec3) -> (Shape, Vec<DVec3>) {
    let mut positions = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, -cells), (axis, cells)]) {
        for (a, b) in (-cells..cells).flat_map(|a| (-cells..cells).map(move |b| (a, b))) {
            let corner = |(da, db)| {
                bend(DVec3::from([0, 1, 2].map(|at| f64::from([side, a + da, b + db][(at + axis) % 3]))))
                    .as_vec3()
                    .as_dvec3()
            };
            positions.extend([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(corner));
        }
    }
    let midpoints =
        positions.chunks(3).flat_map(|corners| [0, 1, 2].map(|at| corners[at].midpoint(corners[(at + 1) % 3])));
    let targets = positions.iter().copied().chain(midpoints).collect();
    let count = positions.len() as u32 / 3;
    (mesh(positions, (0..count).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect()), targets)
}

#[test]
fn no_ray_slips_out_of_a_closed_mesh() {
    let (shape, targets) = closed(7, |point| point.normalize() * (1.0 + 0.2 * libm::sin(point.x + 2.0 * point.y)));
    let turned = DAffine3::from_scale_rotation_translation(
        DVec3::new(-3.0, 0.7, 1.1),
        DQuat::from_rotation_x(0.3),
        DVec3::new(40.0, 3.0, 0.1),
    );
    for (transform, copies) in [(DAffine3::IDENTITY, 1), (turned, 1), (turned, 2)] {
        let rays = |from: DVec3| {
            targets
                .iter()
                .map(move |target| (transform.transform_point3(from), transform.transform_vector3(target - from)))
        };
        let rays: Vec<TestRay> = rays(DVec3::ZERO).chain(rays(DVec3::new(0.3, -0.21, 0.17))).collect();
        let objects = vec![Object { transform, ..plain(shape.clone()) }; copies];
        assert!(trace(objects.clone(), &rays, f64::INFINITY, false).iter().all(Option::is_some));
        assert!(trace(objects, &rays, f64::INFINITY, true).iter().all(Option::is_some));
    }
}

#[test]
fn rays_along_the_lines_of_an_integer_grid_hit() {
    let steps = || (-7..=7).map(|step| f64::from(step) / 2.0);
    let starts = steps().flat_map(|x| steps().flat_map(move |y| [-1.0, 0.0].map(|z| DVec3::new(x, y, z))));
    let rays: Vec<TestRay> = starts
        .flat_map(|start| DVec3::AXES.into_iter().flat_map(move |axis| [(start, axis), (start, -axis)]))
        .collect();
    for (ray, hit) in rays.iter().zip(trace(vec![plain(closed(4, |point| point).0)], &rays, f64::INFINITY, false)) {
        assert_eq!(hit.map(|hit| hit.0), Some(4.0 - ray.0.dot(ray.1)), "{ray:?}");
    }
}

#[test]
fn no_ray_slips_between_the_sides_of_a_box() {
    let transform = DAffine3::from_scale_rotation_translation(
        DVec3::new(1.0, 37.0, 0.3),
        DQuat::from_scaled_axis(DVec3::new(0.3, 1.0, 2.0)),
        DVec3::splat(9.7),
    );
    let from = DVec3::new(1.0, 2.0, -3.0);
    let targets = closed(8, |point| point).1;
    let rays: Vec<TestRay> = targets
        .iter()
        .map(|target| (transform.transform_point3(from), transform.transform_vector3(target - from)))
        .collect();
    // Many copies go in the tree, and one does not.
    for copies in [1, 20] {
        let objects =
            vec![Object { transform, ..plain(Shape::Box { min: DVec3::splat(-8.0), max: DVec3::splat(8.0) }) }; copies];
        assert!(trace(objects, &rays, f64::INFINITY, false).iter().all(Option::is_some));
    }
}

#[test]
fn equal_distances_go_to_the_lowest_primitive() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(5);
    let corners = |size: f64| [DVec3::new(-size, -size, 0.0), DVec3::new(size, -size, 0.0), DVec3::new(0.0, size, 0.0)];
    let positions = (0..500).flat_map(|_| corners(random.random_range(1.0..9.0))).collect();
    let layers = mesh(positions, (0..500).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect());
    let rays: Vec<TestRay> = (0..200).map(|_| point(random, 1.0) + 2.0 * DVec3::Z).map(|from| (from, -from)).collect();
    assert!(
        trace(vec![plain(layers)], &rays, f64::INFINITY, false).iter().all(|hit| hit.is_some_and(|hit| hit.1 == 0))
    );
}
