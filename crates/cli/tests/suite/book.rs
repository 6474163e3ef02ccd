//! The book's materials against the book's own method: a plain recursive tracer in double precision, with rejection
//! sampling and no light sampling.

use glam::DVec3;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::*;

type Random = Xoshiro256PlusPlus;
/// The new direction, from the incoming one and the normal.
type Scattering = fn(DVec3, DVec3, &mut Random) -> DVec3;

const SIDE: usize = 4;
const LAMP: (DVec3, f64) = (DVec3::new(1.0, 3.0, 2.0), 2.0);
const SPHERES: [(DVec3, f64); 3] = [(DVec3::new(0.0, -101.0, 0.0), 100.0), (DVec3::ZERO, 1.0), LAMP];

fn in_cube(random: &mut Random) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.random_range(-1.0..1.0)))
}

fn in_ball(random: &mut Random) -> DVec3 {
    std::iter::repeat_with(|| in_cube(random)).find(|point| point.length() < 1.0).unwrap()
}

fn radiance(origin: DVec3, direction: DVec3, scatter: Scattering, random: &mut Random, depth: u32) -> DVec3 {
    let hits = SPHERES.iter().filter_map(|&(center, radius)| {
        let middle = (center - origin).dot(direction);
        let distance = middle - (middle * middle - origin.distance_squared(center) + radius * radius).sqrt();
        (distance > 1e-9).then_some((distance, center))
    });
    let Some((distance, center)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
        return DVec3::ONE.lerp(DVec3::new(0.5, 0.7, 1.0), (direction.y + 1.0) / 2.0);
    };
    let point = origin + distance * direction;
    let normal = (point - center).normalize();
    match scatter(direction, normal, random) {
        _ if center == LAMP.0 => DVec3::splat(4.0),
        next if next.dot(normal) <= 0.0 || depth == 40 => DVec3::ZERO,
        next => 0.7 * radiance(point, next.normalize(), scatter, random, depth + 1),
    }
}

fn check(material: &str, scatter: Scattering) {
    const SAMPLES: u32 = 60_000;
    let random = &mut Random::seed_from_u64(0);
    let mut pixel = |index: usize| {
        let mut sample = || {
            let place = [index % SIDE, index / SIDE]
                .map(|cell| (cell as f64 + random.random::<f64>()) / SIDE as f64 * 2.0 - 1.0);
            radiance(DVec3::new(place[0], -place[1], 5.0), DVec3::NEG_Z, scatter, random, 0)
        };
        (0..SAMPLES).map(|_| sample()).sum::<DVec3>() / f64::from(SAMPLES)
    };
    let truth = Picture { width: SIDE, pixels: (0..SIDE * SIDE).map(&mut pixel).collect() };
    let surface = |(center, radius): (DVec3, f64)| ball(center.into(), radius, &format!("{material}, color = 0.7"));
    let spheres =
        [surface(SPHERES[0]), surface(SPHERES[1]), ball(LAMP.0.into(), LAMP.1, "type = \"light\", emission = 4")];
    render(&(FLAT_VIEW.to_owned() + &objects(&spheres)), SIDE as u32, 16_384).assert_like(&truth, 0.015);
}

#[test]
fn diffuse_lobes() {
    check("type = \"diffuse\"", |_, normal, random| normal + in_ball(random).normalize());
    check("type = \"diffuse\", lobe = \"ball\"", |_, normal, random| normal + in_ball(random));
    check("type = \"diffuse\", lobe = \"cube\"", |_, normal, random| normal + in_cube(random).normalize());
}

#[test]
fn metals() {
    check("type = \"metal\"", |incoming, normal, _| incoming.reflect(normal));
    check("type = \"metal\", fuzz = 0.002", |incoming, normal, random| {
        incoming.reflect(normal) + 0.002 * in_ball(random)
    });
    check("type = \"metal\", fuzz = 0.3", |incoming, normal, random| incoming.reflect(normal) + 0.3 * in_ball(random));
    check("type = \"metal\", fuzz = 7", |incoming, normal, random| incoming.reflect(normal) + in_ball(random));
    check("type = \"scaled_metal\", scales = 3", |incoming, normal, _| {
        incoming.reflect(normal) + 0.5 * (3.0 * normal).fract().with_z(0.0)
    });
}

#[test]
fn normals_and_targets_are_shown_as_colours() {
    let scene = |shade: &str| {
        format!(
            "render = {{ shade = \"{shade}\" }}\n{FURNACE}{FLAT_VIEW}{}",
            objects(&[ball([0.0, 0.0, -3.0], 0.9, "type = \"glass\"")])
        )
    };
    let normals = render(&scene("normal"), 32, 64);
    let targets = render(&scene("target"), 32, 1024);
    for ((x, y, normal), &target) in normals.places().zip(&targets.pixels).filter(|((x, y, _), _)| x * x + y * y < 0.5)
    {
        let truth = DVec3::new(x, y, (0.81 - x * x - y * y).sqrt()) / 0.9;
        assert_color(normal, ((truth + 1.0) / 2.0).into(), 0.003);
        assert_color(target, ((0.9 * truth - 3.0 * DVec3::Z + truth + 1.0) / 2.0).into(), 0.008);
    }
    assert_eq!([normals.at(0, 0), targets.at(0, 0)], [DVec3::ONE; 2]);
}
