//! Images land on surfaces the right way up, through samplers, transforms and sets of coordinates.

use std::f64::consts::{FRAC_PI_2, PI};

use burnish_core::World;
use burnish_formats::LoadOptions;
use glam::DVec3;
use serde_json::{Value, json};

use super::maker::*;
use crate::support::*;

/// Red and green over blue and white.
pub const QUARTERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];

/// An unlit screen with those on it.
pub fn quartered(map: Value) -> Gltf {
    let mut file = Gltf::screen(json!({}));
    file.json["materials"][0] = unlit(json!({ "baseColorTexture": with(file.texture(2, &QUARTERS), map) }));
    file
}

/// The initials of the pixels' colours, in rows from the top.
pub fn initials(picture: &Picture) -> String {
    let initial = |pixel: &DVec3| match pixel.to_array().map(|value| (value * 100.0).round() as u32) {
        [100, 0, 0] => 'R',
        [0, 100, 0] => 'G',
        [0, 0, 100] => 'B',
        [100, 100, 100] => 'W',
        _ => '?',
    };
    picture
        .pixels
        .chunks(picture.width)
        .map(|row| String::from_iter(row.iter().map(initial)))
        .collect::<Vec<_>>()
        .join(" ")
}

fn transformed(transform: Value) -> Gltf {
    quartered(json!({ "extensions": { "KHR_texture_transform": transform } }))
}

#[test]
fn an_image_is_upright_until_it_is_transformed() {
    assert_eq!(initials(&quartered(json!({})).render(2, 4)), "RG BW");
    for (transform, want) in [
        (json!({ "offset": [0.5, 0] }), "GR WB"),
        (json!({ "scale": [1, 0.5] }), "RG RG"),
        (json!({ "offset": [0, 0.5], "scale": [0.5, 0.5] }), "BB BB"),
        // The image turns clockwise.
        (json!({ "rotation": FRAC_PI_2 }), "BR WG"),
        // The scale comes before the turn: (u, v) becomes (v, 1 - u / 2).
        (json!({ "offset": [0, 1], "rotation": FRAC_PI_2, "scale": [0.5, 1] }), "BB WW"),
    ] {
        assert_eq!(initials(&transformed(transform.clone()).render(2, 4)), want, "{transform}");
    }
}

#[test]
fn samplers_wrap_each_axis_and_blend_unless_told_not_to() {
    for (wraps, want) in [([10497, 33071], "RGRG BWBW BWBW BWBW"), ([33648, 10497], "RGGR BWWB RGGR BWWB")] {
        let mut file = transformed(json!({ "scale": [2, 2] }));
        file.json["samplers"][0] = json!({ "magFilter": 9728, "wrapS": wraps[0], "wrapT": wraps[1] });
        assert_eq!(initials(&file.render(4, 4)), want);
    }
    let mut file = transformed(json!({ "offset": [0.5, 0.25], "scale": [0, 0] }));
    file.json["textures"][0]["sampler"] = Value::Null;
    assert_color(file.render(1, 1).at(0, 0), [0.5, 0.5, 0.0], 1e-3);
}

#[test]
fn each_map_uses_its_own_set_of_coordinates() {
    let mut file = Gltf::screen(json!({}));
    let colors = file.texture(2, &QUARTERS);
    let holes = file.texture(1, &[[255; 4], [0, 0, 0, 0]]);
    let mirrored = file.normalized(UNSIGNED_BYTE, &UVS.map(|[u, v]| [255 - 255 * u as u8, 255 * v as u8]));
    file.first_primitive()["attributes"]["TEXCOORD_5"] = mirrored.into();
    let moved = json!({ "texCoord": 1, "extensions": { "KHR_texture_transform": { "texCoord": 5 } } });
    let masked = with(base(json!({ "baseColorTexture": holes })), json!({ "alphaMode": "MASK" }));
    file.json["materials"][0] = with(with(glowing(1.0), masked), json!({ "emissiveTexture": with(colors, moved) }));
    assert_eq!(initials(&file.render_under(0.0, 2, 4)), "GR ??");
}

