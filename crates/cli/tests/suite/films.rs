//! Resuming, extending, sharding and cropping give the bytes of one render, and trace no sample twice.

use burnish_formats::film::FilmFile;

use crate::support::*;

const RENDER: &str = "render cornell --size 37x21";

#[test]
fn a_film_is_extended_by_only_the_missing_samples() {
    let folder = Folder::new();
    let mut rays = 0;
    for (samples, split) in [(5, "--threads 1"), (37, "--threads 3 --tile 8"), (101, "--simd portable --tile 16")] {
        let resumed = folder.outcome(&format!("{RENDER} --samples {samples} --film a.film {split}"));
        rays += resumed.rays;
        assert_eq!(folder.outcome(&format!("{RENDER} --samples {samples}")), Outcome { rays, ..resumed });
    }
    let whole = folder.outcome(&format!("{RENDER} --samples 101 --film whole.film"));
    let film = folder.read("a.film");
    assert!(film == folder.read("whole.film") && film.len() < 37 * 21 * 48 * 2 / 3);
    for samples in [101, 7] {
        assert_eq!(
            folder.outcome(&format!("{RENDER} --samples {samples} --film a.film")),
            Outcome { rays: 0, ..whole }
        );
    }
    assert_says(
        &folder.run(&format!("{RENDER} --samples 7 --film a.film"), 0),
        &["already holds 101 samples", "the 7"],
    );
    assert!(folder.read("a.film") == film);
}

#[test]
fn shards_merge_in_any_order_and_grouping() {
    let folder = Folder::new();
    let whole = folder.outcome(&format!("{RENDER} --samples 101 --film whole.film"));
    let shard = |index| folder.outcome(&format!("{RENDER} --samples 101 --shard {index}/7 --film {index}.film")).rays;
    assert_eq!((0..7).map(shard).sum::<u64>(), whole.rays);
    folder.run("merge 4.film 0.film --partial --film a.film", 0);
    folder.run("merge 6.film a.film 2.film --partial --film a.film", 0);
    folder.run("merge 1.film 5.film --partial --film b.film", 0);
    for films in ["3.film 6.film 0.film 5.film 1.film 4.film 2.film", "b.film 3.film a.film"] {
        folder.run(&format!("merge {films} -o out.exr -o out.png --film all.film"), 0);
        assert!(folder.images() == whole.images && folder.read("all.film") == folder.read("whole.film"));
    }
    // A merge with gaps is completed like any other film.
    let rest = folder.outcome(&format!("{RENDER} --samples 101 --film b.film"));
    assert!(rest.images == whole.images && rest.rays < whole.rays * 3 / 4);
}

#[test]
fn a_finished_set_is_extended_in_shards_again() {
    let folder = Folder::new();
    let whole = folder.outcome(&format!("{RENDER} --samples 40"));
    // There are more shards than samples, and each names its own film.
    let rays = |flags: String| {
        folder.run(&format!("{RENDER} --stats stats.json {flags}"), 0);
        folder.stats()["rays"].as_u64().unwrap()
    };
    let first: u64 = (0..4).map(|index| rays(format!("--samples 3 --shard {index}/4"))).sum();
    assert!(!folder.path("cornell.png").exists());
    folder.run(
        &format!("merge {} --film set.film", [3, 2, 1, 0].map(|index| format!("cornell.{index}-of-4.film")).join(" ")),
        0,
    );
    let second: u64 = (0..2).map(|index| rays(format!("--samples 40 --shard {index}/2 --extend set.film"))).sum();
    let merge = "merge cornell.1-of-2.film cornell.0-of-2.film -o out.exr -o out.png";
    assert_says(&folder.run(merge, 1), &["the film of 3 samples that the shards extend is missing"]);
    folder.run(&format!("{merge} set.film --film set.film"), 0);
    assert!(folder.images() == whole.images && first + second == whole.rays);
}

#[test]
fn merge_develops_a_film_with_its_own_view_or_another() {
    let folder = Folder::new();
    let own = folder.outcome(&format!("{RENDER} --samples 4 --view agx --exposure 1 --film a.film")).images;
    let other = folder.outcome(&format!("{RENDER} --samples 4 --view gamma2 --exposure -1")).images;
    for (flags, want) in [("-q", own), ("--view gamma2 --exposure -1", other)] {
        folder.run(&format!("merge a.film -o out.exr -o out.png {flags}"), 0);
        assert_eq!(folder.images(), want);
    }
    let parts = ["holds        4 samples", "0 to 3", "finished", "37x21", "agx", "estimator", "format       1"];
    assert_says(&folder.run("info a.film", 0), &parts);
}

#[test]
fn a_crop_has_the_very_pixels_of_the_frame() {
    let folder = Folder::new();
    let rows = |flags: &str, width: usize| -> Vec<Vec<u8>> {
        folder.run(&format!("render {flags} --samples 9 -o a.pfm"), 0);
        folder.read("a.pfm").rchunks_exact(12 * width).map(Vec::from).collect()
    };
    for scene in ["cover", "model"] {
        let frame = rows(&format!("{scene} --size 50x30"), 50);
        let crop = rows(&format!("{scene} --size 50x30 --crop 13,5,37,11"), 37);
        assert!(crop.len() == 11 && crop.iter().zip(&frame[5..]).all(|(crop, frame)| *crop == frame[12 * 13..]));
    }
    folder.write("vast.toml", "render = { width = 100000, height = 100000 }");
    assert_eq!(rows("vast.toml --crop 99936,50000,64,64", 64).len(), 64);
    assert_says(&folder.run("render vast.toml", 1), &["vast.toml", "too large", "--crop"]);
    assert_says(&folder.run("render cover --crop 0,0,9000,1", 1), &["outside the frame"]);
    assert_says(&folder.run("render cover --size 8x8 --crop 4294967295,0,2,1", 2), &["outside the frame"]);
}

