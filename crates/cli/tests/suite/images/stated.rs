//! What a file states about its pixels: alpha, primaries, windows, cube faces, exposure, gamma and gain.

use exr::meta::attribute::{Chromaticities, EnvironmentMap, IntegerBounds};
use exr::prelude::Vec2;

use super::makers::{self, gain_map_xmp, jpeg_with_gain_map};
use super::*;

#[test]
fn the_colours_of_an_exr_are_not_divided_by_its_alpha() {
    let pixel = [0.5, 0.375, 0.25, 1.0 / 64.0];
    assert_eq!(values(&sky(&makers::exr((1, 1), |_, _| pixel, |_, _| {})).unwrap()), [pixel]);
}

#[test]
fn the_primaries_of_an_exr_count_for_colours_and_not_for_data() {
    // This is the first column of the matrix from Rec. 709 to Rec. 2020, in ITU-R BT.2087.
    let red = [0.6274, 0.0691, 0.0164, 1.0];
    let [r, g, b, white] = [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046), (0.3127, 0.329)].map(Vec2::from);
    let rec_2020 = Chromaticities { red: r, green: g, blue: b, white };
    let file = makers::exr((1, 1), |_, _| red, |shared, _| shared.chromaticities = Some(rec_2020));
    assert_color(first_color(&sky(&file).unwrap()), [1.0, 0.0, 0.0], 2e-4);
    assert_color(texture_color(&file, "emission", ""), [1.0, 0.0, 0.0], 2e-4);
    assert_color(texture_color(&file, "normal", ""), [0.6274, 0.0691, 0.0164], 1e-6);
}

#[test]
fn the_display_window_of_an_exr_is_the_picture_but_diff_compares_the_data() {
    let windowed = |position: (i32, i32)| {
        makers::exr(
            (2, 2),
            |x, y| [(1 + x + 2 * y) as f32; 4],
            |shared, own| {
                shared.display_window = IntegerBounds::new((10, 20), (3, 2));
                own.layer_position = position.into();
            },
        )
    };
    for (position, want) in [
        ((11, 20), [0, 1, 2, 0, 3, 4]),
        ((9, 19), [4, 0, 0, 0, 0, 0]),
        ((12, 21), [0, 0, 0, 0, 0, 1]),
        ((-50, 20), [0; 6]),
    ] {
        assert_eq!(values(&sky(&windowed(position)).unwrap()), want.map(|value| [value as f32; 4]), "{position:?}");
    }
    let folder = Folder::new();
    folder.write("a.exr", windowed((11, 20))).write("b.exr", windowed((9, 19)));
    let [a, b] = ["a.exr", "b.exr"].map(|name| burnish_formats::Stored::read(&folder.path(name)).unwrap());
    assert_eq!(a.picture(Encoding::Linear).pixels, [1.0, 2.0, 3.0, 4.0].map(|value| [value; 3]));
    assert_eq!(a.picture(Encoding::Linear).pixels, b.picture(Encoding::Linear).pixels);
}

#[test]
fn a_cube_map_of_directions_reads_true_on_every_face() {
    const SIDE: usize = 32;
    // As `CubeMap::direction` and `CubeMap::pixelPosition` of OpenEXR have it.
    let pixel = |x: usize, y: usize| {
        let [right, down] = [x, y % SIDE].map(|at| at as f64 / (SIDE - 1) as f64 * 2.0 - 1.0);
        let faces = [
            [1.0, -down, right],
            [-1.0, -down, -right],
            [right, 1.0, -down],
            [right, -1.0, down],
            [-right, -down, 1.0],
            [right, -down, -1.0],
        ];
        (DVec3::from(faces[y / SIDE]).normalize() + 1.0).extend(1.0).as_vec4().to_array()
    };
    let folder = Folder::new();
    folder.write(
        "cube.exr",
        makers::exr((SIDE, 6 * SIDE), pixel, |_, own| own.environment_map = Some(EnvironmentMap::Cube)),
    );
    for axis in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let towards = (axis + DVec3::new(0.3, -0.2, 0.1)).normalize();
        let text = format!(
            "camera = {{ at = {towards}, fov = 0.1 }}\nenvironment = {{ type = \"image\", file = \"cube.exr\" }}"
        );
        assert_color(folder.render(&text, 1, 4).at(0, 0) - 1.0, towards.into(), 0.005);
    }
}

/// A pixel's value is its byte.
fn radiance(header: &str, size: &str, levels: &[u8]) -> Vec<u8> {
    let text = format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n{header}\n{size}\n");
    text.bytes().chain(levels.iter().flat_map(|&level| [level, level, level, 136])).collect()
}

