//! A mesh of any size, and what is known about it without Burnish.

use std::f32::consts::TAU;
use std::sync::Arc;

use burnish_core::glam::{DVec3, Vec3};
use burnish_core::scene::{Material, Mesh, Object, Scene, Shape};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A bumpy torus about +Y, of 2 · side² triangles.
pub fn torus(side: u32) -> Mesh {
    let cells = || (0..side).flat_map(|row| (0..side).map(move |column| (row, column)));
    let position = |(row, column): (u32, u32)| {
        let [around, along] = [row, column].map(|step| TAU * step as f32 / side as f32);
        let [(up, out), (x, z)] = [around, along].map(libm::sincosf);
        let radius = 1.0 + 0.25 * libm::sinf(7.0 * around) * libm::sinf(23.0 * along);
        [x * (2.0 + out * radius), up * radius, z * (2.0 + out * radius)]
    };
    let halves = |(row, column): (u32, u32)| {
        let [a, b, c, d] =
            [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(down, along)| (row + down) % side * side + (column + along) % side);
        [[a, b, c], [a, c, d]]
    };
    Mesh {
        positions: cells().map(position).collect(),
        triangles: cells().flat_map(halves).collect(),
        ..Mesh::default()
    }
}

pub fn scene_of(mesh: &Arc<Mesh>) -> Scene {
    Scene {
        objects: vec![Object::new(Shape::Mesh { mesh: mesh.clone(), smooth: None }, Material::default())],
        ..Scene::default()
    }
}

pub fn corners(mesh: &Mesh, triangle: usize) -> [DVec3; 3] {
    mesh.triangles[triangle].map(|vertex| Vec3::from(mesh.positions[vertex as usize]).as_dvec3())
}

pub fn area(mesh: &Mesh) -> f64 {
    (0..mesh.triangles.len())
        .map(|triangle| corners(mesh, triangle))
        .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
        .sum()
}

/// The distance to a triangle's plane, and whether the ray passes through the triangle there.
fn meet([origin, direction]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> (f64, bool) {
    let normal = (b - a).cross(c - a);
    let distance = (a - origin).dot(normal) / direction.dot(normal);
    let point = origin + direction * distance;
    (
        distance,
        distance > 0.0
            && [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0),
    )
}

/// By trying every triangle.
pub fn first_hit(mesh: &Mesh, ray: [DVec3; 2]) -> Option<u32> {
    let hits = (0..mesh.triangles.len()).map(|triangle| (meet(ray, corners(mesh, triangle)), triangle as u32));
    hits.filter(|((_, crosses), _)| *crosses).min_by(|a, b| a.0.0.total_cmp(&b.0.0)).map(|(_, triangle)| triangle)
}

/// A diffuse bounce from each ray that has hit a triangle.
pub fn bounces(mesh: &Mesh, rays: &[[DVec3; 2]], hits: &[Option<u32>]) -> impl Iterator<Item = [DVec3; 2]> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    rays.iter().zip(hits).filter_map(move |(&ray @ [origin, direction], &triangle)| {
        let corners @ [a, b, c] = corners(mesh, triangle? as usize);
        let normal = (b - a).cross(c - a).normalize();
        let normal = normal * -normal.dot(direction).signum();
        let mut points = std::iter::repeat_with(|| DVec3::from(random.random::<[f64; 3]>()) - 0.5);
        let aside = points.find(|point| point.length() < 0.5)?.normalize();
        Some([origin + direction * meet(ray, corners).0 + normal * 1e-4, (normal + aside).try_normalize()?])
    })
}
