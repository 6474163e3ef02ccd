//! Passes, alpha and the clamp, against answers on paper.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

type Channels = BTreeMap<String, Vec<f32>>;

fn channels(scene: &[&str], flags: &str) -> Channels {
    let folder = Folder::new();
    folder.write("a.toml", scene.concat()).run(&format!("render a.toml -o a.exr {flags}"), 0);
    folder.channels("a.exr")
}

/// Faces +Z at this z, from this x to the right.
fn sheet(left: f64, z: f64, material: &str) -> String {
    format!(
        "{{ type = \"quad\", corner = [{left}, -99, {z}], u = [999, 0, 0], v = [0, 198, 0], material = {{ {material} }} }}"
    )
}

#[track_caller]
fn assert_all(values: &[f32], want: f64, tolerance: f64) {
    values.iter().for_each(|&value| assert_near(value.into(), want, tolerance));
}

#[test]
fn the_layers_have_their_names_and_change_no_pixel() {
    let scene = [burnish_scenes::Example::named("fog").unwrap().text];
    let plain = channels(&scene, "--size 20x12 --samples 9");
    let all = channels(&scene, &format!("--size 20x12 --samples 9 {PASSES}"));
    let names =
        "B G R albedo.B albedo.G albedo.R depth.Z id.X normal.X normal.Y normal.Z variance.B variance.G variance.R";
    assert!(all.keys().eq(names.split(' ')) && plain.iter().all(|(name, values)| all[name] == *values));
}

#[test]
fn depth_and_id_are_never_blended_and_depth_is_along_the_axis() {
    let sheets = objects(&[sheet(-99.0, -5.0, "type = \"diffuse\""), sheet(0.013, 0.0, "type = \"glass\"")]);
    let cameras = ["fov = 100, aperture = 1, focus = 2", "type = \"orthographic\", height = 2"];
    for (camera, filter) in cameras.into_iter().zip(["lanczos", "blackman-harris"]) {
        let camera = format!("camera = {{ from = [0, 0, 5], at = [0, 0, 0], {camera} }}\n");
        let got =
            channels(&[&camera, &sheets], &format!("--size 9x3 --samples 20 --filter {filter} --aov depth,id --half"));
        for (pixel, (&depth, &id)) in got["depth.Z"].iter().zip(&got["id.X"]).enumerate() {
            let (want_depth, want_id) = if pixel % 9 > 4 { (5.0, 2.0) } else { (10.0, 1.0) };
            assert!((depth - want_depth).abs() < 1e-5 && id == want_id, "pixel {pixel}: {depth}, {id}");
        }
    }
    // An orthographic camera's rays start nearer than it stands.
    let far = FLAT_VIEW.replace("5]", "1e4]");
    let ball = objects(&[ball([0.0; 3], 0.5, "type = \"diffuse\"")]);
    let got = channels(&[&far, &ball], "--size 3x3 --samples 1 --aov depth,id");
    assert_eq!(
        [got["depth.Z"][4], got["id.X"][4], got["depth.Z"][0], got["id.X"][0]],
        [9999.5, 1.0, f32::INFINITY, 0.0]
    );
    let panorama = "camera = { type = \"panorama\", from = [0, 0, 0] }\n";
    assert_all(&channels(&[panorama, &ball], "--size 8x4 --samples 1 --aov depth")["depth.Z"], 0.5, 1e-5);
}

#[test]
fn every_kind_of_object_has_its_own_number() {
    let at = |x: i32, keys: &str| format!("{{ {keys}, translate = [{}, 0, 0] }}", 2 * x - 7);
    let things = [
        at(0, "type = \"mesh\", file = \"fine.obj\""),
        at(1, "type = \"sphere\", radius = 0.5"),
        at(2, "type = \"mesh\", file = \"coarse.obj\""),
        at(3, "type = \"box\", min = [-0.5, -0.5, -0.5], max = [0.5, 0.5, 0.5]"),
        at(4, "type = \"sphere\", radius = 0.5, scale = [1, 2, 1]"),
        at(5, "type = \"mesh\", file = \"fine.obj\""),
        at(6, "type = \"mesh\", file = \"coarse.obj\""),
        sheet(-99.0, 2.0, "type = \"diffuse\", opacity = 0.4"),
        sheet(-99.0, 3.0, "type = \"interface\", medium = { scattering = 50 }"),
    ];
    let folder = Folder::new();
    let lamp = "lights = [{ type = \"sun\" }, { type = \"point\", position = [7, 0, 0], radius = 0.5 }]";
    folder
        .write("fine.obj", icosphere(4))
        .write("coarse.obj", icosphere(0))
        .write("a.toml", [FLAT_VIEW, &objects(&things), lamp].concat());
    folder.run("render a.toml --size 8x1 --samples 1 --max-bounces 1 --aov id", 0);
    assert_eq!(folder.channels("a.exr")["id.X"], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 11.0]);
    assert_eq!(folder.names()[..2], ["a.exr", "a.png"]);
}

