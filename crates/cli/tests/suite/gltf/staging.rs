//! Whatever a file leaves open is chosen so that the model shows, and the same for all its cameras.

use burnish_core::scene::{Scene, Viewpoint};
use burnish_formats::LoadOptions;
use serde_json::{Value, json};

use super::maker::*;
use crate::support::*;

fn sun(file: &mut Gltf, lux: f64) {
    file.light(json!({ "type": "directional", "intensity": lux }), json!({ "rotation": [-0.5, 0.2, 0.1, 0.8] }));
}

fn camera(file: &mut Gltf, node: Value) {
    let camera = file.add("cameras", json!({ "type": "perspective", "perspective": { "yfov": 0.5 } }));
    file.add("nodes", with(node, json!({ "camera": camera })));
}

fn cube(material: Value, scale: f64) -> Gltf {
    let mut file = Gltf::new();
    let cube = file.cube();
    file.show(cube, material, json!({ "scale": [scale, scale, scale] }));
    file
}

fn double_sided() -> Value {
    with(matte(0.5), json!({ "doubleSided": true }))
}

/// Six walls that face inwards, and have no backs.
fn room() -> Gltf {
    let mut file = Gltf::new();
    let square = file.square();
    for (rotation, translation) in [
        ([0, 0, 0, 1], [0, 0, -1]),
        ([0, 1, 0, 0], [0, 0, 1]),
        ([0, -1, 0, 1], [1, 0, 0]),
        ([0, 1, 0, 1], [-1, 0, 0]),
        ([-1, 0, 0, 1], [0, -1, 0]),
        ([1, 0, 0, 1], [0, 1, 0]),
    ] {
        file.show(square.clone(), matte(0.5), json!({ "rotation": rotation, "translation": translation }));
    }
    file
}

/// The model must be in the middle of the picture, and neither black nor blown out there.
#[track_caller]
fn assert_shows(mut scene: Scene) {
    // This leaves the background black.
    scene.settings.transparent = true;
    let gain = libm::exp2(scene.settings.exposure.into());
    let middle = Picture::of(scene, 5, 64).at(2, 2).x * gain;
    assert!((0.05..2.0).contains(&middle), "the middle shows as {middle}");
}

#[test]
fn a_room_with_its_sun_outside_is_lit_from_any_view() {
    for mut file in [room(), cube(double_sided(), 1.0)] {
        sun(&mut file, 1e5);
        assert_shows(file.scene());
        camera(&mut file, json!({ "translation": [0, 0, 0.5] }));
        assert_shows(file.scene());
        assert_says(&file.notes(), &["added a lamp at the camera"]);
    }
    assert_shows(room().scene());
}

#[test]
fn a_lamp_that_is_inside_or_behind_the_model_or_faces_away_gets_the_studio() {
    let spot = json!({ "type": "spot", "intensity": 900, "spot": {} });
    for (light, node) in [
        (json!({ "type": "point", "intensity": 900 }), json!({})),
        (json!({ "type": "point", "intensity": 900 }), json!({ "translation": [0, 0, -4] })),
        (spot, json!({ "translation": [0, 0, 4], "rotation": HALF_TURN_ABOUT_Y })),
    ] {
        let mut file = cube(matte(0.5), 1.0);
        file.light(light, node);
        assert_shows(file.scene());
        camera(&mut file, json!({ "translation": [0, 0, 6] }));
        assert_shows(file.scene());
        assert_says(&file.notes(), &["added the studio"]);
        let alone = file.load(LoadOptions { light_scale: Some(1.0), ..LoadOptions::default() }).unwrap().scene;
        assert_eq!(Picture::of(alone, 4, 16).mean(), 0.0);
    }
}

