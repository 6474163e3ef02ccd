//! The irradiance that each kind of light gives a floor.

use std::f64::consts::PI;
use std::sync::Arc;

use crate::support::*;
use burnish_core::scene::{Finish, Material};

fn floor_under(folder: &Folder, lights: &str, glowing: &[String]) -> f64 {
    let all = [&[FLOOR.to_owned()], glowing].concat();
    folder.render(&format!("lights = [{lights}]\n{FLOOR_VIEW}{NIGHT}{}", objects(&all)), 4, 2048).mean() / GREY
}

fn lit(lights: &str) -> f64 {
    floor_under(&Folder::new(), lights, &[])
}

/// The irradiance below the corner of a level rectangle of radiance 1, whose sides are given in heights.
fn below_corner(a: f64, b: f64) -> f64 {
    let term = |a: f64, b: f64| a / (1.0 + a * a).sqrt() * libm::atan(b / (1.0 + a * a).sqrt());
    (term(a, b) + term(b, a)) / 2.0
}

#[test]
fn points_and_spheres_follow_the_inverse_square() {
    for radius in [0.0, 1e-7, 2e-4, 0.1, 1.5] {
        assert_near(
            lit(&format!("{{ type = \"point\", position = [0, 2, 0], intensity = 8, radius = {radius:e} }}")),
            2.0,
            0.002,
        );
    }
    assert_near(lit("{ type = \"point\", position = [0, 3, 4], intensity = 50 }"), 2.0 * 0.6, 1e-4);
    assert_near(
        floor_under(&Folder::new(), "", &[ball([0.0, 2.0, 0.0], 1.0, "type = \"light\", emission = 4")]),
        PI,
        0.002,
    );
}

#[test]
fn a_spot_fades_between_its_cones() {
    let cos = |degrees: f64| libm::cos(degrees.to_radians());
    for (tilt, share) in [(5.0, 1.0), (20.0, (cos(20.0) - cos(30.0)) / (cos(10.0) - cos(30.0))), (31.0, 0.0)] {
        let direction = [cos(90.0 - tilt), -cos(tilt), 0.0];
        for radius in [0.0, 0.001] {
            let spot = format!(
                "{{ type = \"spot\", position = [0, 2, 0], direction = {direction:?}, intensity = 4, inner = 10, outer = 30, radius = {radius} }}"
            );
            assert_near(lit(&spot), share * share, 1e-3);
        }
    }
}

#[test]
fn a_sun_of_any_size_gives_its_irradiance_and_shows_its_disc() {
    for angle in [0.0, 0.002, 0.53, 40.0] {
        assert_near(
            lit(&format!("{{ type = \"sun\", direction = [4, -3, 0], irradiance = 3, angle = {angle} }}")),
            1.8,
            0.002,
        );
    }
    let sun = "lights = [{ type = \"sun\", direction = [0, 0, 1], irradiance = 1, angle = 2 }]\ncamera = { fov = 1 }\n";
    render(&[sun, NIGHT].concat(), 2, 4).assert_all(1.0 / (PI * libm::pow(libm::sin(1f64.to_radians()), 2.0)), 1e-4);
}

#[test]
fn quads_and_meshes_give_the_form_factor_of_a_rectangle() {
    let folder = Folder::new();
    let cells = (0..50 * 50).map(|cell| (f64::from(cell % 50) / 50.0, f64::from(cell / 50) / 50.0));
    let cell = |(x, z): (f64, f64)| {
        format!("v {x} 0 {z}\nv {0} 0 {z}\nv {0} 0 {1}\nv {x} 0 {1}\nf -4 -3 -2 -1\n", x + 0.02, z + 0.02)
    };
    folder.write("panel.obj", cells.map(cell).collect::<String>());
    let shapes =
        ["type = \"quad\", corner = [0, 0, 0], u = [1, 0, 0], v = [0, 0, 1]", "type = \"mesh\", file = \"panel.obj\""];
    for (shape, height) in shapes.iter().flat_map(|shape| [(shape, 0.5), (shape, 20.0)]) {
        let panel = |x: f64, emission: &str| {
            format!(
                "{{ {shape}, scale = [{x}, 1, 2], translate = [0, {height}, 0], material = {{ type = \"light\", {emission} }} }}"
            )
        };
        let narrow = below_corner(1.0 / height, 2.0 / height);
        let wide = below_corner(3.0 / height, 2.0 / height);
        assert_near(floor_under(&folder, "", &[panel(1.0, "emission = 2")]), 2.0 * narrow, 0.005);
        // Two of the mesh are instances, and the second is mirrored.
        assert_near(
            floor_under(&folder, "", &[panel(1.0, "emission = 2"), panel(-3.0, "emission = 5")]),
            2.0 * narrow + 5.0 * wide,
            0.005,
        );
        // Only the cell from 0 to 1 in x and z glows, and half of the light passes the surface by.
        let patch = "opacity = 0.5, emission = { type = \"checker\", even = 4, odd = 0 }";
        assert_near(
            floor_under(&folder, "", &[panel(1.0, patch), panel(-1.0, "emission = 0")]),
            2.0 * below_corner(1.0 / height, 1.0 / height),
            0.01,
        );
    }
}

