//! The camera that a file brings, or the side from which it is framed.

use std::f64::consts::FRAC_PI_2;

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Viewpoint};
use burnish_formats::LoadOptions;
use serde_json::json;

use super::maker::*;
use super::textures::{initials, quartered};
use crate::support::*;

#[test]
fn a_camera_has_its_vertical_angle_and_its_proportions_whatever_its_scale() {
    let mut file = Gltf::screen(unlit(json!({})));
    file.json["cameras"][0] = json!({ "type": "perspective", "perspective": { "yfov": FRAC_PI_2, "aspectRatio": 2 } });
    file.json["nodes"][1] = json!({ "camera": 0, "translation": [0, 0, 2], "scale": [0.001, 5, 30] });
    let mut scene = file.scene();
    assert_eq!((scene.settings.width, scene.settings.height), (800, 400));
    // The view is 8 by 4 at the square.
    scene.settings.width = 32;
    scene.settings.height = 16;
    scene.settings.samples = 64;
    scene.environment = Environment::Constant(Rgb::ZERO);
    assert_near(Picture::as_set(&scene).mean(), 4.0 / 32.0, 0.01);
}

#[test]
fn a_camera_rolls_with_its_node() {
    let mut file = quartered(json!({}));
    file.json["nodes"][1]["rotation"] = json!(QUARTER_TURN_ABOUT_Z);
    assert_eq!(initials(&file.render(2, 4)), "BR WG");
}

#[test]
fn a_camera_is_chosen_by_its_name_its_nodes_name_or_its_index() {
    let mut file = Gltf::screen(matte(0.5));
    let lens = json!({ "type": "perspective", "perspective": { "yfov": 1 }, "name": "Wide" });
    let wide = file.add("cameras", lens.clone());
    let _unplaced = file.add("cameras", lens);
    let node = file.add("nodes", json!({ "camera": wide, "name": "Tripod", "translation": [0, 0, 7] }));
    let distance = |file: &Gltf, camera| {
        let viewpoint = file.load(LoadOptions { camera, ..LoadOptions::default() })?.scene.viewpoint;
        Ok::<_, String>(if let Viewpoint::Camera(camera) = viewpoint { camera.from.z } else { f64::NAN })
    };
    for (wanted, want) in [(None, 5.0), (Some("0"), 5.0), (Some("1"), 7.0), (Some("Wide"), 7.0), (Some("Tripod"), 7.0)]
    {
        assert_eq!(distance(&file, wanted), Ok(want));
    }
    for (wanted, hint) in [("tripod", "did you mean `Tripod`?"), ("2", "no node places it"), ("3", "from 0 to 2")] {
        assert_says(&distance(&file, Some(wanted)).unwrap_err(), &["model.glb", "there is no camera", hint]);
    }
    file.json["scenes"] = json!([{ "nodes": [0, node] }]);
    assert_eq!([distance(&file, None), distance(&file, Some("0"))], [Ok(7.0), Ok(5.0)]);
}

#[test]
fn a_sheet_without_a_camera_is_seen_from_its_front() {
    for rotation in [[0, 0, 0, 1], [0, 1, 0, 0], [1, 0, 0, 1], [-1, 0, 0, 1], [0, 1, 0, 1], [0, -1, 0, 1]] {
        let mut file = Gltf::screen(unlit(json!({})));
        file.json["nodes"] = json!([{ "mesh": 0, "rotation": rotation, "scale": [-1, 1, 1] }]);
        let covered = file.render_under(0.0, 16, 4).mean();
        assert!((0.35..0.85).contains(&covered), "{rotation:?} covers {covered}");
    }
}

#[test]
fn a_camera_sees_only_what_is_between_its_planes() {
    let lenses = [
        |near: f64, far: f64| json!({ "type": "perspective", "perspective": { "yfov": 0.3, "znear": near, "zfar": far } }),
        |near, far| json!({ "type": "orthographic", "orthographic": { "xmag": 1, "ymag": 1, "znear": near, "zfar": far } }),
    ];
    let mut file = Gltf::screen(unlit(json!({ "baseColorFactor": [0, 1, 0, 1] })));
    let square = file.square();
    file.show(square, unlit(json!({ "baseColorFactor": [1, 0, 0, 1] })), json!({ "translation": [0, 0, 2] }));
    // The planes are flat, so the corners of the picture are cut at the same depths as its middle.
    for (near, far, color) in [(2.99, 3.01, [1.0, 0.0, 0.0]), (3.01, 5.01, [0.0, 1.0, 0.0]), (3.01, 4.99, [0.0; 3])] {
        for lens in lenses {
            file.json["cameras"][0] = lens(near, far);
            file.render_under(0.0, 4, 4).pixels.iter().for_each(|&pixel| assert_color(pixel, color, 1e-5));
        }
    }
}

#[test]
fn a_camera_inside_a_volume_sees_through_it() {
    let mut file = Gltf::new();
    let clear = base(json!({ "metallicFactor": 0, "roughnessFactor": 0 }));
    let extensions = json!({ "extensions": {
        "KHR_materials_transmission": { "transmissionFactor": 1 },
        "KHR_materials_ior": { "ior": 1 },
        "KHR_materials_volume": { "thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0.25] },
    } });
    let cube = file.cube();
    file.show(cube, with(clear, extensions), json!({ "translation": [0, 0, 5], "scale": [2, 2, 2] }));
    file.look_down_z(0.1);
    assert_color(file.render_under(1.0, 1, 16).at(0, 0), [1.0, 0.25, 0.0625], 1e-4);
}
