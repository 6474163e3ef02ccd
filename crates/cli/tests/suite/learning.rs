//! The guide and splitting, against plain path tracing.

use burnish_core::film::{Pass, Tile};
use burnish_core::scene::{Integrator, Scene};
use burnish_core::{Renderer, SimdLevel, Training, World};
use glam::DVec3;

use crate::lanes::assert_each_sample_stands_alone;
use crate::support::*;

const DOORWAY: &str = include_str!("../../../../benches/doorway.toml");
const FOG: &str = "medium = { scattering = 0.25, anisotropy = 0.2 }\n";
/// A small subject that is noisy, in front of a sky that is not.
const LONE_SUBJECT: &str = "environment = { type = \"constant\", color = 0.5 }
camera = { from = [0, 0, 9], at = [0, 0, 0], fov = 30 }
objects = [{ type = \"sphere\", center = [0.5, 0, 0], radius = 0.6, material = { type = \"interface\", medium = { scattering = 4, absorption = [0.2, 1, 2] } } }]
";

fn sized(text: &str, (width, height): (u32, u32), samples: u64) -> Scene {
    let mut scene = Folder::new().scene(text);
    (scene.settings.width, scene.settings.height, scene.settings.samples) = (width, height, samples);
    scene
}

/// One for each thing that can be learned, at a size whose second stage starts at the ninth sample.
pub fn scenes_that_learn() -> [(&'static str, Scene); 3] {
    let texts = [
        ("doorway", DOORWAY.into()),
        ("foggy doorway", [FOG, DOORWAY].concat()),
        ("lone subject", LONE_SUBJECT.into()),
    ];
    texts.map(|(name, text): (_, String)| (name, sized(&text, (128, 96), 32)))
}

#[track_caller]
fn last_training(scene: &Scene) -> Training {
    let world = World::new(scene).unwrap();
    assert!(world.train(scene.settings.samples, &|| false));
    world.trainings().last().unwrap().clone()
}

fn plain(scene: &Scene) -> Scene {
    let mut scene = scene.clone();
    scene.settings.integrator = Integrator::Path;
    scene
}

#[test]
fn each_scene_learns_what_it_needs() {
    let [doorway, foggy, lone] = scenes_that_learn().map(|(_, scene)| last_training(&scene));
    assert!(doorway.guided_regions > 0 && foggy.guided_regions > 0, "{doorway:?} {foggy:?}");
    assert!(lone.paths_per_sample > 1.0 && lone.guided_regions == 0, "{lone:?}");
    let easy = last_training(&sized(&objects(&[FLOOR, &ball([0.0; 3], 1.0, "type = \"diffuse\"")]), (128, 96), 32));
    assert_eq!(easy.guided_regions, 0);
}

#[test]
fn what_is_learned_changes_the_noise_and_not_the_picture() {
    for (name, mut scene) in scenes_that_learn() {
        (scene.settings.width, scene.settings.height, scene.settings.samples) = (96, 96, 256);
        let two_seeds = |scene: &Scene| {
            [0, 1].map(|seed| {
                let mut scene = scene.clone();
                scene.settings.seed = seed;
                Picture::as_set(&scene).pixels
            })
        };
        let [learned, plain] = [two_seeds(&scene), two_seeds(&plain(&scene))];
        for third in 0..3 {
            let sum =
                |pair: &[Vec<DVec3>; 2]| pair.iter().flat_map(|pixels| &pixels[third * 3072..][..3072]).sum::<DVec3>();
            let (got, want) = (sum(&learned), sum(&plain));
            assert!((got / want - 1.0).abs().max_element() < 0.02, "{got} and not {want} for {name}");
        }
        let noise = |[a, b]: &[Vec<DVec3>; 2]| a.iter().zip(b).map(|(a, b)| (a - b).abs().element_sum()).sum::<f64>();
        assert!(noise(&learned) < 0.85 * noise(&plain), "{name}: {} and {}", noise(&learned), noise(&plain));
    }
}

#[test]
fn no_lane_affects_another_and_all_levels_agree() {
    for (name, scene) in scenes_that_learn() {
        let world = World::new(&scene).unwrap();
        let middle = Tile { x: 60, y: 44, width: 24, height: 12 };
        assert_each_sample_stands_alone(&world, middle, 6..12, name);
        let render = |level| Renderer::with_passes(&world, level, &Pass::OPTIONAL).unwrap().render(middle, 0..32);
        let best = render(SimdLevel::best());
        SimdLevel::available().for_each(|level| assert!(render(level) == best, "{name} differs with {level:?}"));
    }
}

#[test]
fn bytes_are_equal_however_the_work_is_split() {
    for text in [DOORWAY, LONE_SUBJECT] {
        let folder = Folder::new();
        folder.write("a.toml", text);
        let render = format!("render a.toml --size 128x96 --samples 40 --filter mitchell --transparent {PASSES}");
        let whole = folder.outcome(&render);
        let stats = folder.stats();
        assert!(
            stats["guided_regions"].as_u64() > Some(0) || stats["paths_per_sample"].as_f64() > Some(1.0),
            "{stats}"
        );
        let frame = folder.channels("out.exr");
        for split in ["--threads 1", "--threads 5 --tile 8"] {
            assert_eq!(folder.outcome(&format!("{render} {split}")), whole, "{split}");
        }
        folder.outcome(&format!("{} --film a.film", render.replace("40", "11")));
        assert_eq!(folder.outcome(&format!("{render} --film a.film")).images, whole.images);

        (0..3).for_each(|shard| drop(folder.run(&format!("{render} --shard {shard}/3 --film {shard}.film"), 0)));
        folder.run("merge 0.film 1.film 2.film -o merged.exr", 0);
        assert!(folder.channels("merged.exr") == frame);

        folder.outcome(&format!("{render} --crop 63,45,9,11"));
        let cut: Vec<f32> = frame["G"].chunks(128).skip(45).take(11).flat_map(|row| &row[63..72]).copied().collect();
        assert_eq!(folder.channels("out.exr")["G"], cut);
    }
}

#[test]
fn the_passes_of_split_samples_keep_their_meaning() {
    let folder = Folder::new();
    folder.write("a.toml", LONE_SUBJECT);
    let [split, whole] = ["auto", "path"].map(|integrator| {
        let flags = "--size 128x96 --samples 64 --filter box --transparent --aov albedo,variance";
        folder.outcome(&format!("render a.toml {flags} --integrator {integrator}"));
        folder.channels("out.exr")
    });
    let ratio = |name: &str| f64::from(split[name].iter().sum::<f32>() / whole[name].iter().sum::<f32>());
    ["A", "albedo.G"].into_iter().for_each(|name| assert_near(ratio(name), 1.0, 0.01));
    // An eighth of the samples have one path, and the others have up to eight.
    assert!((0.1..0.7).contains(&ratio("variance.G")), "{}", ratio("variance.G"));
}

#[test]
fn a_preview_and_plain_path_tracing_train_nothing() {
    let scene = sized(DOORWAY, (640, 480), 1);
    for (scene, samples) in [(plain(&scene), 1000), (scene, 1)] {
        let world = World::new(&scene).unwrap();
        assert!(world.train(samples, &|| true) && world.trainings().count() == 0);
    }
}