#[test]
fn albedo_and_normal_follow_mirrors_and_smooth_glass() {
    let paint = "type = \"diffuse\", color = 0.5";
    // The mirror turns the view to +X, where a wall faces it.
    let mirror = "{ type = \"quad\", corner = [-2, -9, 2], u = [4, 0, -4], v = [0, 18, 0], material = { type = \"metal\", color = 0.8 } }";
    let wall = format!(
        "{{ type = \"quad\", corner = [3, -9, -9], u = [0, 0, 18], v = [0, 18, 0], material = {{ {paint} }} }}"
    );
    let flags = "--size 2x2 --samples 1024 --aov normal,albedo";
    let got = channels(&[NIGHT, FLAT_VIEW, &objects(&[mirror, &wall])], flags);
    assert_all(&got["albedo.G"], 0.4, 1e-4);
    assert_all(&got["normal.X"], -1.0, 1e-4);

    let got = channels(&[NIGHT, FLAT_VIEW, &objects(&[mirror])], flags);
    assert_all(&got["albedo.G"], 0.8, 1e-4);
    assert_all(&got["normal.X"], 0.5f64.sqrt(), 1e-4);

    // The paint is under water, whose surface mirrors the empty sky in 4% of the samples.
    let got = channels(
        &[NIGHT, FLAT_VIEW, &objects(&[sheet(-99.0, 0.0, "type = \"glass\""), sheet(-99.0, -1.0, paint)])],
        flags,
    );
    assert_all(&got["albedo.G"], 0.96 * 0.5 + 0.04, 0.01);
}

#[test]
fn albedo_and_normal_are_those_of_the_last_surface_that_a_path_may_reach() {
    let materials = [
        ("type = \"diffuse\", color = [0.2, 0.4, 0.8]", 0.8, 1e-7),
        ("type = \"metal\", color = 0.7", 0.7, 1e-7),
        ("type = \"glass\"", 1.0, 1e-6),
        ("type = \"conductor\", color = 0.6", 0.6, 1e-6),
        ("type = \"coated\", color = 1, roughness = 0.3", 1.0, 1e-3),
        ("type = \"translucent\"", 0.5, 1e-6),
        ("type = \"principled\", roughness = 0.4, clearcoat = 1, sheen = 1", 1.0, 1e-3),
        ("type = \"diffuse\", color = 0.8, opacity = 0.5", 0.4, 0.01),
        ("type = \"light\"", 0.0, 0.0),
    ];
    for (material, albedo, tolerance) in materials {
        let scene = objects(&[sheet(-99.0, 0.0, material).replace("} }", "}, rotate = [0, 210, 0] }")]);
        let got = channels(&[NIGHT, FLAT_VIEW, &scene], "--size 2x2 --samples 256 --max-bounces 0 --aov normal,albedo");
        assert_all(&got["albedo.B"], albedo, tolerance);
        let share = if material.contains("opacity") { 0.5 } else { 1.0 };
        assert_all(&got["normal.X"], 0.5 * share, 0.01);
        assert_all(&got["normal.Z"], 0.75f64.sqrt() * share, 0.01);
    }
}

#[test]
fn the_variance_is_that_of_one_sample_at_any_brightness() {
    for level in [1e-8, 3.0, 1e9] {
        let lamp = objects(&[sheet(0.0, 0.0, &format!("type = \"light\", emission = {level:e}"))]);
        let got = channels(&[NIGHT, FLAT_VIEW, &lamp], "--size 3x1 --samples 64 --filter box --aov variance");
        let [dark, half, lit] = [0, 1, 2].map(|pixel| f64::from(got["variance.G"][pixel]) / (level * level));
        assert_near(half, 0.25 * 64.0 / 63.0, 1e-5);
        assert!(dark == 0.0 && lit < 1e-11, "{dark}, {lit}");
    }
}

