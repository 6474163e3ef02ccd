//! Image files, read back by other decoders.

use exr::prelude::{FlatSamples, read_first_flat_layer_from_file};

use crate::support::*;

/// Two rows: this colour above black.
fn write_scene(folder: &Folder, color: &str) {
    let lower = screen("type = \"diffuse\", color = 0").replace("v = [0, 2, 0]", "v = [0, 1, 0]");
    let settings = format!(
        "render = {{ width = 16, height = 16, samples = 4, filter = \"box\" }}\nenvironment = {{ type = \"constant\", color = {color} }}\n"
    );
    folder.write("a.toml", settings + FLAT_VIEW + &objects(&[lower]));
}

#[test]
fn every_format_holds_the_picture_and_floats_ignore_the_view() {
    let folder = Folder::new();
    write_scene(&folder, "[0.125, 0.2501, 3]");
    folder.run("render a.toml --view gamma2 --exposure -1 -o a.png -o a.JPEG -o a.ppm -o a.hdr -o a.pfm -o a.exr", 0);
    for (name, tolerance) in [("a.png", 0), ("a.ppm", 0), ("a.JPEG", 3)] {
        let image = image::open(folder.path(name)).unwrap().into_rgb8();
        for (y, want) in [(1, [64, 90, 255]), (14, [0; 3])] {
            assert!(
                image.get_pixel(3, y).0.iter().zip(want).all(|(got, want)| got.abs_diff(want) <= tolerance),
                "{name}"
            );
        }
    }
    assert!(folder.read("a.ppm").starts_with(b"P6"));
    assert_eq!(image::open(folder.path("a.hdr")).unwrap().into_rgb32f().get_pixel(0, 0).0, [0.125, 0.25, 3.0]);

    let pfm = folder.read("a.pfm");
    assert!(
        pfm.starts_with(b"PF\n16 16\n-1.0\n\0\0\0\0")
            && pfm.ends_with([0.125f32, 0.2501, 3.0].map(f32::to_le_bytes).as_flattened())
    );
    let channels = read_first_flat_layer_from_file(folder.path("a.exr")).unwrap().layer_data.channel_data.list;
    for (channel, (name, want)) in channels.iter().zip([("B", 3.0), ("G", 0.2501), ("R", 0.125)]) {
        assert!(
            channel.name.eq(name)
                && matches!(&channel.sample_data, FlatSamples::F32(values) if values[0] == want && values[255] == 0.0)
        );
    }
}