#[test]
fn a_radiance_file_is_divided_by_its_exposures() {
    for (header, want) in [
        ("EXPOSURE=2\r\nEXPOSURE=  4e0\n", [16.0; 3]),
        ("old.hdr:\n\tEXPOSURE=2\n", [128.0; 3]),
        ("EXPOSURE=0.5\nCOLORCORR=1 2 4\n", [256.0, 128.0, 64.0]),
        ("EXPOSURE=0\nPRIMARIES=0 0 0 0 0 0 0 0\n", [128.0; 3]),
        ("PRIMARIES= 0.64 0.33 0.29 0.6 0.15 0.06 0.3333 0.3333\n", [128.0; 3]),
    ] {
        assert_color(first_color(&sky(&radiance(header, "-Y 1 +X 1", &[128])).unwrap()), want, 1e-4);
    }
}

#[test]
fn a_radiance_file_stands_upright_in_each_orientation() {
    for (size, stored) in [
        ("-Y 2 +X 3", b"123456"),
        ("-Y 2 -X 3", b"321654"),
        ("+Y 2 +X 3", b"456123"),
        ("+Y 2 -X 3", b"654321"),
        ("+X 3 -Y 2", b"142536"),
        ("+X 3 +Y 2", b"415263"),
        ("-X 3 -Y 2", b"362514"),
        ("-X 3 +Y 2", b"635241"),
    ] {
        let image = sky(&radiance("", size, stored)).unwrap();
        let levels: Vec<u8> = values(&image).iter().map(|pixel| pixel[0] as u8).collect();
        assert_eq!((image.width, &levels[..]), (3, &b"123456"[..]), "{size}");
    }
}

#[test]
fn the_gamma_of_a_png_counts_for_colours_unless_something_overrides_it() {
    // What level 51 is in sRGB.
    const SRGB: f64 = 0.033_105;
    let with_gamma = |gamma| makers::png(51, gamma, |_| {});
    for (gamma, want) in [(1.0, 0.2), (0.5, 0.04), (0.45455, SRGB)] {
        assert_color(first_color(&sky(&with_gamma(gamma)).unwrap()), [want; 3], 1e-6);
        assert_color(texture_color(&with_gamma(gamma), "emission", ""), [want; 3], 1e-6);
        assert_color(texture_color(&with_gamma(gamma), "emission", "encoding = \"srgb\""), [SRGB; 3], 1e-6);
        assert_color(texture_color(&with_gamma(gamma), "normal", ""), [0.2; 3], 1e-6);
    }
    let tagged = makers::png(51, 1.0, |writer| writer.write_chunk(png::chunk::sRGB, &[0]).unwrap());
    assert_color(first_color(&sky(&tagged).unwrap()), [SRGB; 3], 1e-6);
}

#[test]
fn a_gain_map_brightens_a_sky_and_no_surface() {
    // What level 128 is in sRGB.
    const BASE: f64 = 0.215_86;
    let usual = |stops: f64| (BASE + 1.0 / 64.0) * libm::exp2(stops) - 1.0 / 64.0;
    let list =
        "<g:GainMapMax><rdf:Seq><rdf:li>1</rdf:li><rdf:li>2</rdf:li> <rdf:li>3</rdf:li></rdf:Seq></g:GainMapMax>";
    let curved = r#"g:GainMapMin="-1" g:GainMapMax="4" g:Gamma="0.5" g:OffsetSDR="0" g:OffsetHDR="0""#;
    let fractions = [0, 1, 3, 1, 0, 1, 6, 2, 1, 1, 1, 64, 1, 64].map(u32::to_be_bytes).concat();
    let iso = [&b"urn:iso:std:iso:ts:21496:-1\0\0\0\0\0\x40"[..], &fractions].concat();
    for (app, settings, left, right) in [
        (1, gain_map_xmp("", list), [0.2, 0.4, 0.6].map(usual), [1.0, 2.0, 3.0].map(usual)),
        (1, gain_map_xmp(curved, ""), [BASE * libm::exp2(-0.8); 3], [BASE * 16.0; 3]),
        (1, gain_map_xmp(r#"g:BaseRenditionIsHDR="True""#, list), [BASE; 3], [BASE; 3]),
        (2, iso, [usual(0.6); 3], [usual(3.0); 3]),
    ] {
        let file = jpeg_with_gain_map(app, &settings);
        let image = sky(&file).unwrap();
        assert_color(image.pixel(13, 5, Encoding::Srgb).into(), left, 0.003);
        assert_color(image.pixel(18, 5, Encoding::Srgb).into(), right, 0.003);
        assert_color(texture_color(&file, "emission", ""), [BASE; 3], 1e-4);
    }
    assert_says(&sky(&jpeg_with_gain_map(1, &gain_map_xmp("", ""))).unwrap_err(), &["gain map", "GainMapMax"]);
}