#[test]
fn thousands_of_lights_add_up() {
    let lamp = |index: u32| {
        (
            glam::DVec3::new(f64::from(index % 50) - 24.7, 1.0 + f64::from(index % 7), f64::from(index / 50) - 20.2),
            1.0 + f64::from(index % 13),
        )
    };
    let truth: f64 = (0..2000).map(lamp).map(|(at, intensity)| intensity * at.y / libm::pow(at.length(), 3.0)).sum();
    let lights = (0..2000)
        .map(lamp)
        .map(|(at, intensity)| format!("{{ type = \"point\", position = {at}, intensity = {intensity} }},"));
    assert_near(lit(&(lights.collect::<String>() + "{ type = \"sun\", irradiance = 20 }")), truth + 20.0, 0.003);
}

#[test]
fn shadow_rays_cross_opacity_and_thin_glass() {
    let sheet = |height: f64, material: &str| {
        FLOOR.replace(" }", &format!(", translate = [0, {height}, 0], material = {{ {material} }} }}"))
    };
    let under = |sheets: &[String]| {
        let lamp =
            "render = { max_bounces = 1 }\nlights = [{ type = \"point\", position = [0, 2, 0], intensity = 4 }]\n";
        render(&[lamp, FLOOR_VIEW, NIGHT, &objects(&[&[FLOOR.to_owned()], sheets].concat())].concat(), 2, 16).mean()
            / GREY
    };
    let gauze = "type = \"diffuse\", opacity = 0.5";
    assert_near(under(&[sheet(1.0, gauze)]), 0.5, 1e-4);
    assert_near(under(&[sheet(1.0, gauze), sheet(1.0, gauze), sheet(1.5, gauze)]), 0.125, 1e-4);
    assert_near(
        under(&[sheet(1.0, "type = \"principled\", transmission = 1, roughness = 0, color = 0.5")]),
        0.48,
        1e-4,
    );
    assert_eq!(under(&[sheet(1.0, gauze), sheet(1.5, "type = \"diffuse\"")]), 0.0);
}

#[test]
fn far_and_tiny_lamps_keep_the_films_precision() {
    for (height, radius) in [(1.5e11, 0.0), (1.5e11, 7e8), (1.0, 1e-6), (1.0, 1e-12), (1.0, 1e-20)] {
        let lamp = format!(
            "{{ type = \"point\", position = [0, {height:e}, 0], intensity = {:e}, radius = {radius:e} }}",
            height * height
        );
        assert_near(lit(&lamp), 1.0, 1e-4);
    }
}

#[test]
fn the_tree_overlooks_neither_wide_spots_nor_a_lamp_beside_a_stronger_hidden_one() {
    let spot = |at: [f64; 3], outer: u32| {
        format!(
            "{{ type = \"spot\", position = {at:?}, direction = [0, 1, 0], inner = {}, outer = {outer} }},",
            outer - 20
        )
    };
    let pair = spot([0.0, 1.8, 0.0], 120) + &spot([-6.0, 1.8, 0.0], 120);
    let others: String = (1..16).map(|step| spot([libm::scalbn(100.0, step), 9.0, 0.0], 30)).collect();
    assert!(lit(&pair) > 0.001);
    assert_near(lit(&(pair.clone() + &others)), lit(&pair), 0.01);

    let lamps =
        "{ type = \"point\", position = [0, 1, 0] }, { type = \"point\", position = [0, 4, 0], intensity = 1e12 }";
    assert_near(
        floor_under(&Folder::new(), lamps, &[ball([0.0, 4.0, 0.0], 1.0, "type = \"diffuse\", color = 0")]),
        1.0,
        0.05,
    );
}

#[test]
fn both_sides_of_a_see_through_globe_give_light() {
    let globe = ball([0.0, 2.0, 0.0], 1.0, "type = \"light\", emission = 4, opacity = 0.5, two_sided = true");
    assert_near(floor_under(&Folder::new(), "", &[globe]), 0.75 * PI, 0.01);
}

#[test]
fn a_lamp_that_is_mixed_with_nothing_gives_that_share_of_its_light() {
    let lamps = [
        ball([0.0, 3.0, 0.0], 0.5, "type = \"light\""),
        "{ type = \"quad\", corner = [-1, 3, -1], u = [2, 0, 0], v = [0, 0, 2], material = { type = \"light\" } }"
            .into(),
    ];
    for lamp in lamps {
        let mut scene = Folder::new().scene(&[NIGHT, FLOOR_VIEW, &objects(&[FLOOR, &lamp])].concat());
        let whole = Picture::of(scene.clone(), 1, 1024).mean();
        let [first, second] = [Material::interface(None), Finish::Light.into()].map(Arc::new);
        let finish = Finish::Mix { first, second, amount: 0.3.into() };
        scene.objects[1].material = Some(Arc::new(Material { finish, ..Material::light(1.0) }));
        assert_near(Picture::of(scene, 1, 1 << 16).mean(), 0.3 * whole, 0.015);
    }
}
