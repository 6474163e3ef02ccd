//! Imperfect meshes give the picture that their authors meant.

use std::sync::Arc;

use burnish_core::scene::{Material, Mesh, Object, Scene};
use glam::{DAffine3, Vec3};

use crate::blocks::*;
use crate::support::*;

fn inside_out(mut mesh: Mesh, every: usize) -> Mesh {
    mesh.triangles.iter_mut().step_by(every).for_each(|corners| corners.swap(0, 1));
    mesh
}

/// The unit cube, shrunk about its middle.
fn core(steps: u32) -> Mesh {
    let mut mesh = cube(steps);
    mesh.positions.iter_mut().for_each(|position| *position = (Vec3::from(*position) * 0.5 + 0.25).into());
    mesh
}

fn joined(mut first: Mesh, second: Mesh) -> Mesh {
    let offset = first.positions.len() as u32;
    first.positions.extend(second.positions);
    first.triangles.extend(second.triangles.iter().map(|corners| corners.map(|vertex| vertex + offset)));
    first
}

fn only_sides(mut mesh: Mesh, sides: std::ops::Range<usize>) -> Mesh {
    let each = mesh.triangles.len() / 6;
    mesh.triangles = mesh.triangles[sides.start * each..sides.end * each].into();
    mesh
}

/// Tinted glass of these meshes in a sky with a horizon, seen at a slant. `shared` adds copies far away.
fn picture(meshes: &[Mesh], shared: bool) -> Picture {
    let tinted = Material { media: ink([1.5, 0.5, 0.0]), ..glass(1.5) };
    let object = |mesh: &Mesh| placed(mesh.clone(), spanning([-0.5; 3], [0.5; 3]), tinted.clone());
    let mut objects: Vec<Object> = meshes.iter().map(object).collect();
    for own in objects.clone().into_iter().filter(|_| shared) {
        let far = |copy: u32| spanning([90.0 + f64::from(copy); 3], [90.001 + f64::from(copy); 3]);
        objects.extend((0..300).map(|copy| Object { transform: far(copy), ..own.clone() }));
    }
    let view = "camera = { from = [2, 1.5, 4], at = [0, 0, 0], fov = 15 }\n";
    Picture::of(Scene { objects, ..Folder::new().scene(view) }, 6, 256)
}

#[test]
fn a_flawed_solid_looks_like_a_sound_one() {
    let want = picture(&[cube(2)], false);
    let mut holed = cube(4);
    holed.triangles = holed.triangles.chunks(19).flat_map(|run| &run[1..]).copied().collect();
    let flawed = [
        vec![inside_out(cube(2), 1)],
        vec![inside_out(cube(2), 3)],
        vec![inside_out(inside_out(cube(2), 1), 5)],
        vec![joined(cube(2), core(2))],
        vec![joined(cube(2), cube(2))],
        vec![joined(cube(2), inside_out(cube(2), 1))],
        vec![only_sides(cube(2), 0..5)],
        vec![inside_out(only_sides(cube(2), 1..6), 1)],
        vec![joined(only_sides(cube(2), 0..4), only_sides(cube(3), 4..6))],
    ];
    for (meshes, shared) in flawed.iter().flat_map(|meshes| [(meshes, false), (meshes, true)]) {
        picture(meshes, shared).assert_like(&want, 0.02);
    }
    picture(&[only_sides(cube(2), 0..3), only_sides(cube(2), 3..6)], false).assert_like(&want, 0.02);
    // The caps of holes that run round an edge cut a little off.
    picture(&[holed], false).assert_like(&want, 0.15);
}

#[test]
fn a_shell_that_faces_inwards_is_a_cavity() {
    let hollow = joined(cube(2), inside_out(core(2), 1));
    let want = picture(std::slice::from_ref(&hollow), false);
    for shared in [false, true] {
        picture(&[inside_out(hollow.clone(), 1)], shared).assert_like(&want, 0.02);
        picture(&[cube(2), inside_out(core(2), 1)], shared).assert_like(&want, 0.02);
    }
    let head_on =
        staged(NIGHT, &[vec![placed(hollow, spanning([-3.0, -3.0, -1.0], [3.0, 3.0, 1.0]), glass(2.0))], backlight()]);
    assert_near(Picture::of(head_on, 2, 2048).mean(), transmittance(&[1.0, 2.0, 1.0, 2.0, 1.0]), 0.015);
}

#[test]
fn a_drink_of_three_separate_boundaries_keeps_its_ratios() {
    // The upper part of a block is water, and the boundary between the parts is a surface of its own.
    let part =
        |mesh, low: f64, ior: f32| vec![placed(mesh, spanning([-1.5, -1.5, low], [1.5, 1.5, low + 3.5]), glass(ior))];
    let lid = || only_sides(cube(1), 5..6);
    let water = part(joined(only_sides(cube(1), 0..4), lid()), 0.0, 1.3);
    let parts = [part(only_sides(cube(1), 0..5), -3.5, 3.0), part(lid(), -3.5, 3.0 / 1.3), water, backlight()];
    assert_near(Picture::of(staged(NIGHT, &parts), 2, 2048).mean(), transmittance(&[1.0, 1.3, 3.0, 1.0]), 0.015);
}

#[test]
fn a_lamp_shines_on_the_side_of_its_stated_normals() {
    for (every, copies) in [(1, 1), (2, 1), (1, 3000)] {
        let mut mesh = inside_out(only_sides(cube(1), 5..6), every);
        mesh.normals = vec![[0.0, 0.0, 1.0]; mesh.positions.len()];
        let mesh = Arc::new(mesh);
        let lamp = |copy: u32| {
            let place = DAffine3::from_translation(glam::DVec3::X * 5.0 * f64::from(copy));
            placed(mesh.clone(), place * spanning([-2.0, -2.0, -1.0], [2.0, 2.0, 0.0]), Material::light(3.0))
        };
        Picture::of(staged(NIGHT, &[(0..copies).map(lamp).collect()]), 2, 4).assert_all(3.0, 1e-6);
    }
}