#[test]
fn the_fingerprint_follows_contents_and_not_names() {
    let folder = Folder::new();
    let fingerprint = |name: &str, text: String, flags: &str| {
        folder.write(name, text).run(&format!("render {name} --size 2x2 --samples 1 --stats stats.json {flags}"), 0);
        folder.stats()["fingerprint"].as_str().unwrap().to_owned()
    };
    let scene = |mesh: &str, image: &str| {
        let material = format!("{{ type = \"diffuse\", color = {{ type = \"image\", file = \"{image}\" }} }}");
        objects(&[format!("{{ type = \"mesh\", file = \"{mesh}\", material = {material} }}")])
    };
    for (name, level) in [("a.pfm", 0.5), ("in/b.pfm", 0.5), ("c.pfm", 0.25)] {
        folder.write_pfm(name, (2, 2), |x, _| glam::DVec3::splat(x * level));
    }
    folder
        .write("a.obj", icosphere(0))
        .write("in/b.obj", icosphere(0).replace('\n', "\r\n"))
        .write("c.obj", icosphere(1));
    let usual = fingerprint("a.toml", scene("a.obj", "a.pfm"), "-q");
    let moved = format!("\u{feff}# A comment.\r\n{}", scene("b.obj", "b.pfm"));
    assert_eq!(fingerprint("in/b.toml", moved, "--samples 3 --view agx --exposure 2 --crop 0,0,2,2"), usual);

    let mut others = vec![usual];
    let flags = [
        "--seed 1",
        "--size 2x3",
        "--crop 0,0,1,1",
        "--filter box",
        "--max-bounces 2",
        "--shade normal",
        "--env a.pfm",
    ];
    others.extend(flags.map(|flags| fingerprint("a.toml", scene("a.obj", "a.pfm"), flags)));
    let scenes = [scene("c.obj", "a.pfm"), scene("a.obj", "c.pfm"), scene("a.obj", "a.pfm") + FLAT_VIEW];
    others.extend(scenes.map(|text| fingerprint("a.toml", text, "-q")));
    assert_eq!(others.iter().collect::<std::collections::HashSet<_>>().len(), others.len());
}

/// These files are never written again: each release must open them as they are.
fn fixtures() -> Folder {
    let folder = Folder::new();
    for file in std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").read_dir().unwrap() {
        let file = file.unwrap();
        std::fs::copy(file.path(), folder.path(file.file_name().to_str().unwrap())).unwrap();
    }
    folder
}

#[test]
fn a_film_of_format_1_keeps_its_alpha_and_passes() {
    let folder = fixtures();
    folder.run(&format!("merge format-1-passes.film {PASSES} -o old.exr"), 0);
    let channels = folder.channels("old.exr");
    assert!(channels.len() == 15 && channels == folder.channels("format-1-passes.exr"));
}

#[test]
fn a_film_of_format_1_opens_whole_and_continues() {
    let folder = fixtures();
    std::fs::rename(folder.path("format-1.film"), folder.path("old.film")).unwrap();
    folder.run("merge old.film -o old.pfm", 0);
    assert!(folder.read("old.pfm") == folder.read("format-1.pfm"));
    assert_says(
        &folder.run("info old.film", 0),
        &["32 samples", "noise", "neutral", "0.5", "1,2,11,10", "format       1"],
    );
    folder
        .run("render format-1.toml --crop 1,2,11,10 --samples 33 --film old.film --mix-versions --stats stats.json", 0);
    assert_eq!(folder.stats()["traced_samples"], 110);
    assert_eq!(
        FilmFile::open(&folder.path("old.film")).unwrap().inspect().unwrap().coverage.everywhere,
        (0..33).into()
    );
}

#[test]
fn merges_keep_the_gauge_drop_odd_guides_and_agree_on_the_view() {
    let folder = Folder::new();
    let noise = format!("{RENDER} --noise 0.05 --film noise.film");
    let first = folder.outcome(&noise);
    folder.run("merge noise.film --film noise.film", 0);
    assert_eq!(folder.outcome(&noise), Outcome { rays: 0, ..first });

    for (index, flag) in ["--denoise", "-q", "-q", "-q"].iter().enumerate() {
        folder.run(&format!("{RENDER} --samples 8 --shard {index}/4 --film {index}.film {flag}"), 0);
    }
    folder.run("merge 0.film 1.film --partial --exposure 2 --film a.film", 0);
    folder.run("merge 2.film 3.film --partial --film b.film", 0);
    let whole = folder.outcome(&format!("{RENDER} --samples 8 --exposure 2")).images;
    for films in ["a.film b.film", "b.film a.film"] {
        folder.run(&format!("merge {films} -o out.exr -o out.png"), 0);
        assert_eq!(folder.images(), whole);
    }
}
