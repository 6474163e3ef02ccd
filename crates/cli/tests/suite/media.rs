//! Media against Beer's law, furnaces and quadrature.

use std::f64::consts::PI;

use burnish_core::scene::Shade;
use glam::DVec3;

use crate::support::*;

fn slab(low: f64, high: f64, material: &str) -> String {
    format!("{{ type = \"box\", min = [-9, -9, {low:?}], max = [9, 9, {high:?}], material = {{ {material} }} }}")
}

#[test]
fn absorption_follows_beers_law_without_noise_at_any_scale() {
    for scale in [1.0, 1e-6, 1e7] {
        let ink = |density: f64| {
            format!(
                "type = \"interface\", medium = {{ absorption = {:?} }}",
                [0.0, density / scale, 4.0 * density / scale]
            )
        };
        let slabs = [slab(-1.0, 1.0, &ink(0.25)), slab(-4.0, -3.0, &ink(0.1))]
            .map(|slab| slab.replacen("min", &format!("scale = {scale:?}, min"), 1));
        let camera = FLAT_VIEW.replace("5]", &format!("{:?}]", 5.0 * scale)).replace("= 2", &format!("= {scale:?}"));
        let picture = render(&[FURNACE, &camera, "render = { max_bounces = 0 }\n", &objects(&slabs)].concat(), 2, 1);
        picture.pixels.iter().for_each(|&pixel| assert_color(pixel, [0.0, -0.6, -2.4].map(libm::exp), 1e-5));
    }
}

#[test]
fn tinted_glass_dims_every_pass_through_it() {
    let glass = slab(-1.0, 1.0, "type = \"glass\", medium = { absorption = 0.3 }");
    let face = 0.04;
    let pass = libm::exp(-0.6);
    let want = face + (1.0 - face) * (1.0 - face) * pass / (1.0 - face * pass);
    render(&[FURNACE, FLAT_VIEW, &objects(&[glass])].concat(), 2, 4096).assert_all(want, 0.003);
}

#[test]
fn a_medium_that_only_scatters_vanishes_in_a_furnace() {
    let walls =
        "{ type = \"box\", min = [-9, -9, -9], max = [9, 9, 9], material = { type = \"light\", two_sided = true } }";
    for shell in [
        "type = \"interface\"",
        "type = \"glass\"",
        "type = \"glass\", roughness = 0.5",
        "type = \"translucent\", color = 0.3, transmittance = 0.7",
    ] {
        for medium in [
            "scattering = 3",
            "scattering = [0, 2, 9], anisotropy = 0.8",
            "scattering = [4, 1, 0.1], anisotropy = -0.6",
        ] {
            let cloud = ball([0.0; 3], 1.5, &format!("{shell}, medium = {{ {medium} }}"));
            // The walls are found by light sampling too, and the sky by scattering alone.
            for surroundings in
                [FURNACE.to_owned() + &objects(&[&cloud]), NIGHT.to_owned() + &objects(&[&cloud, walls])]
            {
                let picture = render(&(surroundings + FLAT_VIEW), 2, 8192);
                assert_color(picture.pixels.iter().sum::<DVec3>() / 4.0, [1.0; 3], 0.025);
            }
        }
    }
}

#[test]
fn fog_around_the_camera_keeps_all_light_and_costs_few_rays_even_without_an_end() {
    let folder = Folder::new();
    let fog = "medium = { scattering = 1 }";
    let edge = ball([0.0, 0.0, 5.0], 3.0, &format!("type = \"interface\", {fog}, outer_medium = {{}}"));
    assert_near(render(&[FURNACE, FLAT_VIEW, fog, "\n", &objects(&[edge])].concat(), 2, 1 << 14).mean(), 1.0, 0.015);
    let endless = folder.write("a.toml", fog).outcome("render a.toml --size 1x1 --samples 65536");
    assert!(endless.rays < 65536 * 60, "{} rays", endless.rays);
    assert_says(&folder.run("info a.toml", 0), &["medium has no end"]);
}

#[test]
fn light_that_is_scattered_once_matches_its_integral() {
    let lamp = DVec3::new(1.0, 0.5, -2.0);
    let scattering = DVec3::new(0.1, 0.4, 0.8);
    let absorption = 0.2;
    for (g, radius) in [(0.0, 0.0), (0.7, 0.0), (-0.4, 0.02)] {
        let along_the_ray = |step: u32| {
            let depth = (f64::from(step) + 0.5) / 500.0;
            let way = lamp - DVec3::NEG_Z * depth;
            let phase = (1.0 - g * g) / (4.0 * PI * libm::pow(1.0 + g * g + 2.0 * g * way.normalize().z, 1.5));
            scattering * (-(scattering + absorption) * (depth + way.length() - radius)).map(libm::exp) * phase
                / way.length_squared()
                / 500.0
        };
        let text = format!(
            "render = {{ max_bounces = 1 }}\ncamera = {{ fov = 0.001 }}\n\
             medium = {{ scattering = {scattering}, absorption = {absorption}, anisotropy = {g:?} }}\n\
             lights = [{{ type = \"point\", position = {lamp}, radius = {radius:?} }}]\n"
        );
        let ratio = render(&text, 1, 1 << 16).pixels[0] / (0..20_000).map(along_the_ray).sum::<DVec3>();
        assert_color(ratio, [1.0; 3], 0.008);
    }
}

