//! Cameras, the film and the settings.

use burnish_core::film::Tile;
use burnish_core::scene::{Filter, Projection, Viewpoint};
use burnish_formats::LoadOptions;

use super::*;
use crate::support::{assert_color, assert_near};

/// Where a small lamp at `point` is in the picture, in pixels.
#[track_caller]
fn assert_lands(options: &str, (width, height): (u32, u32), point: &str, want: [f64; 2]) {
    let film = format!("Film \"rgb\" \"integer xresolution\" {width} \"integer yresolution\" {height}");
    let world = format!("{GLOW} Translate {point} Shape \"sphere\" \"float radius\" 0.04");
    let picture = Picture::as_set(&scene(&format!("{options} {film}"), &world));
    let center =
        |index: usize| DVec3::new((index % picture.width) as f64 + 0.5, (index / picture.width) as f64 + 0.5, 1.0);
    let sum: DVec3 = picture.pixels.iter().enumerate().map(|(index, pixel)| center(index) * pixel.x).sum();
    assert_color(sum / sum.z, [want[0], want[1], 1.0], 0.25);
}

const AHEAD: &str = "LookAt 0 0 0 0 0 1 0 1 0";

#[test]
fn space_is_left_handed_unless_the_camera_is_mirrored() {
    assert_lands(&format!("{AHEAD} Camera \"perspective\" \"float fov\" 90"), (200, 100), "1 0 1", [150.0, 50.0]);
    assert_lands(&format!("Scale -1 1 1 {AHEAD} Camera \"perspective\""), (200, 100), "1 0.5 1", [50.0, 25.0]);
    assert_lands("", (200, 100), "1 0.5 1", [150.0, 25.0]);
}

#[test]
fn the_field_of_view_spans_the_shorter_side_at_any_size() {
    assert_lands("Camera \"perspective\" \"float fov\" 90", (100, 200), "0.5 1 1", [75.0, 50.0]);
    let folder = Folder::new();
    folder.pbrt("Camera \"perspective\" \"float fov\" 90 Film \"rgb\" \"float cropwindow\" [0.5 1 0 0.25]", "");
    let options = LoadOptions { size: Some((100, 200)), ..LoadOptions::default() };
    let scene = burnish_cli::load_with(&folder.path("scene.pbrt"), options).unwrap().scene;
    let Viewpoint::Camera(camera) = scene.viewpoint else { panic!() };
    let Projection::Perspective { fov } = camera.projection else { panic!() };
    assert_near(fov, 126.869_897_6, 1e-9);
    assert_eq!(scene.settings.crop, Some(Tile { x: 50, y: 0, width: 50, height: 50 }));
}

#[test]
fn screen_windows_and_panoramas_put_points_where_pbrt_does() {
    assert_lands("Camera \"perspective\" \"float screenwindow\" [0 2 -0.25 0.75]", (100, 50), "1 0 2", [25.0, 37.5]);
    assert_lands("Camera \"perspective\" \"float screenwindow\" [0 1 -1 1]", (100, 50), "0.5 1 2", [25.0, 12.5]);
    assert_lands("Scale 2 2 2 Camera \"orthographic\"", (100, 50), "0.5 0.25 1", [75.0, 12.5]);
    // A quarter of the way across is +z, and a quarter of the way down is 45° from +y.
    assert_lands("Camera \"spherical\" \"string mapping\" \"equirectangular\"", (200, 100), "0 0.5 0.5", [50.0, 25.0]);
}

#[test]
fn the_lens_is_given_by_its_radius() {
    let scene = scene("Camera \"perspective\" \"float lensradius\" 0.25 \"float focaldistance\" 7", "");
    let Viewpoint::Camera(camera) = scene.viewpoint else { panic!() };
    assert_eq!((camera.aperture, camera.focus), (0.5, Some(7.0)));
}

#[test]
fn settings_are_the_files_or_pbrts_own() {
    let usual = scene("", "").settings;
    assert_eq!((usual.width, usual.height, usual.samples, usual.max_bounces), (1280, 720, 16, 5));
    assert_eq!((usual.filter, usual.filter_radius), (Filter::Gaussian, None));
    assert_eq!(scene("Film \"image\"", "WorldEnd").settings.filter, Filter::Box);

    let options = r#"Film "rgb" "integer pixelbounds" [10 30 5 6] Integrator "bdpt" "integer maxdepth" 9
        Sampler "stratified" "integer xsamples" 3 "integer ysamples" 5 PixelFilter "triangle" Option "integer seed" 7"#;
    let given = scene(options, "").settings;
    assert_eq!((given.samples, given.max_bounces, given.seed), (15, 9, 7));
    assert_eq!((given.filter, given.filter_radius), (Filter::Triangle, Some(2.0)));
    assert_eq!(given.crop, Some(Tile { x: 10, y: 5, width: 20, height: 1 }));
}

#[test]
fn iso_and_the_shutter_scale_the_picture_and_white_balance_neutralises_its_light() {
    let seen = |options: &str, light: &str| Picture::of(scene(options, &format!("{FURNACE} {light}")), 1, 1).at(0, 0);
    assert_color(
        seen("Film \"rgb\" \"float iso\" 400 Camera \"perspective\" \"float shutterclose\" 0.5", ""),
        [2.0; 3],
        1e-6,
    );
    assert_color(seen("Film \"rgb\" \"float whitebalance\" 5003", "\"spectrum L\" \"stdillum-D50\""), [1.0; 3], 2e-3);
}
