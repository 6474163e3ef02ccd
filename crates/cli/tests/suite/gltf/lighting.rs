//! Punctual lights in their own units, and what lights a file that has none.

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Scene, View, Viewpoint};
use burnish_formats::LoadOptions;
use serde_json::{Value, json};

use super::maker::*;
use crate::support::*;

/// A grey wall, of which the camera sees only the middle.
fn wall() -> Gltf {
    let mut file = Gltf::new();
    let square = file.square();
    file.show(square, matte(0.5), json!({ "scale": [50, 50, 1] }));
    file.look_down_z(1e-3);
    file
}

fn lit_wall(light: Value, node: Value) -> Gltf {
    let mut file = wall();
    file.light(light, node);
    file
}

fn lamp(intensity: f64) -> Gltf {
    lit_wall(json!({ "type": "point", "intensity": intensity }), json!({ "translation": [0, 0, 2] }))
}

fn is_dark(scene: &Scene) -> bool {
    scene.environment == Environment::Constant(Rgb::ZERO)
}

/// The radiance of the wall, and that after the exposure.
fn levels(file: &Gltf, options: LoadOptions) -> (f64, f64) {
    let scene = file.load(options).unwrap().scene;
    let gain = libm::exp2(scene.settings.exposure.into());
    let radiance = Picture::of(scene, 1, 16).mean();
    (radiance, radiance * gain)
}

#[test]
fn lights_are_in_candela_and_lux_and_shine_down_z_whatever_their_scale() {
    let node = json!({ "translation": [0, 1.5, 2], "scale": [3, 3, 0.1] });
    let fade = (0.8 - libm::cos(1.0)) / (libm::cos(0.5) - libm::cos(1.0));
    let cone = json!({ "innerConeAngle": 0.5, "outerConeAngle": 1 });
    for (light, node, irradiance) in [
        (json!({ "type": "point", "intensity": 10 }), node.clone(), 10.0 * 0.8 / 6.25),
        (json!({ "type": "spot", "intensity": 10, "spot": cone }), node.clone(), 10.0 * 0.8 / 6.25 * fade * fade),
        (json!({ "type": "point", "intensity": 10, "range": 5 }), node.clone(), 10.0 * 0.8 / 6.25 * 15.0 / 16.0),
        (json!({ "type": "point", "intensity": 10, "range": 2.4 }), node.clone(), 0.0),
        (json!({ "type": "directional" }), node, 1.0),
        (json!({ "type": "directional", "intensity": 4 }), json!({ "rotation": [0.5, 0, 0, 0.75f64.sqrt()] }), 2.0),
    ] {
        let file = lit_wall(with(light, json!({ "color": [1, 0.5, 0] })), node);
        assert_color(file.render(1, 16).at(0, 0), [1.0, 0.5, 0.0].map(|share| share * GREY * irradiance), 1e-3);
        assert_eq!((file.scene().settings.exposure, file.notes().as_str()), (0.0, ""));
    }
}

#[test]
fn lights_that_are_far_off_get_an_exposure_and_keep_their_units() {
    for intensity in [1e-3, 300.0, 1e7] {
        let (radiance, shown) = levels(&lamp(intensity), LoadOptions::default());
        assert_near(radiance, GREY * intensity / 4.0, 1e-3);
        assert!((0.35..0.71).contains(&shown), "{intensity} cd shows as {shown}");
        assert_says(&lamp(intensity).notes(), &["--exposure", "--light-scale 1"]);
    }
}

#[test]
fn a_file_from_blender_is_shown_as_blender_shows_it() {
    let mut file = lamp(683.0 * 3.0);
    file.json["asset"]["generator"] = "Khronos glTF Blender I/O v4.2".into();
    assert_near(levels(&file, LoadOptions::default()).1, GREY * 3.0 / 4.0, 1e-3);

    // Blender leaves glowing surfaces as they are, so only a scale keeps the balance.
    let square = file.square();
    file.show(square, glowing(2.0), json!({ "translation": [0, 0, -1], "rotation": HALF_TURN_ABOUT_Y }));
    let (radiance, shown) = levels(&file, LoadOptions::default());
    assert_near(radiance, GREY * 3.0 / 4.0, 1e-3);
    assert_eq!(shown, radiance);
    assert_says(&file.notes(), &["--light-scale 0.001464"]);
}

