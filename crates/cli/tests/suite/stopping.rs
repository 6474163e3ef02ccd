//! `--time` and `--noise` end at a count that a plain render repeats.

use burnish_cli::Options;
use burnish_core::World;
use burnish_core::film::{Gauge, Samples};

use crate::support::*;

#[test]
fn the_first_limit_wins_and_the_result_is_a_plain_render() {
    let folder = Folder::new();
    let render = "render a.toml --size 37x21";
    folder.write(
        "a.toml",
        burnish_scenes::Example::named("mirror").unwrap().text.replace("samples = ", "samples = 1 # "),
    );
    for (flags, limit) in [
        ("--time 300ms", "time"),
        ("--time 300ms --noise 1e-9 --samples 4000000000", "time"),
        ("--time 1ns", "time"),
        ("--noise 0.005", "noise"),
        ("--noise 0.005 --time 1h --samples 4000000000", "noise"),
        ("--noise 1e-9 --time 1h --samples 77", "samples"),
    ] {
        let stopped = folder.outcome(&format!("{render} {flags}"));
        assert_eq!(folder.stats()["stopped_by"], limit, "{flags}");
        assert!(limit != "noise" || stopped.samples > 32 && folder.stats()["noise"].as_f64().unwrap() <= 0.005);
        assert!(limit != "samples" || stopped.samples == 77);
        assert_eq!(folder.outcome(&format!("{render} --samples {}", stopped.samples)), stopped, "{flags}");
    }
    for flags in ["--time 90", "--time 0s", "--noise 0", "--noise nan", "--checkpoint-every soon"] {
        assert_says(&folder.run(&format!("{render} {flags}"), 2), &["expected"]);
    }
}

#[test]
fn a_noise_target_ends_at_one_count_however_it_is_approached() {
    let folder = Folder::new();
    let render = "render cornell --size 24x24 --noise 0.02";
    let whole = folder.outcome(render);
    let steps = ["--samples 21", "--samples 64 --threads 3", "--noise 0.05", "--quiet", "--quiet"];
    let parts = steps.map(|flags| folder.outcome(&format!("{render} --film a.film {flags}")));
    assert_eq!(Outcome { rays: parts.iter().map(|part| part.rays).sum(), ..parts[4] }, whole);
    assert!(parts[2].samples < whole.samples && parts[4].rays == 0);

    // A film that was made without a target is measured over its next quarter.
    folder.run("render cornell --size 24x24 --samples 2048 --film plain.film", 0);
    assert_eq!(folder.outcome(&format!("{render} --film plain.film")).samples, 2560);
    folder.write("black.toml", NIGHT);
    assert_eq!(folder.outcome("render black.toml --size 1x1 --noise 1e-30").samples, 32);
}

#[test]
fn the_noise_estimate_is_near_the_true_error() {
    for name in ["diffuse-lambert", "cornell", "model"] {
        let mut scene = burnish_cli::load(name.as_ref(), None).unwrap().scene;
        scene.settings.width = 96;
        scene.settings.height = 64;
        scene.settings.samples = 4096;
        let truth = Picture::as_set(&scene);
        let capped = truth.pixels.iter().map(|pixel| pixel.min(glam::DVec3::splat(16.0 * truth.mean()))).collect();
        let dark = 0.5 * Picture { width: 96, pixels: capped }.mean();
        scene.settings.seed = 1;
        let world = World::new(&scene).unwrap();
        let film = world.film().unwrap();
        let mut gauge = Gauge::default();
        for samples in [16, 32, 64, 128, 160, 256, 448] {
            burnish_cli::fill(&world, &film, &Samples::from(0..samples), &Options::default()).unwrap();
            gauge.observe(&film);
            let error = |(got, want): ([f32; 3], &glam::DVec3)| {
                let error = glam::Vec3::from(got).as_dvec3() - want;
                (error * error / (want * want + dark * dark)).element_sum() / 3.0
            };
            let true_error =
                (film.picture().into_iter().zip(&truth.pixels).map(error).sum::<f64>() / (96.0 * 64.0)).sqrt();
            let ratio = gauge.noise(samples).map(|noise| noise / true_error);
            assert!(samples < 64 || (1.0 / 1.5..1.5).contains(&ratio.unwrap()), "{name} at {samples}: {ratio:?}");
        }
    }
}

#[test]
fn shards_that_stopped_at_a_time_merge_into_any_format_and_go_on_to_a_noise_target() {
    let folder = Folder::new();
    let render = "render cornell --size 16x16";
    for index in 0..12 {
        folder.run(&format!("{render} --time 1ns --shard {index}/12 --film {index}.film"), 0);
    }
    let films = Vec::from_iter((0..12).map(|index| format!("{index}.film"))).join(" ");
    folder.run(&format!("merge {films} --partial --film all.film -o a.png -o a.exr -o a.jpg -o a.hdr"), 0);
    let indices = Vec::from_iter((0..12u64).map(|index| ((index << 32) / 12).to_string())).join(", ");
    for name in ["a.png", "a.exr", "a.jpg", "a.hdr"] {
        assert_says(&folder.run(&format!("info {name}"), 0), &[&format!("\"indices\":\"{indices}\"")]);
    }
    let plain = folder.outcome(&format!("{render} --noise 0.05")).samples;
    let continued = folder.outcome(&format!("{render} --noise 0.05 --time 1m --film all.film")).samples;
    assert_eq!(folder.stats()["stopped_by"], "noise");
    assert!((plain / 3..plain * 3).contains(&continued), "{continued} against {plain}");
}
