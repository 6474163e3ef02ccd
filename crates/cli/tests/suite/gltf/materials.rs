//! Each part of a material has the effect that its specification gives it.

use std::f64::consts::{FRAC_PI_2, PI};

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Finish, Light, Material, Principled, Scene, Sun};
use serde_json::{Value, json};

use super::maker::*;
use crate::support::*;

fn black_mirror() -> Value {
    base(json!({ "baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0 }))
}

/// What a screen reflects head-on of an even sky. The material is made from a map of this one pixel.
fn reflectance(pixel: [u8; 4], material: impl Fn(Value) -> Value) -> glam::DVec3 {
    let mut file = Gltf::screen(json!({}));
    file.json["materials"][0] = material(file.texture(1, &[pixel]));
    file.render_under(1.0, 1, 1024).at(0, 0)
}

#[test]
fn the_default_material_is_a_rough_white_metal() {
    let mut file = Gltf::screen(matte(0.5));
    file.first_primitive()["material"] = Value::Null;
    let metal = Finish::Principled(Box::new(Principled { metallic: 1.0.into(), ..Principled::default() }));
    assert_eq!(file.first_material(), Material { culls_back: true, ..metal.into() });
}

#[test]
fn the_base_colour_and_its_alpha_are_products_of_factor_texture_and_vertices() {
    let mut file = Gltf::screen(json!({}));
    let map = file.texture(1, &[[255, 128, 255, 204]]);
    file.json["materials"][0] = unlit(json!({ "baseColorFactor": [0.5, 1, 1, 0.5], "baseColorTexture": map }));
    let colors = file.normalized(UNSIGNED_SHORT, &[[65535u16, 65535, 13107, 32768]; 4]);
    file.first_primitive()["attributes"]["COLOR_0"] = colors.into();
    for (mode, cutoff, opacity) in [("OPAQUE", 0.5, 1.0), ("BLEND", 0.5, 0.2), ("MASK", 0.21, 0.0), ("MASK", 0.19, 1.0)]
    {
        file.json["materials"][0]["alphaMode"] = mode.into();
        file.json["materials"][0]["alphaCutoff"] = cutoff.into();
        assert_color(file.render_under(0.0, 1, 1024).at(0, 0), [0.5, 0.21586, 0.2].map(|x| x * opacity), 2e-3);
    }
}

#[test]
fn a_blended_material_whose_alpha_is_all_one_is_plainly_opaque() {
    let mut file = Gltf::screen(json!({ "alphaMode": "BLEND" }));
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = file.texture(1, &[[9, 9, 9, 255]]);
    file.first_primitive()["attributes"]["COLOR_0"] = file.floats(&[[0.5, 0.5, 0.5, 1.0]; 4]).into();
    assert!(file.first_material().opacity.is(1.0));
}

#[test]
fn unlit_and_glowing_colours_are_shown_as_they_are() {
    let mut file = Gltf::screen(json!({}));
    let map = file.texture(1, &[[250, 128, 10, 255]]);
    for material in [unlit(json!({ "baseColorTexture": map })), with(glowing(1.0), json!({ "emissiveTexture": map }))] {
        file.json["materials"][0] = material;
        let folder = file.saved();
        folder.run("render model.glb --size 8x8 --samples 4", 0);
        assert_eq!(image::open(folder.path("model.png")).unwrap().to_rgb8().get_pixel(4, 4).0, [250, 128, 10]);
    }
    Gltf::screen(glowing(40.0)).render(1, 1).assert_all(40.0, 1e-6);
}

#[test]
fn index_specular_and_coat_set_the_reflectance() {
    let dielectric = |name, settings| with(black_mirror(), extension(name, settings));
    assert_color(reflectance([0; 4], |_| black_mirror()), [0.04; 3], 1e-3);
    assert_color(reflectance([0; 4], |_| dielectric("ior", json!({ "ior": 3 }))), [0.25; 3], 1e-3);
    let specular = |map: Value| {
        let factors = json!({ "specularFactor": 0.5, "specularColorFactor": [10, 10, 100] });
        dielectric("specular", with(factors, json!({ "specularTexture": map, "specularColorTexture": map })))
    };
    assert_color(reflectance([255, 128, 255, 204], specular), [0.16, 0.16 * 0.21586, 0.4], 1e-3);
    let coat = |map| with(matte(0.0), extension("clearcoat", json!({ "clearcoatFactor": 1, "clearcoatTexture": map })));
    assert_color(reflectance([153, 0, 0, 0], coat), [0.04 * 0.6; 3], 1e-3);
}

#[test]
fn specular_glossiness_takes_the_place_of_the_metallic_model() {
    let older = |diffuse: f64| {
        move |map| {
            let factors = json!({ "diffuseFactor": [0, diffuse, 0, 1], "specularFactor": [0.5, 1, 0] });
            let settings = with(factors, json!({ "specularGlossinessTexture": map }));
            with(matte(1.0), extension("pbrSpecularGlossiness", settings))
        }
    };
    assert_color(reflectance([255, 128, 255, 255], older(0.0)), [0.5, 0.21586, 0.0], 2e-3);
    // The diffuse part has what the strongest channel of the reflection leaves.
    assert_color(reflectance([255, 0, 0, 255], older(0.8)), [0.5, 0.4, 0.0], 5e-3);
}

#[test]
fn a_thin_wall_tints_once_and_a_volume_by_its_depth_in_the_world() {
    let mut file = Gltf::new();
    let clear = with(black_mirror(), base(json!({ "baseColorFactor": [1, 1, 0.5, 1] })));
    let clear = with(clear, extension("transmission", json!({ "transmissionFactor": 1 })));
    let volume = json!({ "thicknessFactor": 0, "attenuationColor": [0.5, 1, 1], "attenuationDistance": 2 });
    let cube = file.cube();
    file.show(cube, with(clear, extension("volume", volume)), json!({ "scale": [2, 2, 3] }));
    file.look_down_z(1.0);
    let mut through = |settings: Value| {
        file.json["materials"][0] = with(file.json["materials"][0].take(), settings);
        file.render_under(1.0, 1, 4096).at(0, 0)
    };
    // Only the near wall of a single-sided mesh is seen.
    assert_color(through(json!({})), [1.0, 1.0, 0.04 + 0.96 * 0.5], 0.01);
    // With two faces that each reflect 4%, a slab gives back R + (1 - R)² T / (1 - R T) in all.
    let slab = |inside: f64| 0.04 + 0.96 * 0.96 * inside / (1.0 - 0.04 * inside);
    let solid = through(extension("volume", json!({ "thicknessFactor": 0.01 })));
    assert_color(solid.with_z(0.0), [slab(0.125), 1.0, 0.0], 0.01);
}

/// Renders the file's screen under a slanting sun, and again with `want` for its finish.
#[track_caller]
fn assert_renders_as(mut file: Gltf, want: Principled) {
    file.light(json!({ "type": "directional", "intensity": PI }), json!({ "rotation": [0.1, 0.3, 0, 1] }));
    let mut scene = file.scene();
    let got = Picture::of(Scene::clone(&scene), 1, 16);
    scene.objects[0].material = Some(Material::from(Finish::Principled(Box::new(want))).into());
    got.assert_like(&Picture::of(scene, 1, 16), 0.01);
}

#[test]
fn layers_take_their_channels_from_their_maps() {
    let layered = |name: &str, pixel: [u8; 4], factors: Value, maps: &[&str]| {
        let mut file = Gltf::screen(json!({}));
        let map = file.texture(1, &[pixel]);
        let settings = maps.iter().fold(factors, |settings, &key| with(settings, json!({ key: map })));
        let under = base(json!({ "baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0.4 }));
        file.json["materials"][0] = with(under, extension(name, settings));
        file
    };
    let under = || Principled { color: 0.0.into(), roughness: 0.4.into(), ..Principled::default() };

    let coat = json!({ "clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.75 });
    let file = layered("clearcoat", [153, 204, 0, 0], coat, &["clearcoatTexture", "clearcoatRoughnessTexture"]);
    assert_renders_as(file, Principled { clearcoat: 0.6.into(), clearcoat_roughness: 0.6.into(), ..under() });

    let sheen = json!({ "sheenColorFactor": [1, 1, 0.5], "sheenRoughnessFactor": 1 });
    let file = layered("sheen", [0, 128, 255, 204], sheen, &["sheenColorTexture", "sheenRoughnessTexture"]);
    assert_renders_as(
        file,
        Principled { sheen: Rgb::new(0.0, 0.21586, 0.5).into(), sheen_roughness: 0.8.into(), ..under() },
    );

    let brushed = json!({ "anisotropyStrength": 1, "anisotropyRotation": FRAC_PI_2 });
    let file = layered("anisotropy", [255, 255, 204, 0], brushed, &["anisotropyTexture"]);
    assert_renders_as(file, Principled { anisotropy: 0.8.into(), anisotropy_rotation: 135.0.into(), ..under() });

    let film = json!({ "iridescenceFactor": 1, "iridescenceIor": 2, "iridescenceThicknessMaximum": 600 });
    let file = layered("iridescence", [204, 102, 0, 0], film, &["iridescenceTexture", "iridescenceThicknessTexture"]);
    let iridescence = 0.8.into();
    let iridescence_ior = 2.0.into();
    let iridescence_thickness = 300.0.into();
    assert_renders_as(file, Principled { iridescence, iridescence_ior, iridescence_thickness, ..under() });

    let older = json!({ "diffuseFactor": [0, 0, 0, 1], "glossinessFactor": 0.75 });
    let file = layered("pbrSpecularGlossiness", [255, 255, 255, 204], older, &["specularGlossinessTexture"]);
    assert_renders_as(file, Principled { ior: 0.0.into(), ..under() });

    let mut file = Gltf::screen(json!({}));
    file.json["materials"][0] = base(json!({ "metallicRoughnessTexture": file.texture(1, &[[0, 102, 204, 0]]) }));
    assert_renders_as(file, Principled { color: 1.0.into(), metallic: 0.8.into(), ..under() });
}

#[test]
fn a_coat_follows_only_its_own_normal_map() {
    // Only a coat that faces the camera mirrors the glowing square behind that.
    let mut file = Gltf::screen(with(matte(0.0), extension("clearcoat", json!({ "clearcoatFactor": 1 }))));
    let map = file.texture(1, &[[200, 128, 230, 255]]);
    let square = file.square();
    file.show(square, glowing(25.0), json!({ "translation": [0, 0, 9], "rotation": HALF_TURN_ABOUT_Y }));
    file.json["materials"][0]["normalTexture"] = map.clone();
    file.render_under(0.0, 1, 256).assert_all(1.0, 0.02);
    file.json["materials"][0]["extensions"]["KHR_materials_clearcoat"]["clearcoatNormalTexture"] = map;
    file.render_under(0.0, 1, 256).assert_all(0.0, 0.0);
}

#[test]
fn a_coat_dims_the_emission_under_it_also_as_a_lamp() {
    let coat = extension("clearcoat", json!({ "clearcoatFactor": 0.5 }));
    let glow = with(with(black_mirror(), coat), json!({ "emissiveFactor": [1, 1, 1] }));
    let mut file = Gltf::screen(glow.clone());
    for degrees in [0.0f64, 80.0] {
        let (sin, cos) = libm::sincos(degrees.to_radians() / 2.0);
        file.json["nodes"][0] = json!({ "mesh": 0, "rotation": [0, sin, 0, cos], "scale": [9, 9, 9] });
        file.json["nodes"][1]["translation"] = json!([0, 0, 50]);
        let reflectance = 0.04 + 0.96 * libm::pow(1.0 - libm::cos(degrees.to_radians()), 5.0);
        file.render_under(0.0, 1, 16).assert_all(1.0 - 0.5 * reflectance, 1e-4);
    }
    // Under an endless lamp, a white floor shows the mean of that by the cosine: Schlick's weight has a mean of 1/21.
    let mut file = Gltf::screen(matte(1.0));
    let square = file.square();
    file.show(
        square,
        glow,
        json!({ "translation": [0, 0, 6], "rotation": HALF_TURN_ABOUT_Y, "scale": [4000, 4000, 1] }),
    );
    let mut scene = file.scene();
    scene.settings.max_bounces = 1;
    scene.environment = Environment::Constant(Rgb::ZERO);
    Picture::of(scene, 1, 4096).assert_all(1.0 - 0.5 * (0.04 + 0.96 / 21.0), 3e-3);
}

#[test]
fn specular_sets_the_reflectance_of_a_solid_too() {
    for (factor, color, want) in [(0.0, [1, 1, 1], [0.0; 3]), (0.5, [1, 4, 0], [0.02, 0.08, 0.0])] {
        let extensions = json!({ "extensions": {
            "KHR_materials_transmission": { "transmissionFactor": 1 },
            "KHR_materials_volume": { "thicknessFactor": 1 },
            "KHR_materials_specular": { "specularFactor": factor, "specularColorFactor": color },
        } });
        assert_color(reflectance([0; 4], |_| with(black_mirror(), extensions.clone())), want, 1.5e-3);
    }
}

#[test]
fn diffuse_transmission_takes_its_share_of_the_base_to_the_far_side() {
    let mut file = Gltf::screen(json!({}));
    let map = file.texture(1, &[[255, 128, 0, 204]]);
    let leaf = json!({
        "diffuseTransmissionFactor": 0.5, "diffuseTransmissionTexture": map,
        "diffuseTransmissionColorFactor": [0.5, 1, 1], "diffuseTransmissionColorTexture": map,
    });
    file.json["materials"][0] = matte(0.5);
    file.json["materials"][0]["extensions"]["KHR_materials_diffuse_transmission"] = leaf;
    for (heading, want) in [(1.0, [0.2, 0.4 * 0.21586, 0.0]), (-1.0, [0.3; 3])] {
        let mut scene = file.scene();
        scene.environment = Environment::Constant(Rgb::ZERO);
        let sun = Sun { direction: glam::DVec3::Z * heading, irradiance: Rgb::splat(PI as f32), angle: 0.0 };
        scene.lights = vec![Light::Sun(sun)];
        assert_color(Picture::of(scene, 1, 16).at(0, 0), want, 1e-4);
    }
}