#[test]
fn a_fourth_set_of_coordinates_needs_a_stand_in() {
    let mut file = quartered(json!({}));
    let map = |set: u32| json!({ "index": 0, "texCoord": set });
    let maps = base(json!({ "baseColorTexture": map(0), "metallicRoughnessTexture": map(1) }));
    file.json["materials"][0] = with(maps, json!({ "normalTexture": map(2), "emissiveTexture": map(3) }));
    // Without an emissive factor, the last map is not seen.
    assert_says(&file.warnings(), &["lacks the texture coordinates for materials[0]"]);
    file.json["materials"][0]["emissiveFactor"] = json!([1, 1, 1]);
    assert_says(&file.error(), &["more than 3 sets", "materials[0]", "--approximate"]);
}

#[test]
fn one_image_is_srgb_as_a_colour_and_linear_as_data_and_is_decoded_once() {
    let mut file = Gltf::screen(json!({}));
    let [first, second] = [0; 2].map(|_| file.texture(1, &[[128; 4]]));
    file.json["materials"][0] = unlit(json!({ "baseColorTexture": first }));
    file.render(1, 1).assert_all(0.21586, 1e-4);

    // A black mirror reflects as much as it is no metal.
    let mirror =
        base(json!({ "baseColorFactor": [0, 0, 0, 1], "roughnessFactor": 0, "metallicRoughnessTexture": first }));
    let glow = json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": second });
    file.json["materials"][0] = with(with(mirror, glow), extension("ior", json!({ "ior": 0 })));
    file.render_under(1.0, 1, 64).assert_all(0.21586 + 1.0 - 0.50196, 2e-3);
    assert_eq!(World::new(&file.scene()).unwrap().summary().images, 1);
}

#[test]
fn webp_is_preferred_ktx2_is_the_last_choice_and_avif_needs_a_fallback_or_a_stand_in() {
    let mut file = quartered(json!({}));
    let view = file.view(&encoded(1, &QUARTERS[2..3], image::ImageFormat::WebP));
    let source = json!({ "source": file.add("images", json!({ "bufferView": view })) });
    file.json["textures"][0]["extensions"] = json!({ "EXT_texture_webp": source });
    assert_eq!(initials(&file.render(2, 4)), "BB BB");

    let view = file.view(&crate::images::makers::ktx2(&[1, 0, 3, 2].map(|index| QUARTERS[index]), "rd"));
    let source = json!({ "source": file.add("images", json!({ "bufferView": view })) });
    file.json["textures"][0]["extensions"] = json!({ "KHR_texture_basisu": source });
    assert_eq!(initials(&file.render(2, 4)), "RG BW");
    file.json["textures"][0]["source"] = Value::Null;
    assert_eq!(initials(&file.render(2, 4)), "GR WB");

    file.json["textures"][0]["extensions"] = json!({ "EXT_texture_avif": source });
    assert_says(&file.error(), &["AVIF", "textures[0]", "--approximate"]);
    let approximate = file.load(LoadOptions { approximate: true, ..LoadOptions::default() }).unwrap();
    assert_eq!(initials(&Picture::of(approximate.scene, 2, 4)), "WW WW");
}

#[test]
fn the_gamma_that_an_image_states_is_ignored() {
    let mut file = quartered(json!({}));
    let view = file.view(&crate::images::makers::png(128, 1.0, |_| {}));
    file.json["images"][0] = json!({ "bufferView": view });
    file.render(1, 1).assert_all(0.21586, 1e-4);
}

/// The shading normal of the pixel in the top row at `column` of 2, from how it is lit by three suns.
fn normal(file: &Gltf, column: usize) -> DVec3 {
    let lit_from = |[x, y]: [f64; 2]| {
        let mut file = file.clone();
        let matrix = json!([1, 0, 0, 0, 0, 1, 0, 0, x, y, 1, 0, 0, 0, 0, 1]);
        file.light(json!({ "type": "directional", "intensity": PI }), json!({ "matrix": matrix }));
        file.render(2, 16).at(column, 0).x * DVec3::new(x, y, 1.0).length()
    };
    let z = lit_from([0.0, 0.0]);
    DVec3::new(lit_from([1.0, 0.0]) - z, lit_from([0.0, 1.0]) - z, z)
}

