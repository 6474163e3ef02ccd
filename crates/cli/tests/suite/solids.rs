//! Solids that touch, overlap and nest, against Fresnel's and Beer's laws.

use burnish_core::scene::{Finish, Integrator, Material, Object, Scene, Settings, Shape};
use glam::{DVec3, Vec3};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::blocks::*;
use crate::support::*;

fn sphere(center: [f64; 3], radius: f64, material: Material) -> Vec<Object> {
    vec![Object::new(Shape::Sphere { center: center.into(), radius }, material)]
}

#[test]
fn each_boundary_refracts_by_the_indices_on_its_two_sides() {
    let want = transmittance(&[1.0, 3.0, 1.3, 3.0, 1.0]);
    for (form, seed) in FORMS.into_iter().flat_map(|form| [(form, 0), (form, 1), (form, 2)]) {
        let panes = [form.slab(1.0, 1.2, glass(3.0)), form.slab(-1.2, -1.0, glass(3.0))].concat();
        let touching = [panes.clone(), form.slab(-1.0, 1.0, glass(1.3))];
        let overlapping = [form.slab(-1.01, 1.01, glass(1.3)), panes];
        let nested = [form.slab(-1.2, 1.2, glass(3.0)), form.block([-2.0, -2.0, -1.0], [2.0, 2.0, 1.0], glass(1.3))];
        let as_a_ratio = [nested[0].clone(), form.block([-2.0, -2.0, -1.0], [2.0, 2.0, 1.0], glass(1.3 / 3.0))];
        for (name, solids) in [("touch", touching), ("overlap", overlapping), ("nest", nested), ("ratio", as_a_ratio)] {
            let got = Picture::of(turned(staged(NIGHT, &[solids.concat(), backlight()]), seed), 2, 2048).mean();
            assert!((got / want - 1.0).abs() < 0.015, "{got} and not {want} for {name} as {form:?}, turned by {seed}");
        }
    }
}

#[test]
fn a_boundary_between_equal_indices_is_invisible_to_paths_and_to_shadow_rays() {
    let card = Form::Box.block([-2.0, -2.0, -0.9], [2.0, 2.0, -0.8], Material::default());
    let block = Form::Box.slab(-1.0, 1.0, glass(1.5));
    let lights = Folder::new().scene("lights = [{ type = \"point\", position = [0, 0, 0.8] }]").lights;
    let picture = |inner: Vec<Object>| {
        Picture::of(
            Scene {
                lights: lights.clone(),
                settings: Settings { integrator: Integrator::Path, ..Settings::default() },
                ..staged(NIGHT, &[block.clone(), card.clone(), inner])
            },
            8,
            64,
        )
    };
    let rough = Finish::Glass { color: 1.0.into(), ior: 1.5.into(), roughness: 0.5.into() };
    picture(sphere([0.1, 0.0, 0.0], 0.6, rough.into())).assert_like(&picture(Vec::new()), 1e-3);
}

#[test]
fn the_medium_is_that_of_the_solid_that_fills_the_place() {
    for form in FORMS {
        let fog = |absorption: f32, priority| Material { priority, ..Material::interface(ink([absorption; 3])) };
        let depth = |priority| {
            let small = form.block([-2.0, -2.0, 0.5], [2.0, 2.0, 1.5], fog(0.1, 0));
            let scene = staged(FURNACE, &[form.slab(-1.0, 1.0, fog(1.0, priority)), small]);
            -libm::log(Picture::of(turned(scene, 3), 2, 4).mean())
        };
        assert_near(depth(0), 1.5 + 0.1, 1e-4);
        assert_near(depth(1), 2.0 + 0.05, 1e-4);
    }
    let ranked = Folder::new().scene(&objects(&[ball([0.0; 3], 1.0, "type = \"glass\", priority = -3")]));
    assert_eq!(ranked.objects[0].material.as_ref().unwrap().priority, -3);
}

#[test]
fn a_tint_counts_whether_or_not_its_boundary_is_hidden() {
    let wine: Material = Finish::Glass { color: 0.5.into(), ior: 1.5.into(), roughness: 0.0.into() }.into();
    for reach in [1.0, 1.1] {
        let panes = [Form::Box.slab(1.0, 1.2, glass(1.5)), Form::Box.slab(-1.2, -1.0, glass(1.5))].concat();
        let scene = staged(NIGHT, &[panes, Form::Box.slab(-reach, reach, wine.clone()), backlight()]);
        assert_near(Picture::of(scene, 2, 1024).mean(), 0.25 * 0.96 * 0.96, 0.005);
    }
}

#[test]
fn the_camera_starts_in_all_the_solids_around_it() {
    let center = [0.0, 0.0, 5.0];
    let water = sphere(center, 3.0, Material { media: ink([0.2; 3]), ..glass(1.5) });
    let inner = sphere(center, 1.0, Material { media: ink([0.7; 3]), ..glass(1.5) });
    let mut scene = Folder::new().scene(&[FURNACE, "camera = { fov = 1, from = [0, 0, 5], at = [0, 0, 0] }"].concat());
    scene.objects = [water, inner].concat();
    let pass = libm::exp(-1.1);
    let want = 2.25 * 0.96 * pass / (1.0 - 0.04 * pass * pass);
    assert_near(Picture::of(scene, 1, 4096).mean(), want, 0.003);
}

