//! Closest hits against Embree's, on one thread, with the same triangles and the same rays:
//! `cargo bench --bench embree --features embree -- LIBRARY SCENE`.

mod library;
#[path = "../shapes.rs"]
#[allow(dead_code)]
mod shapes;

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use burnish_core::glam::{DVec3, Vec3};
use burnish_core::kernels::{Rays, trace};
use burnish_core::scene::{Camera, Mesh, Projection, Scene, Shape};
use burnish_core::{SimdLevel, World};
use library::{Embree, packets};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const SIZE: (u32, u32) = (1920, 1080);
const ROUNDS: usize = 7;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [library, scene] = &arguments[..] else {
        return Err("give the absolute paths of libembree4.so and of a scene".into());
    };
    let scene = burnish_cli::load(scene.as_ref(), None)?.scene;
    let camera = World::new(&scene)?.summary().camera.clone();
    let mesh = Arc::new(flattened(&scene));
    let world = World::new(&shapes::scene_of(&mesh))?;
    let embree = Embree::new(library.as_ref(), &mesh)?;
    println!("{} triangles; millions of rays a second, the best of {ROUNDS} rounds", mesh.triangles.len());
    println!("{:<28}{:>8}{:>10}{:>11}{:>13}{:>7}", "rays", "Burnish", "Embree, 1", "16", "16, coherent", "ratio");

    let compare = |name: &str, rays: &[[DVec3; 2]]| {
        let own = Rays::new(&world, rays);
        let singles = packets::<1>(rays);
        let sixteens = packets::<16>(rays);
        let ways: [&dyn Fn() -> Vec<Option<u32>>; 4] = [
            &|| trace(&world, SimdLevel::best(), &own, false),
            &|| embree.trace(&singles, false),
            &|| embree.trace(&sixteens, false),
            &|| embree.trace(&sixteens, true),
        ];
        let hits = ways[0]();
        let mut rates = [0f64; 4];
        for index in (0..ROUNDS).flat_map(|_| 0..4) {
            let start = Instant::now();
            let found = ways[index]();
            rates[index] = rates[index].max(found.len() as f64 / start.elapsed().as_secs_f64() / 1e6);
            // Surfaces that coincide, and Embree's leaks at edges, make a few differ.
            assert!(found.iter().zip(&hits).filter(|(a, b)| a != b).count() < hits.len() / 50, "the hits differ");
        }
        let [own, single, sixteen, coherent] = rates;
        println!(
            "{name:<28}{own:8.1}{single:10.1}{sixteen:11.1}{coherent:13.1}{:7.2}",
            own / single.max(sixteen).max(coherent)
        );
        hits
    };
    compare("camera, 4x4 pixels", &camera_rays(&camera, 4));
    let mut rays = camera_rays(&camera, 1);
    let mut hits = compare("camera, 16 of one pixel", &rays);
    for name in ["first bounce", "second bounce"] {
        rays = shapes::bounces(&mesh, &rays, &hits).collect();
        hits = compare(name, &rays);
    }
    Ok(())
}

/// All the meshes and quads, in world space.
fn flattened(scene: &Scene) -> Mesh {
    let mut whole = Mesh::default();
    for object in &scene.objects {
        let (positions, triangles): (Vec<DVec3>, &[[u32; 3]]) = match object.shape {
            Shape::Mesh { ref mesh, .. } => {
                (mesh.positions.iter().map(|&at| mesh.origin + Vec3::from(at).as_dvec3()).collect(), &mesh.triangles)
            }
            Shape::Quad { corner, u, v } => {
                (vec![corner, corner + u, corner + u + v, corner + v], &[[0, 1, 2], [0, 2, 3]])
            }
            _ => continue,
        };
        let first = whole.positions.len() as u32;
        whole.triangles.extend(triangles.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
        whole.positions.extend(positions.iter().map(|&at| object.transform.transform_point3(at).as_vec3().to_array()));
    }
    whole
}

/// Sixteen for each square of four pixels a side, at random places within `spread` pixels of its corner.
fn camera_rays(camera: &Camera, spread: u32) -> Vec<[DVec3; 2]> {
    let Projection::Perspective { fov } = camera.projection else { panic!("the camera must be a perspective one") };
    let forward = (camera.at - camera.from).normalize();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let right = forward.cross(camera.up).normalize();
    let pixel = 2.0 * libm::tan(fov.to_radians() / 2.0) / f64::from(SIZE.1);
    let squares = (0..SIZE.1).step_by(4).flat_map(|y| (0..SIZE.0).step_by(4).map(move |x| (x, y)));
    let ray = |(x, y): (u32, u32)| {
        let [x, y] = [(x, SIZE.0), (y, SIZE.1)]
            .map(|(place, size)| f64::from(place) + f64::from(spread) * random.random::<f64>() - f64::from(size) / 2.0);
        [camera.from, (forward + (right * x - right.cross(forward) * y) * pixel).normalize()]
    };
    squares.flat_map(|square| [square; 16]).map(ray).collect()
}
