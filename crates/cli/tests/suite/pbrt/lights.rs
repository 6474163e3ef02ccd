//! Lights, their spectra, and media.

use std::f64::consts::{PI, TAU};

use burnish_core::scene::{Camera, Projection, Viewpoint};

use super::*;
use crate::support::{assert_color, assert_near, assert_says};

#[track_caller]
fn assert_irradiance(lights: &str, want: f64) {
    assert_near(Folder::new().irradiance(lights, 1024).y, want, 0.01);
}

#[test]
fn point_spot_and_distant_lights_have_pbrts_units() {
    assert_irradiance(
        r#"Translate 0 0 1 LightSource "point" "point3 from" [0 0 1] "rgb I" [2 2 2] "float scale" 6"#,
        3.0,
    );
    assert_irradiance(r#"LightSource "point" "point3 from" [0 0 1] "float power" 10"#, 10.0 / (4.0 * PI));
    assert_irradiance(r#"LightSource "distant" "point3 from" [0 3 4] "point3 to" [0 0 0] "float illuminance" 5"#, 4.0);
    // The cosine to the axis is 0.8, which is 0.6 of the way from the rim at 60° to the core at 0°.
    let spot = r#"LightSource "spot" "point3 from" [0 0 1] "point3 to" [3 0 -3] "float coneangle" 60 "float conedeltaangle" 60"#;
    assert_irradiance(spot, 0.648);
    assert_irradiance(&format!("{spot} \"float power\" 1"), 0.648 / (TAU * 0.25));
}

#[test]
fn area_lights_shine_from_their_front_or_from_both_sides() {
    // A disc of radius r at a height h gives π r² / (r² + h²).
    let disc = "Shape \"disk\" \"float height\" 1";
    let lit = PI / 2.0;
    assert_eq!(Folder::new().irradiance(&format!("{GLOW} {disc}"), 64), DVec3::ZERO);
    assert_irradiance(&format!("{GLOW} ReverseOrientation {disc}"), lit);
    assert_irradiance(&format!("{GLOW} \"bool twosided\" true {disc}"), lit);
    assert_irradiance(&format!("{GLOW} \"bool twosided\" true \"float power\" 8 {disc}"), lit * 8.0 / (2.0 * PI * PI));
    assert_irradiance(
        &format!("{GLOW} \"float power\" 8 Translate 0 0 2 Shape \"sphere\" \"float radius\" 0.5"),
        0.5 / PI,
    );
    assert_irradiance(&format!("{GLOW} ReverseOrientation Shape \"sphere\" \"float radius\" 9"), PI);
}

#[test]
fn an_area_light_with_an_alpha_of_zero_shines_unseen() {
    let lamp = format!("{GLOW} Translate 0 0 2 Shape \"sphere\" \"float alpha\" 0");
    assert_irradiance(&lamp, PI / 4.0);
    assert_eq!(flat(&lamp, 2, 4).mean(), 0.0);
}

#[test]
fn spectra_become_colours_with_a_luminance_of_one() {
    let folder = Folder::new();
    folder.write("flat.spd", "# equal energy\r\n300 5\r\n900 5\r\n");
    let seen = |before: &str, light: &str| folder.flat(&format!("{before} {FURNACE} {light}"), 1, 1).at(0, 0);
    // Illuminant A is a black body at 2856 K, whose XYZ is (1.0985, 1, 0.3558).
    assert_color(seen("", "\"blackbody L\" 2856"), [1.845, 0.826, 0.233], 0.01);
    assert_color(seen("", "\"spectrum L\" \"stdillum-A\""), [1.845, 0.826, 0.233], 0.002);
    assert_color(seen("", "\"spectrum L\" [300 5 900 5]"), [1.205, 0.948, 0.909], 0.003);
    assert_eq!(seen("", "\"spectrum L\" \"flat.spd\""), seen("", "\"spectrum L\" [300 5 900 5]"));
    assert_color(seen("ColorSpace \"rec2020\"", "\"rgb L\" [0.6274 0.0691 0.0164]"), [1.0, 0.0, 0.0], 0.001);
    // Version 3 leaves a spectrum as strong as it is.
    let old =
        Picture::of(scene("", &format!("{FURNACE} \"spectrum L\" [400 5 700 5] \"rgb scale\" [2 2 2] WorldEnd")), 1, 1);
    assert_color(old.at(0, 0), [12.05, 9.48, 9.09], 0.03);
    let grey = format!("{FURNACE} Material \"diffuse\" \"spectrum reflectance\" [300 0.25 900 0.25] {SCREEN}");
    flat(&grey, 1, 16).assert_all(0.25, 1e-4);
}

/// Clarberg's map from the square to the sphere.
fn equal_area(x: f64, y: f64) -> DVec3 {
    let (u, v) = (2.0 * x - 1.0, 2.0 * y - 1.0);
    let inside = 1.0 - u.abs() - v.abs();
    let radius = 1.0 - inside.abs();
    let (sin, cos) = libm::sincos(((v.abs() - u.abs()) / radius + 1.0) * PI / 4.0);
    let ring = radius * (2.0 - radius * radius).sqrt();
    DVec3::new(cos.copysign(u) * ring, sin.copysign(v) * ring, (1.0 - radius * radius).copysign(inside))
}

fn latitude_longitude(x: f64, y: f64) -> DVec3 {
    let (sin, cos) = libm::sincos(TAU * x);
    let (ring, z) = libm::sincos(PI * y);
    DVec3::new(cos * ring, sin * ring, z)
}

#[test]
fn maps_of_both_versions_read_true_in_every_direction_and_add_up() {
    let folder = Folder::new();
    folder.write_pfm("square.pfm", (64, 64), |x, y| equal_area(x, y) + 1.0);
    folder.write_pfm("wide.pfm", (128, 64), |x, y| latitude_longitude(x, y) + 1.0);
    for map in ["\"string filename\" \"square.pfm\"", "\"string mapname\" \"wide.pfm\""] {
        let mut scene = folder.pbrt("", &format!("Rotate 90 0 0 1 {FURNACE} {map} \"float scale\" 2 {FURNACE}"));
        for at in DVec3::AXES.into_iter().chain([DVec3::new(0.48, 0.6, -0.64)]).flat_map(|axis| [axis, -axis]) {
            let projection = Projection::Perspective { fov: 0.01 };
            scene.viewpoint = Viewpoint::Camera(Camera { at, projection, ..Default::default() });
            let own = DVec3::new(at.y, -at.x, at.z);
            assert_color(Picture::of(scene.clone(), 1, 1).at(0, 0), (2.0 * (own + 1.0) + 1.0).into(), 0.06);
        }
    }
}

#[test]
fn a_sun_of_one_pixel_keeps_its_energy() {
    let folder = Folder::new();
    for (column, row) in [(128, 128), (100, 150), (61, 131)] {
        let (x, y) = ((f64::from(column) + 0.5) / 256.0, (f64::from(row) + 0.5) / 256.0);
        let radiance = 256.0 * 256.0 / (4.0 * PI);
        folder.write_pfm("sun.pfm", (256, 256), |u, v| DVec3::splat(if (u, v) == (x, y) { radiance } else { 0.0 }));
        let light = format!("Rotate 20 0 0 1 {FURNACE} \"string filename\" \"sun.pfm\"");
        assert_near(folder.irradiance(&light, 256).x, equal_area(x, y).z, 0.01);
    }
}

#[test]
fn illuminance_sets_an_infinite_light_as_in_pbrt() {
    assert_irradiance(&format!("{FURNACE} \"float illuminance\" 3"), 3.0);
    let folder = Folder::new();
    folder.write_pfm("even.pfm", (32, 32), |_, _| DVec3::splat(7.0));
    let light = format!("{FURNACE} \"string filename\" \"even.pfm\" \"float illuminance\" 3");
    assert_near(folder.irradiance(&light, 16).x, 6.0, 0.01);
}

#[test]
fn a_scene_without_lights_is_black_and_says_so() {
    let loaded = Folder::new().write("dark.pbrt", "WorldBegin Shape \"sphere\"").load("dark.pbrt").unwrap();
    assert_says(&loaded.warnings[0], &["no lights"]);
    assert_eq!(Picture::of(loaded.scene, 2, 4).mean(), 0.0);
}

#[test]
fn media_absorb_inside_shapes_and_around_the_camera() {
    let ink = r#"MakeNamedMedium "ink" "string type" "homogeneous" "rgb sigma_a" [1 1 1] "rgb sigma_s" [0 0 0] "float scale" 0.25"#;
    let through = |options: &str, world: &str| {
        let camera = "LookAt 0 0 4 0 0 0 0 1 0 Camera \"perspective\" \"float fov\" 0.01";
        Picture::of(scene(&format!("{ink} {options} {camera}"), world), 1, 4096).mean()
    };
    let ball = "Material \"interface\" Shape \"sphere\"";
    assert_near(through("", &format!("{FURNACE} MediumInterface \"ink\" \"\" {ball}")), libm::exp(-0.5), 0.01);
    assert_near(
        through("", &format!("{FURNACE} ReverseOrientation MediumInterface \"\" \"ink\" {ball}")),
        libm::exp(-0.5),
        0.01,
    );
    assert_near(through("MediumInterface \"ink\"", &format!("{GLOW} {SCREEN}")), libm::exp(-1.0), 0.01);

    let milk = material(
        r#"MakeNamedMedium "m" "string type" "homogeneous" "string preset" "Cream" "float g" 0.5 MediumInterface "m" """#,
    );
    let medium = milk.media.unwrap().inside.unwrap();
    assert_eq!((medium.scattering.x, medium.absorption.z, medium.anisotropy), (7.38, 0.0163, 0.5));
}

#[test]
fn a_sky_is_converted_from_the_colour_space_that_its_file_states() {
    use exr::prelude::{SpecificChannels, Vec2, WritableImage, attribute::Chromaticities};
    let folder = Folder::new();
    // The red of Rec. 709, in Rec. 2020.
    let mut sky =
        exr::prelude::Image::from_channels((4, 4), SpecificChannels::rgb(|_| (0.6274f32, 0.0691f32, 0.0164f32)));
    let [red, green, blue, white] = [Vec2(0.708, 0.292), Vec2(0.17, 0.797), Vec2(0.131, 0.046), Vec2(0.3127, 0.329)];
    sky.attributes.chromaticities = Some(Chromaticities { red, green, blue, white });
    sky.write().to_file(folder.path("sky.exr")).unwrap();
    let seen = folder.flat(&format!("{FURNACE} \"string filename\" \"sky.exr\""), 1, 1);
    assert_color(seen.at(0, 0), [1.0, 0.0, 0.0], 1e-3);
}
