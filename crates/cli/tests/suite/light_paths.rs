//! Light paths, against closed forms and against paths from the camera alone.

use burnish_core::World;
use burnish_core::scene::{Integrator, Scene};
use glam::DVec3;

use crate::support::*;

/// Sees about a square metre of the floor.
const FROM_ABOVE: &str = "camera = { from = [0, 1, 0], at = [0, 0, 0], fov = 50 }\n";
const MIRROR: &str = "{ type = \"quad\", corner = [1, 0, -5], u = [0, 0, 10], v = [0, 6, 0], material = { type = \"metal\", color = 0.9 } }";
const SUN: &str = "lights = [{ type = \"sun\", direction = [0.6, -0.8, 0], irradiance = 3 }]\n";

fn scene(parts: &[&str]) -> Scene {
    Folder::new().scene(&parts.concat())
}

#[track_caller]
fn with_light_paths(mut scene: Scene, side: u32, samples: u64) -> Picture {
    (scene.settings.width, scene.settings.height, scene.settings.samples) = (side, side, samples);
    assert!(World::new(&scene).unwrap().light_paths().is_some(), "it has no light paths");
    Picture::as_set(&scene)
}

#[test]
fn a_sun_in_a_mirror_lights_the_floor_for_every_camera_and_filter() {
    let want = GREY * 3.0 * 0.8 * 1.9;
    let cameras = [
        FROM_ABOVE.into(),
        FROM_ABOVE.replace("fov", "aperture = 0.2, focus = 3, near = 0.3, shift = [0.1, 0], fov"),
        "camera = { type = \"orthographic\", height = 1, from = [-1, 1, 1], at = [0, 0, 0] }\n".into(),
        // This one sees the floor only in the mirror.
        "camera = { from = [0, 1, 0], at = [2, 0, 0], fov = 12 }\n".to_owned(),
    ];
    for (number, camera) in cameras.iter().enumerate() {
        for filter in ["\"box\"", "\"gaussian\"", "\"lanczos\"", "\"triangle\", filter_radius = 5"] {
            let in_mirror = number == 3;
            let render = format!("render = {{ max_bounces = {}, filter = {filter} }}\n", 2 + u32::from(in_mirror));
            let side = if filter.contains('5') { 24 } else { 8 };
            let got = with_light_paths(
                scene(&[NIGHT, camera, SUN, &render, &objects(&[FLOOR, MIRROR])]),
                side,
                16384 / u64::from(side * side),
            )
            .mean();
            let want = if in_mirror { 0.9 * want } else { want };
            assert!((got / want - 1.0).abs() < 0.03, "{got} and not {want} for {camera} and {filter}");
        }
    }
}

#[test]
fn a_panorama_gets_the_light_too() {
    let panorama = "camera = { type = \"panorama\", from = [0, 0.1, 0], at = [0, 0.1, -1] }\n";
    let parts = [NIGHT, panorama, SUN, "render = { max_bounces = 2 }\n", &objects(&[FLOOR, MIRROR])];
    let picture = with_light_paths(scene(&parts), 16, 1024);
    assert_near(picture.pixels[12 * 16..].iter().sum::<DVec3>().x / 64.0, GREY * 3.0 * 0.8 * 1.9, 0.03);
}

#[test]
fn a_point_in_a_ball_of_glass_shines_as_if_it_were_bare_but_for_the_medium() {
    let lamp = "lights = [{ type = \"point\", position = [0, 1.6, 0], intensity = 8 }]\n";
    let bare = render(&[NIGHT, FROM_ABOVE, lamp, &objects(&[FLOOR])].concat(), 8, 64).mean();
    let pass = libm::exp(-0.5);
    for (medium, want) in [("", 1.0), (", medium = { absorption = 10 }", 0.96 * pass / (1.0 - 0.04 * pass * pass))] {
        let bulb = ball([0.0, 1.6, 0.0], 0.05, &format!("type = \"glass\"{medium}"));
        assert_near(
            with_light_paths(scene(&[NIGHT, FROM_ABOVE, lamp, &objects(&[FLOOR, &bulb])]), 8, 1024).mean(),
            want * bare,
            0.015,
        );
    }
}

#[test]
fn the_floor_of_a_pool_has_the_light_that_fresnel_leaves_it() {
    let water =
        "{ type = \"box\", min = [-20, -1, -20], max = [20, 0.4, 20], material = { type = \"glass\", ior = 1.5 } }";
    let parts = [
        NIGHT,
        FROM_ABOVE,
        "lights = [{ type = \"sun\", irradiance = 1 }]\n",
        "render = { max_bounces = 3 }\n",
        &objects(&[FLOOR, water]),
    ];
    assert_near(with_light_paths(scene(&parts), 8, 1024).mean(), GREY * 0.96 * 0.96 / 2.25, 0.02);
}