#[test]
fn each_view_has_its_curve_and_tags_the_png() {
    // Middle grey, and a colour that is too bright to show.
    let cases = [
        ("srgb", [118; 3], [255, 255, 0], None),
        ("gamma2", [108; 3], [255, 255, 0], Some(0.5)),
        ("linear", [46; 3], [255, 255, 0], Some(1.0)),
        ("neutral", [105; 3], [253, 183, 150], None),
        ("agx", [127; 3], [248, 207, 130], None),
    ];
    let folder = Folder::new();
    for (view, grey, bright, gamma) in cases {
        for (color, want) in [("0.18", grey), ("[4, 1, 0]", bright)] {
            write_scene(&folder, color);
            folder.run(&format!("render a.toml --view {view}"), 0);
            assert_eq!(image::open(folder.path("a.png")).unwrap().into_rgb8().get_pixel(0, 0).0, want, "{view}");
        }
        let reader = png::Decoder::new(std::io::Cursor::new(folder.read("a.png"))).read_info().unwrap();
        assert_eq!(reader.info().srgb.is_some(), gamma.is_none());
        assert!(gamma.is_none() || reader.info().gamma().map(png::ScaledFloat::into_value) == gamma);
    }
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_the_render() {
    let folder = Folder::new();
    folder.write("folder.png/file", "").write("old.png", "old");
    let endless = "render cornell --samples 4000000000 -o old.png";
    for flags in
        ["-o gone/a.png", "-o folder.png", "-o old.png/a.png", "--stats gone/a.json", "--size 70000x1 -o a.jpg"]
    {
        assert_says(&folder.run(&format!("{endless} {flags}"), 1), &[flags.rsplit(' ').next().unwrap()]);
    }
    assert_says(&folder.run(&format!("{endless} -o a.pgn"), 2), &["did you mean `png`?"]);
    assert!(folder.names() == ["folder.png", "old.png"] && folder.read("old.png") == b"old");
}

#[test]
fn a_render_never_replaces_its_own_texture() {
    let folder = Folder::new();
    folder.run("render mirror --size 4x4 -o wood.png", 0);
    let texture = folder.write("wood.toml", "environment = { type = \"image\", file = \"wood.png\" }").read("wood.png");
    assert_says(&folder.run("render wood.toml", 1), &["wood.png is one of the scene's own files"]);
    let scene = folder.read("wood.toml");
    for command in ["render", "slurm --shards 2 --dry-run"] {
        for flags in ["--stats wood.png", "--stats wood.toml", "--film wood.png", "--film wood.toml"] {
            assert_says(&folder.run(&format!("{command} wood.toml -o a.exr {flags}"), 1), &["wood."]);
        }
    }
    assert!(folder.read("wood.png") == texture && folder.read("wood.toml") == scene);
}

#[cfg(unix)]
#[test]
fn a_file_is_replaced_whole_and_a_link_stays_a_link() {
    let folder = Folder::new();
    folder.write("real.png", "old");
    std::os::unix::fs::symlink("real.png", folder.path("link.png")).unwrap();
    let reader = std::fs::File::open(folder.path("real.png")).unwrap();
    assert_says(&folder.run("render mirror --size 4x4 -q -o link.png --stats /dev/stdout", 0), &["\"width\": 4"]);
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert!(folder.path("link.png").is_symlink() && folder.read("real.png").starts_with(b"\x89PNG"));
    assert_eq!(folder.names(), ["link.png", "real.png"]);
}

#[test]
fn an_image_records_what_it_takes_to_make_it_again() {
    let folder = Folder::new();
    let flags = "--size 9x7 --seed 18446744073709551615 --clamp 0.1 --exposure 2 --time 1h --samples 5";
    folder.run(&format!("render cornell {flags} -o a.png -o a.exr -o a.jpg -o a.hdr --stats stats.json"), 0);
    let png = png::Decoder::new(std::io::Cursor::new(folder.read("a.png")))
        .read_info()
        .unwrap()
        .info()
        .uncompressed_latin1_text[0]
        .text
        .clone();
    let attributes = read_first_flat_layer_from_file(folder.path("a.exr")).unwrap().layer_data.attributes.other;
    let exr = attributes.values().next().unwrap().to_text().unwrap().to_string();
    let mut recipe = serde_json::json!({
        "version": env!("CARGO_PKG_VERSION"),
        "estimators": [burnish_core::ESTIMATOR],
        "fingerprint": folder.stats()["fingerprint"],
        "samples": 5,
        "seed": u64::MAX,
        "width": 9,
        "height": 7,
        "max_bounces": 1 << 24,
        "filter": "blackman-harris",
        "shade": "path",
        "clamp": 0.1,
    });
    assert_eq!(exr, recipe.to_string());
    recipe["view"] = "srgb".into();
    recipe["exposure"] = 2.0.into();
    assert_eq!(png, recipe.to_string());
    for (name, text) in [("a.jpg", png), ("a.hdr", exr)] {
        assert_says(&String::from_utf8_lossy(&folder.read(name)), &[&format!("burnish={text}")]);
        assert_says(&folder.run(&format!("info {name}"), 0), &[&text]);
    }
}

#[test]
fn the_longest_names_are_written_and_longer_ones_refused_at_the_start() {
    let folder = Folder::new();
    for length in [247, 248, 250, 255] {
        let [image, film, stats] = [".png", ".film", ".json"].map(|ending| "x".repeat(length - ending.len()) + ending);
        for samples in [1, 2] {
            folder.run(
                &format!("render mirror --size 4x4 --samples {samples} -o {image} --film {film} --stats {stats}"),
                0,
            );
        }
        assert_says(&folder.run(&format!("info {image}"), 0), &["\"samples\":2"]);
    }
    assert_eq!(folder.names().len(), 12);
    folder.run(&format!("render mirror --samples 4000000000 -o {}.png", "x".repeat(252)), 1);
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_permissions_and_a_new_one_gets_the_usual() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    folder.write("old.png", "").write("usual", "");
    std::fs::set_permissions(folder.path("old.png"), PermissionsExt::from_mode(0o640)).unwrap();
    folder.run("render mirror --size 4x4 --samples 1 -o old.png -o new.png", 0);
    assert_eq!([mode("old.png"), mode("new.png")], [0o640, mode("usual")]);
}

#[test]
fn an_exr_of_a_crop_records_its_place_in_the_frame() {
    let folder = Folder::new();
    folder.run("render cornell --size 50x60 --samples 2 -o whole.exr", 0);
    folder.run("render cornell --size 50x60 --samples 2 --crop 13,5,20,37 -o crop.exr --film a.film", 0);
    folder.run("merge a.film -o merged.exr", 0);
    assert!(folder.read("merged.exr") == folder.read("crop.exr"));
    // As the format lays them out: the least x and y, and the greatest.
    let window = |file: &str, name: &str| {
        let bytes = folder.read(file);
        let key = format!("{name}\0box2i\0\x10\0\0\0");
        let at = bytes.windows(key.len()).position(|window| window == key.as_bytes()).unwrap() + key.len();
        Vec::from_iter(bytes[at..at + 16].as_chunks().0.iter().map(|number| i32::from_le_bytes(*number)))
    };
    assert_eq!(window("crop.exr", "dataWindow"), [13, 5, 32, 41]);
    assert_eq!(window("crop.exr", "displayWindow"), [0, 0, 49, 59]);
    assert_eq!(window("whole.exr", "dataWindow"), [0, 0, 49, 59]);
    let [whole, crop] = ["whole.exr", "crop.exr"].map(|name| folder.channels(name)["G"].clone());
    assert!(crop.chunks(20).eq(whole.chunks(50).skip(5).take(37).map(|row| &row[13..33])));
}
