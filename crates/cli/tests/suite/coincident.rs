//! Surfaces that lie in one place.

use burnish_core::scene::{Finish, Material, Mesh, Object, Scene, Shape};
use glam::{DVec3, Vec3};

use crate::blocks::*;
use crate::support::*;

/// A square at z = 0 that faces the camera or away from it.
fn sheet(form: Form, half: f64, faces_camera: bool, material: Material) -> Vec<Object> {
    let across = if faces_camera { half } else { -half };
    let transform = spanning([-across, -half, 0.0], [across, half, across.signum()]);
    let side = |steps| {
        let mut mesh = cube(steps);
        mesh.triangles.drain(..mesh.triangles.len() / 6 * 5);
        Mesh { origin: DVec3::NEG_Z, ..mesh }
    };
    match form {
        Form::Box => vec![Object {
            transform,
            ..Object::new(Shape::Quad { corner: DVec3::ZERO, u: DVec3::X, v: DVec3::Y }, material)
        }],
        Form::Mesh => vec![placed(side(3), transform, material)],
        Form::Instance => {
            let own = placed(side(33), transform, material);
            vec![own.clone(), Object { transform: spanning([90.0; 3], [90.001; 3]), ..own }]
        }
    }
}

fn cases() -> impl Iterator<Item = (Form, u64)> {
    FORMS.into_iter().flat_map(|form| (0..3).map(move |seed| (form, seed)))
}

#[test]
fn nothing_that_stands_on_the_floor_lets_light_into_a_sealed_room() {
    let view = "camera = { from = [0, 1.5, 1.5], at = [0, 0, 0], fov = 60 }\n";
    let rough = Finish::Glass { color: 1.0.into(), ior: 1.5.into(), roughness: 0.3.into() };
    for (form, seed) in cases() {
        for room_form in FORMS {
            let room = room_form.block([-2.0, 0.0, -2.0], [2.0, 2.0, 2.0], Material::diffuse(0.5));
            let things = [glass(1.5), rough.clone().into(), Material::interface(ink([0.1; 3]))];
            let things = (0..).zip(things).flat_map(|(place, material)| {
                form.block(
                    [f64::from(place) * 0.8 - 1.2, 0.0, -0.5],
                    [f64::from(place) * 0.8 - 0.4, 0.5, 0.5],
                    material,
                )
            });
            let scene =
                Scene { objects: things.chain(room).collect(), ..Folder::new().scene(&[FURNACE, view].concat()) };
            let mean = Picture::of(turned(scene, seed), 8, 32).mean();
            assert_eq!(mean, 0.0, "{form:?} in {room_form:?}, turned by {seed}");
        }
    }
}

#[test]
fn media_that_share_a_face_both_dim_paths_and_shadow_rays() {
    for (form, seed) in cases() {
        let layers = [(0.0, 0.5), (1.0, 0.25)]
            .map(|(low, absorption)| form.slab(low, low + 1.0, Material::interface(ink([absorption; 3]))));
        let scene = staged(FURNACE, &layers);
        Picture::of(turned(scene, seed), 2, 8).assert_all(libm::exp(-0.75), 1e-4);

        // A small lamp in the camera's line lights the floor that the layers stand on.
        let lamp = Shape::Sphere { center: DVec3::Z * 4.0, radius: 0.01 };
        let lamp = vec![Object::new(lamp, Material::light(16.0 / 1e-4))];
        let floor = sheet(form, 3.0, true, Material::diffuse(1.0));
        let view = "camera = { from = [0.2, 0, 5], at = [0, 0, 0], fov = 0.01 }\nrender = { max_bounces = 1 }\n";
        let objects = [layers.concat(), floor, lamp].concat();
        let scene = Scene { objects, ..Folder::new().scene(&[NIGHT, view].concat()) };
        Picture::of(turned(scene, seed), 1, 64).assert_all(libm::exp(-1.5), 0.003);
    }
}

#[test]
fn a_lamp_that_is_flush_with_its_wall_is_seen_and_lights_the_room() {
    for (form, seed) in cases() {
        for wall_form in FORMS {
            let wall = sheet(wall_form, 3.0, seed != 1, Material::diffuse(0.0));
            let lamp = sheet(form, 2.0, true, Material::light(2.0));
            Picture::of(turned(staged(NIGHT, &[lamp.clone(), wall.clone()]), seed), 2, 16).assert_all(2.0, 1e-5);

            let card = Form::Box.block([-0.1, -0.1, 2.0], [0.1, 0.1, 2.1], Material::diffuse(1.0));
            let view = "camera = { from = [0, 0.01, 1], at = [0, 0, 2], fov = 0.01 }\n";
            let scene = Scene { objects: [wall, lamp, card].concat(), ..Folder::new().scene(&[NIGHT, view].concat()) };
            // The form factor of a square that is twice as wide as it is far away.
            Picture::of(turned(scene, seed), 1, 1024).assert_all(2.0 * 0.5541, 0.02);
        }
    }
}

#[test]
fn of_two_faces_back_to_back_the_one_that_faces_the_ray_shows_even_through_glass() {
    let red = Vec3::new(0.8, 0.1, 0.1);
    for (form, seed) in cases() {
        let front = sheet(form, 2.0, true, Material::diffuse(red));
        let back = sheet(form, 2.0, false, Material::diffuse(Vec3::Z));
        let pane = Form::Box.block([-1.5, -1.5, 1.0], [1.5, 1.5, 1.1], glass(1.0001));
        for objects in [[front.clone(), back.clone(), Vec::new()], [back, front, pane]] {
            let picture = Picture::of(turned(staged(FURNACE, &objects), seed), 2, 64);
            picture.pixels.iter().for_each(|&pixel| assert_color(pixel, red.as_dvec3().into(), 0.01));
        }
    }
}

#[test]
fn a_later_decal_shows_and_a_clear_one_hides_nothing() {
    for (form, seed) in cases().filter(|(form, _)| !matches!(form, Form::Instance)) {
        let wall = sheet(form, 3.0, true, Material::diffuse(0.2));
        let decal = sheet(form, 2.0, true, Material::diffuse(0.8));
        Picture::of(turned(staged(FURNACE, &[wall.clone(), decal]), seed), 2, 16).assert_all(0.8, 1e-4);
        let film = sheet(form, 2.0, true, Material { opacity: 0.5.into(), ..Material::diffuse(0.8) });
        Picture::of(turned(staged(FURNACE, &[film, wall]), seed), 2, 1024).assert_all(0.5, 0.005);
    }
}

#[test]
fn equal_spheres_are_both_met() {
    let ball = |material| Object::new(Shape::Sphere { center: DVec3::ZERO, radius: 2.0 }, material);
    let scene = staged(FURNACE, &[vec![ball(Material::diffuse(0.3)), ball(glass(1.5))]]);
    Picture::of(turned(scene, 1), 2, 16).assert_all(0.3, 1e-4);
}