/// The two integrators give the same picture, in blocks.
#[track_caller]
fn assert_agree(mut scene: Scene, samples: u64, name: &str) {
    // Only light paths find the light of a point in glass. This one is too dim to matter, but makes sure that there are some.
    let bulb = self::scene(&[
        "lights = [{ type = \"point\", position = [-0.4, 1.1, 0], intensity = 1e-3 }]\n",
        &objects(&[ball([-0.4, 1.1, 0.0], 0.01, "type = \"glass\"")]),
    ]);
    scene.lights.extend(bulb.lights);
    scene.objects.extend(bulb.objects);
    let both = with_light_paths(scene.clone(), 16, samples);
    let mut plain = scene;
    plain.settings.integrator = Integrator::Path;
    (plain.settings.width, plain.settings.height, plain.settings.samples) = (16, 16, 8 * samples);
    let plain = Picture::as_set(&plain);
    for half in [0..128, 128..256] {
        let [got, want] = [&both, &plain].map(|picture| picture.pixels[half.clone()].iter().sum::<DVec3>());
        assert!((got / want - 1.0).abs().max_element() < 0.04, "{got} and not {want} for {name}");
    }
}

/// A lamp that shines only upwards, into a hood of this material, over a floor of that one.
fn hooded(hood: &str, floor: &str, more: &[&str]) -> String {
    let lamp = "{ type = \"quad\", corner = [-1, 1.2, -0.25], u = [0, 0, 0.5], v = [0.5, 0, 0], material = { type = \"light\", emission = [50, 30, 10] } }";
    let hood = format!(
        "{{ type = \"quad\", corner = [-1.2, 1.6, -1], u = [2, 0, 0], v = [0, 0, 2], material = {{ {hood} }} }}"
    );
    let floor = FLOOR.replace(" }", &format!(", material = {{ {floor} }} }}"));
    [NIGHT, FROM_ABOVE, &objects(&[&[lamp, &hood, &floor], more].concat())].concat()
}

#[test]
fn every_material_takes_part() {
    let bumps = "bump = { type = \"noise\", size = 0.1, factor = 0.04 }";
    let materials = [
        "type = \"metal\", color = 0.9, fuzz = 0.3".into(),
        "type = \"conductor\", color = 0.9, roughness = 0.5".into(),
        "type = \"principled\", color = 0.6, roughness = 0.2, clearcoat = 1, sheen = 0.3".into(),
        "type = \"coated\", color = 0.7".into(),
        "type = \"diffuse\", lobe = \"ball\", opacity = 0.6".into(),
        "type = \"translucent\"".into(),
        format!("type = \"diffuse\", {bumps}"),
    ];
    let mirror = "type = \"metal\", color = 1";
    for material in &materials {
        let in_the_way = format!(
            "{{ type = \"quad\", corner = [0.4, 0, -1], u = [0, 0, 2], v = [0, 1, 0], material = {{ {material} }} }}"
        );
        assert_agree(scene(&[&hooded(mirror, material, &[&in_the_way])]), 512, material);
    }
    for pane in
        ["type = \"glass\", roughness = 0.4", "type = \"thin_glass\"", "type = \"glass\", medium = { absorption = 2 }"]
    {
        let pane = format!("{{ type = \"box\", min = [-3, -0.1, -3], max = [3, 0.2, 3], material = {{ {pane} }} }}");
        assert_agree(scene(&[&hooded(mirror, "type = \"diffuse\"", &[&pane])]), 2048, &pane);
    }
    let fog = "medium = { scattering = 0.6, absorption = 0.3, anisotropy = 0.3 }\n";
    assert_agree(scene(&[fog, &hooded(mirror, "type = \"diffuse\"", &[])]), 4096, fog);
}

#[test]
fn a_lamp_starts_in_the_fog_that_one_sheet_keeps_in_its_room() {
    let room =
        "{ type = \"box\", min = [-1.5, -1, -1.5], max = [1.5, 2, 1.5], material = { type = \"diffuse\", color = 0 } }";
    let sheet = "{ type = \"quad\", corner = [-2, 1.1, -2], u = [4, 0, 0], v = [0, 0, 4], material = { type = \"interface\", medium = { absorption = 1 } } }";
    assert_agree(scene(&[&hooded("type = \"metal\", color = 1", "type = \"diffuse\"", &[room, sheet])]), 512, "a room");
}

