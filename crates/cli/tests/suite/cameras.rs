//! Where things land in the picture.

use burnish_core::scene::Filter;
use glam::DVec2;

use crate::support::*;

/// The centre of the light in the picture, in pixels from the top left, and its variance along x.
fn blob(picture: &Picture) -> (DVec2, f64) {
    let place = |index: usize| DVec2::new((index % picture.width) as f64, (index / picture.width) as f64) + 0.5;
    let weights = picture
        .pixels
        .iter()
        .enumerate()
        .map(|(index, pixel)| (place(index), pixel.x / picture.mean() / picture.pixels.len() as f64));
    let center: DVec2 = weights.clone().map(|(place, weight)| place * weight).sum();
    (center, weights.map(|(place, weight)| (place.x - center.x) * (place.x - center.x) * weight).sum())
}

fn dot_at(camera: &str, position: [f64; 3]) -> (DVec2, f64) {
    let size = "render = { width = 64, height = 32, samples = 1024, filter = \"triangle\" }\n";
    let text = format!("{size}camera = {{ {camera} }}\n{NIGHT}{}", objects(&[ball(position, 0.3, "type = \"light\"")]));
    blob(&Picture::as_set(&Folder::new().scene(&text)))
}

#[test]
fn each_camera_puts_a_point_where_geometry_says() {
    let cases = [
        ("", [2.0, 1.0, -4.0], [40.0, 12.0]),
        ("from = [1, 0, 0], at = [2, 0, 0], up = [0, 0, 1]", [5.0, -2.0, 1.0], [40.0, 12.0]),
        ("at = [0, -1, 0]", [2.0, -4.0, -1.0], [40.0, 12.0]),
        ("up = [0, 0, -1]", [2.0, 1.0, -4.0], [40.0, 12.0]),
        ("type = \"orthographic\", height = 8", [2.0, 1.0, -40.0], [40.0, 12.0]),
        ("type = \"panorama\"", [2.0, 0.0, 0.0], [48.0, 16.0]),
        ("type = \"panorama\"", [0.0, 2.0, -2.0], [32.0, 8.0]),
    ];
    for (camera, position, want) in cases {
        let (center, _) = dot_at(camera, position);
        assert!(center.abs_diff_eq(want.into(), 0.05), "{camera}: {center}");
    }
}

#[test]
fn a_lens_blurs_by_the_circle_of_confusion() {
    // At twice the focus, a point spreads over a disc as wide as the lens, whose variance is a quarter of its radius squared.
    for (camera, pixels_a_unit) in [
        ("fov = 90", 4.0),
        ("type = \"orthographic\", height = 8", 4.0),
        ("type = \"panorama\"", 8.0 / std::f64::consts::PI),
    ] {
        let spread = |lens: &str| dot_at(&format!("{camera}{lens}"), [0.0, 0.0, -4.0]).1;
        let pinhole = spread("");
        let radius = 0.5 * pixels_a_unit;
        assert_near(spread(", aperture = 1, focus = 2") - pinhole, radius * radius / 4.0, 0.12);
        assert_near(spread(", aperture = 1, at = [0, 0, -4]"), pinhole, 0.1);
    }
}

#[test]
fn each_filter_blurs_an_edge_by_its_own_shape() {
    // What the pixel beside the edge gets: the filter's weight beyond half a pixel.
    for (filter, share) in
        [(Filter::Box, 0.0), (Filter::Triangle, 0.125), (Filter::Gaussian, 0.157_73), (Filter::BlackmanHarris, 0.118_5)]
    {
        let half = screen("type = \"light\"")
            .replace("[-1, -1, 0], u = [2, 0, 0], v = [0, 2, 0]", "[0, -9, 0], u = [9, 0, 0], v = [0, 18, 0]");
        let mut scene = Folder::new().scene(
            &["render = { width = 8, height = 8, samples = 4096 }\n", NIGHT, FLAT_VIEW, &objects(&[half])].concat(),
        );
        scene.settings.filter = filter;
        let picture = Picture::as_set(&scene);
        assert_color(picture.at(3, 3), [share; 3], 0.001);
        assert_color(picture.at(4, 3), [1.0 - share; 3], 0.001);
    }
}

#[test]
fn without_a_camera_the_objects_are_framed_and_the_ground_is_not() {
    let glow = "material = { type = \"light\" }";
    for (min, max) in [([0.0; 3], [1.0; 3]), ([5e5, 0.0, 0.0], [5e5 + 30.0, 1.0, 1.0]), ([0.0; 3], [1e-4, 9e-4, 1e-4])]
    {
        let subject = format!("{{ type = \"box\", min = {min:?}, max = {max:?}, {glow} }}");
        let ground =
            "{ type = \"sphere\", center = [0, -1e7, 0], radius = 1e7, material = { type = \"diffuse\", color = 0 } }";
        let picture = render(&[NIGHT, &objects(&[&subject, ground])].concat(), 64, 16);
        let reach = picture
            .places()
            .filter(|(.., pixel)| pixel.x > 0.0)
            .fold(0.0, |reach: f64, (x, y, _)| reach.max(x.abs()).max(y.abs()));
        assert!((0.85..0.97).contains(&reach), "{subject} reaches {reach}");
    }
}

#[test]
fn an_orthographic_camera_sees_the_same_from_any_distance() {
    let small = screen("type = \"light\"").replace("material", "scale = 0.1, material");
    assert_near(
        render(&[NIGHT, &FLAT_VIEW.replace("0, 5]", "0, 1e7]"), &objects(&[small])].concat(), 20, 16).mean(),
        0.01,
        1e-3,
    );
}

#[test]
fn a_mirror_swaps_the_sides_and_a_shift_moves_the_frame() {
    let corner = objects(&[screen("type = \"light\"")
        .replace("[-1, -1, 0], u = [2, 0, 0], v = [0, 2", "[0, 0, 0], u = [1, 0, 0], v = [0, 1")]);
    for (keys, lit) in [
        ("mirror = false", 1),
        ("mirror = true", 0),
        ("shift = [0.5, 0.5]", 2),
        ("shift = [-0.5, 0], mirror = true", 1),
    ] {
        let picture = render(&[NIGHT, &FLAT_VIEW.replace(" }", &format!(", {keys} }}")), &corner].concat(), 2, 4);
        assert!(
            picture.pixels.iter().enumerate().all(|(index, pixel)| pixel.x == f64::from(index == lit)),
            "{keys}: {picture:?}"
        );
    }
}

#[test]
fn a_sharpening_filter_overshoots_beside_an_edge() {
    let half = objects(&[screen("type = \"light\"")
        .replace("[-1, -1, 0], u = [2, 0, 0], v = [0, 2", "[0, -9, 0], u = [9, 0, 0], v = [0, 18")]);
    // The integrals of Mitchell's cubic beyond half a pixel, and beyond one and a half. Stretched, they are farther out.
    for (radius, want) in [(2.0, [-0.007_812_5, 0.120_659_7]), (6.0, [0.120_659_7, 0.354_713])] {
        let settings = format!(
            "render = {{ width = 4, height = 4, samples = 65536, filter = \"mitchell\", filter_radius = {radius} }}\n"
        );
        let picture = Picture::as_set(&Folder::new().scene(&[NIGHT, FLAT_VIEW, &settings, &half].concat()));
        for (x, want) in [want[0], want[1], 1.0 - want[1], 1.0 - want[0]].into_iter().enumerate() {
            assert_color(picture.at(x, 1), [want; 3], 0.001);
        }
    }
}