#[test]
fn a_mirror_cube_under_a_sun_stands_out_from_what_is_behind_it() {
    let assert_stands_out = |file: &Gltf| {
        let middle = |scene| Picture::of(scene, 9, 16).at(4, 4).x;
        let scene = file.scene();
        let viewpoint = Viewpoint::Camera(scene.camera());
        let behind = middle(Scene { objects: Vec::new(), viewpoint, ..scene.clone() });
        assert!(behind > 0.02 && middle(scene) > 1.5 * behind);
    };
    let mut file = cube(base(json!({ "roughnessFactor": 0 })), 1.0);
    assert_stands_out(&file);
    sun(&mut file, 3.0);
    assert_stands_out(&file);
    camera(&mut file, json!({ "translation": [0, 0, 6] }));
    assert_stands_out(&file);
}

#[test]
fn a_model_within_a_vast_closed_backdrop_gets_a_lamp() {
    let mut file = cube(double_sided(), 100.0);
    let small = file.cube();
    file.show(small, matte(0.5), json!({}));
    assert_shows(file.scene());
}

#[test]
fn an_open_shell_is_seen_from_the_side_that_is_not_culled() {
    let mut file = Gltf::new();
    // A steep pyramid without a base, which points away from the usual camera.
    let tip = [0.0, 0.0, -1.5];
    let faces: Vec<_> = (0..4).flat_map(|side| [CORNERS[(side + 1) % 4], CORNERS[side], tip]).collect();
    let positions = file.floats(&faces);
    file.show(json!({ "attributes": { "POSITION": positions } }), matte(0.5), json!({}));
    assert_shows(file.scene());
}

#[test]
fn every_camera_sees_the_same_radiance_at_any_size_and_is_exposed_for_itself() {
    let mut file = Gltf::new();
    let square = file.square();
    file.show(square.clone(), matte(0.5), json!({ "scale": [50, 50, 1] }));
    // With a glowing surface in the file, the lights themselves are scaled.
    file.show(square, glowing(1.0), json!({ "translation": [0, 0, -1], "rotation": HALF_TURN_ABOUT_Y }));
    file.light(json!({ "type": "point", "intensity": 4000 }), json!({ "translation": [0, 0, 2] }));
    let offsets = [0.0, 8.0];
    offsets.iter().for_each(|x| camera(&mut file, json!({ "translation": [x, 0, 0.01] })));

    let first = file.scene();
    for (index, x) in ["0", "1"].into_iter().zip(offsets) {
        for size in [None, Some((10, 900))] {
            let scene = file.load(LoadOptions { camera: Some(index), size, ..LoadOptions::default() }).unwrap().scene;
            assert_eq!((&scene.lights, &scene.environment), (&first.lights, &first.environment));
            assert_shows(scene.clone());
            // The lamp gives the first camera a level of 1000 / π, and the power of two nearest to that is 256.
            let irradiance = 4000.0 / 256.0 * 2.0 / libm::pow(4.0 + x * x, 1.5);
            assert_near(Picture::of(scene, 1, 16).mean(), GREY * irradiance, 2e-3);
        }
    }
}

#[test]
fn a_camera_in_the_dark_leaves_the_lighting_of_the_others_alone() {
    let mut file = cube(double_sided(), 1.0);
    file.light(json!({ "type": "directional", "intensity": 2 }), json!({}));
    camera(&mut file, json!({ "translation": [0, 0, 0.5] }));
    camera(&mut file, json!({ "translation": [0, 0, 3] }));
    assert_shows(file.scene());
    let outside = file.load(LoadOptions { camera: Some("1"), ..LoadOptions::default() }).unwrap().scene;
    assert_near(Picture::of(outside, 1, 16).mean(), GREY * 2.0, 1e-3);
}

#[test]
fn a_scene_file_with_its_own_camera_or_lights_gets_no_more_light() {
    let mut file = room();
    for has_sun in [false, true] {
        if has_sun {
            sun(&mut file, 2.0);
        }
        let scene = |more: &str| file.saved().scene(&format!("import = \"model.glb\"\n{more}"));
        let own = usize::from(has_sun);
        assert_eq!(scene("").lights.len(), own + 1);
        assert_eq!(scene(FLAT_VIEW).lights.len(), own);
        assert_eq!(scene("lights = [{ type = \"sun\" }]").lights.len(), own + 1);
    }
}