#[test]
fn past_the_deepest_nesting_the_innermost_solid_still_counts_and_paths_get_out() {
    let shell = |level: u32| sphere([0.0; 3], 3.0 - f64::from(level) * 0.05, Material::interface(ink([0.0; 3])));
    let mut onion: Vec<_> = (0..40).map(shell).collect();
    onion.push(sphere([0.0; 3], 0.5, Material::interface(ink([1.0; 3]))));
    let mut scene =
        Folder::new().scene(&[FURNACE, "camera = { fov = 0.01, from = [0, 0, 5], at = [0, 0, 0] }"].concat());
    scene.objects = onion.concat();
    Picture::of(scene, 1, 4).assert_all(libm::exp(-1.0), 1e-4);
}

#[test]
fn pbrt_scenes_keep_their_ratios() {
    let slab = |half: f64| {
        format!(
            "Shape \"bilinearmesh\" \"point3 P\" [-3 -3 {half}  3 -3 {half}  -3 3 {half}  3 3 {half}]\n\
             Shape \"bilinearmesh\" \"point3 P\" [-3 -3 -{half}  -3 3 -{half}  3 -3 -{half}  3 3 -{half}]\n"
        )
    };
    let start =
        "LookAt 0 0 5  0 0 0  0 1 0\nCamera \"orthographic\"\nWorldBegin\nMaterial \"dielectric\" \"float eta\" 2\n";
    let balls = "Shape \"sphere\" \"float radius\" 2\nShape \"sphere\" \"float radius\" 1\n";
    for shapes in [slab(1.0) + &slab(0.5), balls.into()] {
        let mut scene = Folder::new().write("a.pbrt", start.to_owned() + &shapes).load("a.pbrt").unwrap().scene;
        scene.objects.extend(backlight());
        scene.settings.max_bounces = 100;
        scene.viewpoint = Folder::new().scene(&FLAT_VIEW.replace("= 2", "= 0.001")).viewpoint;
        assert_near(Picture::of(scene, 2, 2048).mean(), transmittance(&[1.0, 2.0, 4.0, 2.0, 1.0]), 0.015);
    }
}

/// A wall of blocks that touch, stands on a floor, and is seen at a slant. Each block is larger by `overlap` on all sides.
fn wall(seed: u64, overlap: f64) -> Scene {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let floor = Shape::Quad { corner: DVec3::new(-9.0, 0.0, 9.0), u: DVec3::X * 18.0, v: DVec3::Z * -18.0 };
    let mut objects = vec![Object::new(floor, Material::diffuse(0.7))];
    for (x, y, z) in (0..8).map(|index| (index % 2, index / 2 % 2, index / 4)) {
        let media = ink(Vec3::from(random.random::<[f32; 3]>())).filter(|_| random.random());
        let material = match random.random_range(0..5) {
            0 => Material::interface(media),
            kind => Material { media, ..glass([1.33, 1.5, 1.5, 1.9][kind - 1]) },
        };
        let min = DVec3::new(f64::from(x) - 1.0, f64::from(y) * 0.7, f64::from(z) * 0.5);
        let max = min + DVec3::new(1.0, 0.7, 0.5);
        objects.extend(FORMS[random.random_range(0..3)].block(min - overlap, max + overlap, material));
    }
    let view = "camera = { from = [2, 3, 5], at = [0, 0.6, 0.5], fov = 22 }\n";
    turned(Scene { objects, ..Folder::new().scene(&[FURNACE, view].concat()) }, seed)
}

#[test]
fn neither_the_order_of_the_objects_nor_a_slight_overlap_changes_the_picture() {
    for seed in 0..6 {
        let touching = Picture::of(wall(seed, 0.0), 4, 2048);
        for overlap in [0.0, 3e-4] {
            let mut scene = wall(seed, overlap);
            scene.objects.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
            Picture::of(scene, 4, 2048).assert_like(&touching, if overlap == 0.0 { 0.01 } else { 0.03 });
        }
    }
}

#[test]
fn clear_solids_vanish_in_a_furnace_however_they_meet() {
    for seed in 0..4 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut solid = |index: usize| {
            let min = DVec3::from(random.random::<[u8; 3]>().map(|step| f64::from(step % 4) * 0.3 - 1.0));
            FORMS[index % 3].block(min, min + 0.9, glass(1.0 + f32::from(random.random::<u8>() % 4) * 0.2))
        };
        let solids: Vec<_> = (0..7).map(&mut solid).collect();
        let view = "camera = { from = [2, 3, 5], at = [0, 0, 0], fov = 20 }\n";
        let scene = Scene { objects: solids.concat(), ..Folder::new().scene(&[FURNACE, view].concat()) };
        Picture::of(turned(scene, seed), 4, 256).assert_all(1.0, 0.01);
    }
}