#[test]
fn a_light_scale_is_obeyed_exactly() {
    let (radiance, shown) = levels(&lamp(1e6), LoadOptions { light_scale: Some(0.5), ..LoadOptions::default() });
    assert_near(radiance, GREY * 0.5e6 / 4.0, 1e-3);
    assert_eq!(shown, radiance);
}

#[test]
fn the_studio_is_for_files_without_lighting_of_their_own() {
    let mut file = wall();
    assert!(!is_dark(&file.scene()) && file.render(1, 64).mean() > 0.15);
    assert!(!is_dark(&lamp(0.0).scene()) && is_dark(&lamp(5.0).scene()));

    let square = file.square();
    file.show(square, glowing(10.0), json!({ "translation": [0, 0, 6], "rotation": HALF_TURN_ABOUT_Y }));
    assert!(is_dark(&file.scene()), "a panel is lighting");
    file.json["nodes"][2]["scale"] = json!([0.02, 0.02, 1]);
    assert!(!is_dark(&file.scene()), "a glowing detail is not");
}

#[test]
fn a_mirror_that_a_light_cannot_show_keeps_the_studio() {
    let mut file = lamp(5.0);
    file.json["materials"][0] = base(json!({ "roughnessFactor": 0.1 }));
    assert!(is_dark(&file.scene()), "the camera looks at the highlight");
    file.json["nodes"][1] = json!({});
    assert!(!is_dark(&file.scene()));
}

#[test]
fn a_closed_room_without_lights_gets_a_lamp_at_the_camera() {
    let mut file = Gltf::new();
    let cube = file.cube();
    file.show(cube, with(matte(0.5), json!({ "doubleSided": true })), json!({ "scale": [8, 8, 8] }));
    file.look_down_z(1.0);
    assert_says(&file.notes(), &["added a lamp at the camera"]);
    assert!((0.3..0.8).contains(&file.render(2, 256).mean()));

    let folder = file.saved();
    assert_eq!(folder.render(&format!("import = \"model.glb\"\n{FURNACE}"), 2, 16).mean(), 0.0);
}

#[test]
fn highlights_are_rolled_off_only_if_they_would_clip_and_nothing_is_unlit() {
    let view = |file: &Gltf| file.scene().settings.view;
    let mut bright = lamp(40.0);
    assert_eq!([view(&wall()), view(&lamp(10.0)), view(&bright)], [View::Srgb, View::Srgb, View::Neutral]);
    let square = bright.square();
    bright.show(square, unlit(json!({})), json!({ "translation": [9, 0, 1] }));
    assert_eq!(view(&bright), View::Srgb);
}

#[test]
fn a_room_that_lights_itself_is_seen_through_its_opening() {
    let mut file = Gltf::new();
    let square = file.square();
    // The side at -X is missing.
    for (rotation, translation) in [
        ([0, 0, 0, 1], [0, 0, -1]),
        ([0, 1, 0, 0], [0, 0, 1]),
        ([0, -1, 0, 1], [1, 0, 0]),
        ([-1, 0, 0, 1], [0, -1, 0]),
        ([1, 0, 0, 1], [0, 1, 0]),
    ] {
        file.show(square.clone(), matte(0.7), json!({ "rotation": rotation, "translation": translation }));
    }
    let under_the_ceiling = json!({ "rotation": [1, 0, 0, 1], "translation": [0, 0.99, 0], "scale": [0.2, 0.2, 1] });
    file.show(square, glowing(15.0), under_the_ceiling);
    let scene = file.scene();
    assert!(is_dark(&scene));
    assert!(matches!(scene.viewpoint, Viewpoint::Framing { side } if side.normalize().x < -0.99));
}