#[test]
fn shadow_rays_are_dimmed_by_each_medium_that_they_cross() {
    let layer = |low: f64, high: f64, media: &str| {
        format!(
            "{{ type = \"box\", min = [-1, {low:?}, -1], max = [1, {high:?}, 1], material = {{ type = \"interface\", {media} }} }}"
        )
    };
    let outer = layer(1.0, 4.0, "medium = { absorption = 0.2 }")
        .replace("-1,", "-2,")
        .replace("-1]", "-2]")
        .replace("[1,", "[2,")
        .replace(" 1]", " 2]");
    let inner = layer(2.0, 3.0, "medium = { absorption = 0.9 }, outer_medium = { absorption = 0.2 }");
    for (light, irradiance) in
        [("type = \"sun\", irradiance = 1", 1.0), ("type = \"point\", position = [0, 5, 0]", 0.04)]
    {
        let text =
            [NIGHT, FLOOR_VIEW, &format!("lights = [{{ {light} }}]\n"), &objects(&[FLOOR, &outer, &inner])].concat();
        render(&text, 1, 256).assert_all(GREY * irradiance * libm::exp(-1.3), 1e-3);
    }
}

#[test]
fn glass_is_clear_inside_in_a_foggy_scene_and_false_colours_ignore_fog() {
    let things = objects(&[
        slab(0.0, 3.0, "type = \"glass\", ior = 1"),
        screen("type = \"light\"").replace("-1, 0]", "-1, -1]"),
    ]);
    let text = [NIGHT, FLAT_VIEW, "medium = { absorption = 0.5 }\n", &things].concat();
    render(&text, 2, 4).assert_all(libm::exp(-0.5 * 3.0), 1e-4);
    let mut scene = Folder::new().scene(&text.replace("absorption", "scattering"));
    scene.settings.shade = Shade::Normal;
    assert_color(Picture::of(scene, 1, 16).pixels[0], [0.5, 0.5, 1.0], 1e-6);
}

#[test]
fn milk_that_absorbs_nothing_keeps_the_light_of_its_longest_paths() {
    let milk = ball([0.0; 3], 1.5, "type = \"glass\", ior = 1.35, medium = { scattering = 100, anisotropy = 0.9 }");
    let mut scene = Folder::new().scene(&[FURNACE, FLAT_VIEW, &objects(&[milk])].concat());
    assert_near(Picture::of(scene.clone(), 2, 4096).mean(), 1.0, 0.015);
    scene.settings.max_bounces = 1024;
    assert!(Picture::of(scene, 2, 1024).mean() < 0.95);
}

#[test]
fn paths_end_where_nothing_absorbs_and_nothing_leaves() {
    let room = objects(&[ball([0.0; 3], 1.0, "type = \"diffuse\", color = 1")]);
    let leak = objects(&[screen("type = \"interface\", medium = { scattering = 50 }")]);
    for scene in ["camera = { fov = 9 }\n".to_owned() + &room, [FLAT_VIEW, &leak].concat()] {
        let outcome = Folder::new().write("a.toml", scene).outcome("render a.toml --size 1x1 --samples 256");
        assert!(outcome.rays < 256 * 4000, "{} rays", outcome.rays);
    }
}

#[test]
fn the_camera_is_in_the_medium_of_the_solid_around_it() {
    let ink = |density: f64| format!("type = \"interface\", medium = {{ absorption = {density:?} }}");
    let pebble = ball([0.5, 0.0, 0.0], 0.45, "type = \"diffuse\"");
    let view = "camera = { fov = 1 }\n";
    let inside = objects(&[ball([0.0; 3], 1.0, &ink(2.0)), pebble]);
    render(&[FURNACE, view, &inside].concat(), 1, 4).assert_all(libm::exp(-2.0), 1e-4);
    // The scene's own medium is outside the solid, and the back of a lone sheet encloses nothing.
    render(&[FURNACE, view, "medium = {}\n", &inside].concat(), 1, 4).assert_all(libm::exp(-2.0), 1e-4);
    let sheet = screen(&ink(2.0)).replace("-1, 0]", "-1, 0.01]");
    render(&[FURNACE, view, &objects(&[sheet])].concat(), 1, 4).assert_all(1.0, 1e-4);
}
