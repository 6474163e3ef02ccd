//! Environment maps: which way they lie, and the light that they give.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

use crate::support::*;

fn direction(x: f64, y: f64) -> DVec3 {
    let (ring, up) = libm::sincos(PI * y);
    let (side, ahead) = libm::sincos(TAU * (x - 0.5));
    DVec3::new(ring * side, up, -ring * ahead)
}

#[test]
fn a_map_of_directions_reads_true_on_every_axis_the_seam_and_the_poles() {
    let folder = Folder::new();
    folder.write_pfm("directions.pfm", (256, 128), |x, y| (direction(x, y) + 1.0) / 2.0);
    let seen = |towards: DVec3, keys: &str| {
        let text = format!(
            "camera = {{ at = {towards}, fov = 0.1 }}\nenvironment = {{ type = \"image\", file = \"directions.pfm\"{keys} }}"
        );
        folder.render(&text, 1, 64).at(0, 0) * 2.0 - 1.0
    };
    for towards in DVec3::AXES
        .into_iter()
        .flat_map(|axis| [axis, -axis])
        .chain([DVec3::new(0.002, 0.6, 0.8), DVec3::new(-0.48, -0.6, 0.64)])
    {
        assert_color(seen(towards, ""), towards.into(), 0.004);
    }
    // Counter-clockwise from above, +X turns to -Z.
    assert_color(seen(DVec3::NEG_Z, ", rotate = 90"), [1.0, 0.0, 0.0], 0.004);
    assert_color(seen(DVec3::NEG_Y, ", strength = 3"), [2.0, -1.0, 2.0], 0.012);
}

#[test]
fn a_hard_sun_converges_in_a_few_samples_at_any_resolution() {
    for height in [64, 1500] {
        let folder = Folder::new();
        let size = f64::from(height);
        let (x, y) = ((0.3 * 2.0 * size).floor() + 0.5, (0.2 * size).floor() + 0.5);
        let (x, y) = (x / (2.0 * size), y / size);
        let radiance = 5.0 / (PI / size * PI / size * libm::sin(PI * y));
        folder.write_pfm("sun.pfm", (2 * height, height), |u, v| {
            DVec3::splat(0.2 + if (u, v) == (x, y) { radiance } else { 0.0 })
        });
        let sky = "environment = { type = \"image\", file = \"sun.pfm\", rotate = -77 }\n";
        let picture = folder.render(&[sky, FLOOR_VIEW, &objects(&[FLOOR])].concat(), 8, 64);
        let truth = GREY * (5.0 * libm::cos(PI * y) + 0.2 * PI);
        assert_near(picture.mean(), truth, 0.01);
        picture.assert_all(truth, 0.15);
    }
}

#[test]
fn a_map_lights_every_material_as_the_same_gradient_does() {
    let folder = Folder::new();
    folder.write_pfm("ramp.pfm", (8, 256), |x, y| DVec3::splat(direction(x, y).y + 1.0));
    for material in [
        "type = \"conductor\"",
        "type = \"glass\", roughness = 0.5",
        "type = \"principled\", transmission = 0.5, roughness = 0.4, clearcoat = 1",
    ] {
        let under = |sky: &str| {
            folder.render(
                &format!("environment = {{ {sky} }}\n{FLAT_VIEW}{}", objects(&[ball([0.0; 3], 1.0, material)])),
                4,
                8192,
            )
        };
        under("type = \"image\", file = \"ramp.pfm\"").assert_like(&under("bottom = 0, top = 2"), 0.015);
    }
}

#[test]
fn env_replaces_any_environment() {
    let folder = Folder::new();
    folder
        .write_pfm("red.pfm", (1, 1), |_, _| DVec3::X)
        .write("broken.toml", "environment = { type = \"image\", file = \"gone.hdr\" }");
    folder.write("ball.obj", icosphere(0));
    for scene in ["broken.toml", "ball.obj", "mirror"] {
        folder.run(&format!("render {scene} --env red.pfm --size 8x8 --samples 4 -o out.ppm"), 0);
        let bytes = folder.read("out.ppm");
        assert!(bytes[11..].chunks(3).all(|pixel| pixel[1..] == [0, 0]) && bytes[11] == 255, "{scene}");
    }
}