#[test]
fn alpha_is_premultiplied_in_exr_and_straight_in_png() {
    let folder = Folder::new();
    folder.write("a.toml", [FLAT_VIEW, &objects(&[sheet(0.0, 0.0, "type = \"light\"")])].concat());
    let printed =
        folder.run("render a.toml --size 3x1 --samples 64 --filter box --transparent -o a.exr -o a.png -o a.jpg", 0);
    assert_says(&printed, &["a.jpg can have no alpha"]);
    assert!(folder.channels("a.exr").values().eq([&[0.0, 0.5, 1.0]; 4]));
    assert_eq!(
        image::open(folder.path("a.png")).unwrap().as_bytes(),
        [[0; 4], [255, 255, 255, 128], [255; 4]].concat()
    );

    folder.run("render a.toml --size 21x1 --samples 16 --filter lanczos --transparent -o a.exr", 0);
    let alpha = &folder.channels("a.exr")["A"];
    assert!(alpha[..6] == [0.0; 6] && alpha[15..] == [1.0; 6]);
}

#[test]
fn the_hidden_environment_still_lights_and_shows_through_veils_as_alpha() {
    let clear_share = |material: &str| {
        let got = channels(
            &[FURNACE, FLAT_VIEW, &objects(&[screen(material)])],
            "--size 1x1 --samples 4096 --filter box --transparent",
        );
        [got["R"][0], 1.0 - got["A"][0]].map(f64::from)
    };
    let cases = [
        ("type = \"diffuse\"", [0.5, 0.0]),
        ("type = \"glass\", ior = 1.001", [0.998, 0.0]),
        ("type = \"glass\", ior = 1", [0.0, 1.0]),
        ("type = \"diffuse\", opacity = 0.5", [0.25, 0.5]),
        ("type = \"thin_glass\"", [1.0 / 13.0, 12.0 / 13.0]),
    ];
    for (material, want) in cases {
        clear_share(material).into_iter().zip(want).for_each(|(got, want)| assert_near(got, want, 0.005));
    }
}

#[test]
fn passes_resume_shard_and_crop_to_the_same_bytes() {
    let folder = Folder::new();
    let render = format!("render textures --size 37x21 --transparent --clamp 3 {PASSES}");
    let whole = folder.outcome(&format!("{render} --samples 21 --film whole.film"));
    let frame = folder.channels("out.exr");
    folder.outcome(&format!("{render} --samples 5 --film a.film"));
    // A command that shows fewer passes still fills them all.
    folder.outcome(&format!("{} --samples 8 --film a.film", render.replace(PASSES, "--aov id")));
    assert!(folder.channels("out.exr").keys().eq(["A", "B", "G", "R", "id.X"]));
    folder.run("merge a.film -o out.exr", 0);
    assert!(folder.channels("out.exr").keys().eq(frame.keys()));
    assert_eq!(folder.outcome(&format!("{render} --samples 21 --film a.film --tile 8")).images, whole.images);

    for index in 0..3 {
        folder.run(&format!("{render} --samples 21 --shard {index}/3 --film {index}.film"), 0);
    }
    folder.run("merge 2.film 0.film 1.film -o out.exr -o out.png --film all.film", 0);
    assert!(folder.images() == whole.images && folder.read("all.film") == folder.read("whole.film"));

    folder.outcome(&format!("{render} --samples 21 --crop 30,9,7,1"));
    assert!(folder.channels("out.exr").iter().all(|(name, values)| frame[name][9 * 37 + 30..][..7] == *values));
    assert!(frame["id.X"].iter().map(|&id| id as u32).collect::<BTreeSet<_>>().len() > 4);
    assert_says(&folder.run(&format!("{render} -o a.png"), 2), &["--aov needs an .exr"]);
}

#[test]
fn a_clamp_dims_only_brighter_samples_and_keeps_their_hue() {
    let scene = [
        "environment = { type = \"constant\", color = [8, 4, 0] }\n",
        FLAT_VIEW,
        &objects(&[sheet(0.0, 0.0, "type = \"diffuse\", color = 0.125")]),
    ];
    let got = channels(&scene, "--size 2x1 --samples 4 --filter box --clamp 2");
    assert_eq!([&got["R"], &got["G"], &got["B"]], [&[2.0, 1.0], &[1.0, 0.5], &[0.0, 0.0]]);
}

#[test]
fn halves_are_smaller_and_a_sun_stays_finite() {
    let folder = Folder::new();
    folder.run("render cornell --size 64x64 --samples 4 -o full.exr", 0);
    folder.run("render cornell --size 64x64 --samples 4 -o half.exr --half", 0);
    assert!(folder.read("half.exr").len() < folder.read("full.exr").len() * 6 / 10);
    let full = folder.channels("full.exr");
    let half = folder.channels("half.exr");
    assert!(full["R"].iter().zip(&half["R"]).all(|(full, half)| (full - half).abs() <= full / 2048.0 + 1e-7));
    let sun = channels(&["environment = { type = \"constant\", color = 1e7 }"], "--size 1x1 --samples 1 --half");
    assert_eq!(sun["R"], [65504.0]);
}
