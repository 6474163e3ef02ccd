//! Textures, seen through emission and through the shading normal.

use glam::DVec3;
use image::{ImageBuffer, Luma, Rgb, RgbImage, Rgba, RgbaImage};

use crate::support::*;

fn glowing(folder: &Folder, texture: &str, side: u32) -> Picture {
    folder.render(
        &[NIGHT, FLAT_VIEW, &objects(&[screen(&format!("type = \"light\", emission = {{ {texture} }}"))])].concat(),
        side,
        64,
    )
}

/// Red and green above blue and white.
fn quarters() -> RgbImage {
    RgbImage::from_raw(2, 2, vec![255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255]).unwrap()
}

fn initials(picture: &Picture) -> String {
    let initial = |pixel: &DVec3| b"krgybmcw"[pixel.cmpgt(DVec3::splat(0.5)).bitmask() as usize] as char;
    picture
        .pixels
        .chunks(picture.width)
        .map(|row| row.iter().map(initial).collect::<String>())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn every_image_format_lies_the_same_way() {
    let folder = Folder::new();
    let large = image::imageops::resize(&quarters(), 32, 32, image::imageops::Nearest);
    let floats = image::DynamicImage::from(large.clone()).into_rgb32f();
    for name in ["a.png", "a.JPG", "a.tga", "a.webp", "a.bmp", "a.ppm", "a.gif", "a.qoi"] {
        large.save(folder.path(name)).unwrap();
    }
    let tiff = tiff::encoder::TiffEncoder::new(std::fs::File::create(folder.path("a.tif")).unwrap()).unwrap();
    let mut tiff = tiff.with_compression(tiff::encoder::Compression::Lzw);
    tiff.write_image::<tiff::encoder::colortype::RGB8>(32, 32, &large).unwrap();
    floats.save(folder.path("a.hdr")).unwrap();
    let pixel = |x: usize, y: usize| floats.get_pixel(x as u32, y as u32).0;
    exr::prelude::write_rgb_file(folder.path("a.exr"), 32, 32, |x, y| <(f32, f32, f32)>::from(pixel(x, y))).unwrap();
    exr::prelude::write_rgb_file(folder.path("half.exr"), 32, 32, |x, y| {
        <(_, _, _)>::from(pixel(x, y).map(exr::prelude::f16::from_f32))
    })
    .unwrap();
    folder
        .write_pfm("a.pfm", (32, 32), |x, y| glam::Vec3::from(pixel((x * 32.0) as usize, (y * 32.0) as usize)).into());
    folder.write("misnamed.jpg", folder.read("a.png"));
    for name in folder.names() {
        let picture = glowing(&folder, &format!("type = \"image\", file = \"{name}\""), 8);
        assert_color(picture.at(1, 1), [1.0, 0.0, 0.0], 0.02);
        assert_color(picture.at(6, 1), [0.0, 1.0, 0.0], 0.02);
        assert_color(picture.at(1, 6), [0.0, 0.0, 1.0], 0.02);
        // A file that is cut off anywhere is refused, and named.
        let bytes = folder.read(&name);
        for length in [0, 10, bytes.len() / 2, bytes.len() * 3 / 4] {
            let cut = format!("cut-{name}");
            folder
                .write(&cut, &bytes[..length])
                .write("cut.toml", format!("environment = {{ type = \"image\", file = \"{cut}\" }}"));
            assert_says(&folder.load("cut.toml").expect_err(&format!("{length} bytes of {name}")), &[&cut]);
        }
    }
}

#[test]
fn wrap_modes_and_transforms_move_the_image() {
    let folder = Folder::new();
    quarters().save(folder.path("a.png")).unwrap();
    let cases = [
        ("", "rrgg rrgg bbww bbww"),
        ("scale = 2", "rgrg bwbw rgrg bwbw"),
        ("scale = 2, wrap = \"clamp\"", "rggg rggg rggg bwww"),
        ("scale = 2, wrap = [\"mirror\", \"repeat\"]", "rggr bwwb rggr bwwb"),
        ("translate = [0.25, 0]", "rggr rggr bwwb bwwb"),
        ("rotate = 90", "bbrr bbrr wwgg wwgg"),
        ("channel = \"g\"", "kkww kkww kkww kkww"),
    ];
    for (keys, want) in cases {
        assert_eq!(
            initials(&glowing(
                &folder,
                &format!("type = \"image\", file = \"a.png\", filter = \"nearest\", {keys}"),
                4
            )),
            want,
            "{keys}"
        );
    }
    assert_color(
        glowing(&folder, "type = \"image\", file = \"a.png\", wrap = \"clamp\"", 4).at(1, 0),
        [0.75, 0.25, 0.0],
        0.003,
    );
}

#[test]
fn an_image_wraps_a_sphere_with_its_middle_towards_the_front() {
    let folder = Folder::new();
    quarters().save(folder.path("a.png")).unwrap();
    let globe = ball(
        [0.0; 3],
        2.0,
        "type = \"light\", emission = { type = \"image\", file = \"a.png\", filter = \"nearest\" }",
    );
    for (keys, want) in [("", "rg bw"), ("rotate = [0, 0, 90], ", "gw rb"), ("scale = [-1, 2, 1], ", "gr wb")] {
        let turned = globe.replace("material", &format!("{keys}material"));
        assert_eq!(initials(&folder.render(&[FLAT_VIEW, &objects(&[turned])].concat(), 2, 16)), want);
    }
}

#[test]
fn one_file_serves_as_colour_and_as_data_and_stays_small() {
    let folder = Folder::new();
    RgbImage::from_pixel(64, 64, Rgb([128; 3])).save(folder.path("grey.png")).unwrap();
    ImageBuffer::from_pixel(1, 1, Luma([128 * 257u16])).save(folder.path("deep.png")).unwrap();
    for file in ["grey.png", "deep.png"] {
        let image = format!("{{ type = \"image\", file = \"{file}\" }}");
        let text = [
            NIGHT,
            FLAT_VIEW,
            &objects(&[screen(&format!("type = \"light\", emission = {image}, opacity = {image}"))]),
        ]
        .concat();
        assert_near(folder.render(&text, 2, 4096).mean(), 0.215_86 * 0.501_96, 1e-3);
        glowing(&folder, &format!("type = \"image\", file = \"{file}\", encoding = \"linear\""), 1)
            .assert_all(0.501_96, 1e-5);
        let summary = burnish_core::World::new(&folder.scene(&text)).unwrap().summary().clone();
        assert!(summary.images == 1 && summary.memory[2].1 < 64 * 64 * 3 + 1000);
    }
}

#[test]
fn opacity_takes_alpha_counts_as_no_bounce_and_shows_nothing_of_what_it_lets_through() {
    let folder = Folder::new();
    RgbaImage::from_fn(2, 1, |x, _| Rgba([0, 0, 0, if x == 0 { 255 } else { 51 }]))
        .save(folder.path("mask.png"))
        .unwrap();
    let sheet = screen(
        "type = \"diffuse\", color = 0, opacity = { type = \"image\", file = \"mask.png\", filter = \"nearest\" }",
    );
    let picture = folder.render(
        &["render = { max_bounces = 0 }\n", FURNACE, FLAT_VIEW, &objects(&[&sheet, &sheet])].concat(),
        2,
        16_384,
    );
    assert_color(picture.at(0, 0), [0.0; 3], 0.0);
    assert_color(picture.at(1, 0), [0.64; 3], 0.008);
    // A white emitter over half of a pixel gives a half.
    let half = screen("type = \"light\"").replace("u = [2", "u = [1");
    render(&[NIGHT, FLAT_VIEW, &objects(&[half])].concat(), 1, 64).assert_all(0.5, 1e-6);
}

#[test]
fn solid_textures_lie_in_world_space() {
    let folder = Folder::new();
    // The screen lies exactly between two layers of cells.
    assert_eq!(initials(&glowing(&folder, "type = \"checker\", even = 1, odd = 0", 2)), "kw wk");
    assert!(
        glowing(&folder, "type = \"checker\", even = 1, odd = 0, size = 0.5", 4)
            .pixels
            .iter()
            .all(|pixel| [0.0, 1.0].contains(&pixel.x))
    );
    let far = "camera = { type = \"orthographic\", height = 2, from = [1000001, 0, 5], at = [1000001, 0, 0] }\n";
    let moved =
        screen("type = \"light\", emission = { type = \"checker\" }").replace("[-1, -1, 0]", "[1000000, -1, 0]");
    assert_eq!(initials(&folder.render(&[far, &objects(&[moved])].concat(), 2, 16)), "kw wk");

    let noise = glowing(&folder, "type = \"noise\", low = 1, high = 3, size = 0.1", 64);
    let (least, most) =
        noise.pixels.iter().fold((9.0f64, 0.0f64), |(least, most), pixel| (least.min(pixel.x), most.max(pixel.x)));
    assert!((1.0..1.5).contains(&least) && (2.5..=3.0).contains(&most), "{least} to {most}");
    assert_near(noise.mean(), 2.0, 0.03);
}

#[test]
fn a_texture_works_on_a_scalar_as_its_value_does() {
    for (kind, key, value) in [
        ("conductor", "roughness", 0.5),
        ("metal", "fuzz", 0.25),
        ("glass", "ior", 1.25),
        ("principled", "metallic", 0.5),
    ] {
        let picture = |value: String| {
            render(
                &[FLAT_VIEW, &objects(&[ball([0.0; 3], 1.0, &format!("type = \"{kind}\", {key} = {value}"))])].concat(),
                4,
                16,
            )
        };
        assert_eq!(
            picture(format!("{{ type = \"checker\", even = {value}, odd = {value} }}")),
            picture(value.to_string()),
            "{key}"
        );
    }
}

#[test]
fn normal_and_bump_maps_tilt_the_normal() {
    let folder = Folder::new();
    folder.write_pfm("normal.pfm", (1, 1), |_, _| (DVec3::new(0.48, 0.6, 0.64) + 1.0) / 2.0);
    folder.write_pfm("ramp.pfm", (64, 64), |x, y| DVec3::splat(0.5 * x + 0.25 * (1.0 - y)));
    let normal = |keys: &str, map: &str| {
        let sheet = screen(&format!("type = \"diffuse\", {map}")).replace("material", &format!("{keys}material"));
        folder.render(&["render = { shade = \"normal\" }\n", FLAT_VIEW, &objects(&[sheet])].concat(), 3, 4).at(1, 1)
            * 2.0
            - 1.0
    };
    let map = "normal = { type = \"image\", file = \"normal.pfm\" }";
    assert_color(normal("", map), [0.48, 0.6, 0.64], 1e-5);
    assert_color(normal("scale = [-1, 1, 1], ", map), [-0.48, 0.6, 0.64], 1e-5);
    assert_color(normal("rotate = [0, 180, 0], ", map), [0.48, -0.6, 0.64], 1e-5);
    assert_color(normal("", &format!("{map}, normal_strength = 0")), [0.0, 0.0, 1.0], 1e-5);
    // The sheet is 2 wide, so it rises 1 in x and 0.5 in y for each unit.
    assert_color(
        normal("", "bump = { type = \"image\", file = \"ramp.pfm\", factor = 4 }"),
        [-2.0 / 3.0, -1.0 / 3.0, 2.0 / 3.0],
        1e-3,
    );
}

#[test]
fn of_an_exr_with_passes_the_picture_is_read() {
    use exr::prelude::*;
    let folder = Folder::new();
    let pass = |(name, value): (&str, f32)| {
        ["R", "G", "B"]
            .map(|channel| AnyChannel::new(&*format!("View.{name}.{channel}"), FlatSamples::F32(vec![value])))
    };
    let channels =
        AnyChannels::sort([("AO", 0.25), ("Combined", 0.5), ("Normal", 0.75)].into_iter().flat_map(pass).collect());
    Image::from_channels((1, 1), channels).write().to_file(folder.path("passes.exr")).unwrap();
    glowing(&folder, "type = \"image\", file = \"passes.exr\"", 1).assert_all(0.5, 0.0);
}

#[test]
fn a_tilted_normal_keeps_the_light_of_lamps_as_of_the_sky() {
    let folder = Folder::new();
    folder.write_pfm("normal.pfm", (1, 1), |_, _| (DVec3::new(0.6, 0.48, 0.64) + 1.0) / 2.0);
    let walls =
        "{ type = \"box\", min = [-9, -9, -9], max = [9, 9, 9], material = { type = \"light\", two_sided = true } }";
    for finish in [
        "type = \"diffuse\", color = 1",
        "type = \"conductor\", color = 1, roughness = 0.6",
        "type = \"principled\", roughness = 0.5",
        "type = \"translucent\", color = 0.4, transmittance = 0.6",
    ] {
        let sheet = screen(&format!("{finish}, normal = {{ type = \"image\", file = \"normal.pfm\" }}"));
        for surroundings in [FURNACE.to_owned() + &objects(&[&sheet]), NIGHT.to_owned() + &objects(&[&sheet, walls])] {
            assert_near(folder.render(&(surroundings + FLAT_VIEW), 2, 4096).mean(), 1.0, 0.012);
        }
    }
}

#[test]
fn bumpy_glass_traps_no_light() {
    let bumpy = ball([0.0; 3], 2.0, "type = \"glass\", bump = { type = \"noise\", size = 0.2, factor = 0.1 }");
    assert_near(render(&[FURNACE, FLAT_VIEW, &objects(&[bumpy])].concat(), 8, 256).mean(), 1.0, 0.002);
}

#[test]
fn an_image_on_a_mesh_without_coordinates_gets_a_note() {
    let folder = Folder::new();
    folder.write("ball.obj", icosphere(0)).write_pfm("a.pfm", (1, 1), |_, _| DVec3::ONE);
    folder.write("a.toml", "objects = [{ type = \"mesh\", file = \"ball.obj\", material = { type = \"diffuse\", color = { type = \"image\", file = \"a.pfm\" } } }]");
    assert_says(&folder.load("a.toml").unwrap().warnings.concat(), &["ball.obj", "no texture coordinates"]);
}