#[test]
fn every_light_emits() {
    let folder = Folder::new();
    folder.write_pfm("sky.pfm", (32, 16), |x, y| {
        DVec3::splat(if (x - 0.25).abs() < 0.03 && (y - 0.28).abs() < 0.03 { 300.0 } else { 0.01 })
    });
    folder.write("ball.obj", icosphere(4));
    let glow = "material = { type = \"light\", emission = { type = \"checker\", even = 300, odd = 30, size = 0.1 } }";
    let instance = |z: f64| {
        format!(
            "{{ type = \"mesh\", file = \"ball.obj\", scale = [0.1, 0.2, 0.1], translate = [-1, 2, {z:?}], {glow} }}"
        )
    };
    let lights = [
        (NIGHT.to_owned() + &SUN.replace("3 }", "3, angle = 8 }"), vec![]),
        ("environment = { type = \"image\", file = \"sky.pfm\" }\n".into(), vec![]),
        (
            NIGHT.to_owned()
                + "lights = [{ type = \"spot\", position = [-1, 2, 0], direction = [2, -1, 0], inner = 20, outer = 40, radius = 0.15, intensity = 9 }]\n",
            vec![],
        ),
        (NIGHT.into(), vec![instance(-0.3), instance(0.3)]),
    ];
    for (light, lamps) in lights {
        let things = objects(&[lamps, vec![FLOOR.into(), MIRROR.into()]].concat());
        assert_agree(folder.scene(&[&light, FROM_ABOVE, &things].concat()), 512, &light);
    }
}

#[test]
fn photons_do_not_leak_through_a_thin_wall() {
    // The camera sees both sides of the wall's foot through a pane. Only the far side has any light.
    let room = "{ type = \"box\", min = [-2, 0, -2], max = [2, 2, 2] }";
    let wall = "{ type = \"quad\", corner = [0, -1, -3], u = [0, 0, 6], v = [0, 4, 0] }";
    let pane = "{ type = \"box\", min = [-1.5, 0.5, -1.5], max = [1.5, 0.6, 1.5], material = { type = \"glass\" } }";
    let lamp = "lights = [{ type = \"point\", position = [0.5, 1.5, 0] }]\n";
    let camera =
        "camera = { type = \"orthographic\", height = 1, from = [0, 1, 0], at = [0, 0, 0], up = [0, 0, -1] }\n";
    let parts = [NIGHT, camera, lamp, "render = { filter = \"box\" }\n", &objects(&[room, wall, pane])];
    let picture = with_light_paths(scene(&parts), 8, 64);
    assert!(picture.places().all(|(x, _, pixel)| (pixel.x > 0.0) == (x > 0.0)), "{picture:?}");
}

#[test]
fn light_paths_do_not_leak_out_of_a_closed_ball() {
    let view = "camera = { from = [0, 1, 5], at = [0, 0, 0], fov = 30 }\n";
    let lamp = "lights = [{ type = \"point\", position = [0, 0.2, 0] }]\n";
    let shut_in = scene(&[NIGHT, view, lamp, &objects(&[FLOOR, &ball([0.0; 3], 1.0, "type = \"diffuse\"")])]);
    assert_eq!(Picture::of(shut_in, 16, 64).mean(), 0.0);
}

#[test]
fn bytes_are_equal_however_the_work_is_split() {
    let folder = Folder::new();
    for name in ["pool", "jewels"] {
        let render = format!("render {name} --size 40x24 --samples 12 --filter mitchell {PASSES}");
        let whole = folder.outcome(&render);
        assert!(folder.stats()["light_paths"].as_u64().unwrap() > 0);
        let frame = folder.channels("out.exr");
        for split in ["--threads 1", "--threads 5 --tile 8", "--simd portable"] {
            assert_eq!(folder.outcome(&format!("{render} {split}")), whole, "{split}");
        }
        folder.outcome(&format!("{} --film {name}.film", render.replace("12", "5")));
        assert_eq!(folder.outcome(&format!("{render} --film {name}.film")).images, whole.images);

        folder.outcome(&format!("{render} --crop 13,5,9,11"));
        let part = folder.channels("out.exr");
        let cut: Vec<f32> = frame["G"].chunks(40).skip(5).take(11).flat_map(|row| &row[13..22]).copied().collect();
        assert_eq!(part["G"], cut);
    }
}

#[test]
fn the_choice_is_told_and_can_be_turned_off() {
    let folder = Folder::new();
    assert_says(&folder.run("info jewels", 0), &["light paths", "for each sample"]);
    folder.outcome("render jewels --size 16x16 --samples 1 --integrator path --film a.film");
    assert_eq!((&folder.stats()["light_paths"], &folder.stats()["integrator"]), (&0.into(), &"path".into()));
    assert_says(&folder.run("render jewels --size 16x16 --samples 2 --film a.film", 1), &["another integrator"]);
    assert_eq!(World::new(&scene(&[NIGHT, FROM_ABOVE, SUN, &objects(&[FLOOR])])).unwrap().light_paths(), None);
}