#[test]
fn a_normal_maps_red_is_right_and_its_green_up_unless_tangents_say_otherwise() {
    let mut file = Gltf::screen(matte(1.0));
    let tilted = |x: f64, y: f64| DVec3::new(x, y, 1.0).normalize().to_array();
    file.json["materials"][0]["normalTexture"] = file.texture(1, &[[153, 179, 255, 255]]);
    assert_color(normal(&file, 0), tilted(0.2, 0.404), 0.01);
    file.json["materials"][0]["normalTexture"]["scale"] = 0.5.into();
    assert_color(normal(&file, 0), tilted(0.1, 0.202), 0.01);

    // Tangents that are made follow the map's own set, in which the image is upside down.
    file.first_primitive()["attributes"]["TEXCOORD_1"] = file.floats(&UVS.map(|[u, v]| [u, -v])).into();
    file.json["materials"][0]["normalTexture"]["texCoord"] = 1.into();
    assert_color(normal(&file, 0), tilted(0.1, -0.202), 0.01);

    file.first_primitive()["attributes"]["TANGENT"] = file.floats(&[[0.0, 1.0, 0.0, -1.0]; 4]).into();
    assert_color(normal(&file, 0), tilted(0.202, 0.1), 0.01);
}

#[test]
fn made_tangents_split_the_vertices_where_an_image_is_mirrored() {
    let mut file = Gltf::screen(matte(1.0));
    file.json["materials"][0]["normalTexture"] = file.texture(1, &[[153, 128, 255, 255]]);
    let corners = [-1f32, 0.0, 1.0].map(|x| [[x, 1.0, 0.0], [x, -1.0, 0.0]]).concat();
    let uvs: Vec<_> = corners.iter().map(|&[x, y, _]| [x.abs(), -y]).collect();
    let positions = file.floats(&corners);
    let normals = file.floats(&[[0.0, 0.0, 1.0]; 6]);
    let attributes = json!({ "POSITION": positions, "NORMAL": normals, "TEXCOORD_0": file.floats(&uvs) });
    *file.first_primitive() = json!({ "attributes": attributes, "mode": 5, "material": 0 });
    assert_eq!(file.first_mesh().tangents.len(), 8);
    assert_color(normal(&file, 0), [-0.196, 0.0, 0.981], 0.01);
    assert_color(normal(&file, 1), [0.196, 0.0, 0.981], 0.01);
}

#[test]
fn made_tangents_are_smooth_all_along_a_large_mesh() {
    // On a flat ring whose u runs around it, only the mean of the faces on both sides is square to the radius.
    const STEPS: u32 = 10_000;
    let mut file = Gltf::screen(matte(1.0));
    file.json["materials"][0]["normalTexture"] = file.texture(1, &[[128, 128, 255, 255]]);
    let uvs: Vec<_> = (0..STEPS).flat_map(|step| [[step as f32, 1.0], [step as f32, 2.0]]).collect();
    let place = |&[step, radius]: &[f32; 2]| {
        let (sin, cos) = libm::sincos(f64::from(step) / 10.0);
        [radius * cos as f32, radius * sin as f32, step * 1e-6]
    };
    let positions = file.floats(&uvs.iter().map(place).collect::<Vec<_>>());
    let normals = file.floats(&vec![[0.0, 0.0, 1.0]; uvs.len()]);
    let attributes = json!({ "POSITION": positions, "NORMAL": normals, "TEXCOORD_0": file.floats(&uvs) });
    *file.first_primitive() = json!({ "attributes": attributes, "mode": 5, "material": 0 });
    let mesh = file.first_mesh();
    assert_eq!(mesh.tangents.len(), uvs.len());
    for ([x, y, _], tangent) in mesh.positions.iter().zip(&mesh.tangents).take(uvs.len() - 2).skip(2) {
        assert!((x * tangent[0] + y * tangent[1]).abs() < 0.02 && x * tangent[1] - y * tangent[0] > 0.99);
    }
}
