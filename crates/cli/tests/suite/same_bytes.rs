//! One scene, seed and sample count give one file, and other seeds give independent noise.

use burnish_core::film::Tile;
use burnish_core::scene::Named;
use burnish_core::{Renderer, SimdLevel, World};
use burnish_scenes::Example;

use crate::support::*;

#[test]
fn threads_tiles_and_simd_levels_change_no_byte() {
    let splits =
        ["--threads 2", "--threads 7 --tile 1", "--threads 2 --tile 17", "--threads 3 --tile 5000"].map(String::from);
    let levels = SimdLevel::available().map(|level| format!("--simd {}", level.name()));
    let (folder, splits): (_, Vec<String>) = (Folder::new(), splits.into_iter().chain(levels).collect());
    for Example { name, .. } in Example::all() {
        let files = |split: &str| {
            folder.run(&format!("render {name} --size 37x21 --samples 21 -o a.exr -o a.png {PASSES} {split}"), 0);
            [folder.read("a.exr"), folder.read("a.png")]
        };
        let first = files("--threads 1");
        for split in &splits {
            assert!(files(split) == first, "{name} differs with {split}");
        }
    }
}

fn small(name: &str) -> burnish_core::scene::Scene {
    let mut scene = burnish_cli::load(name.as_ref(), None).unwrap().scene;
    scene.settings.width = 16;
    scene.settings.height = 8;
    scene.settings.samples = 24;
    scene
}

#[test]
fn ranges_of_samples_add_up_in_any_order_and_past_32_bits() {
    let world = World::new(&small("textures")).unwrap();
    let mut renderer = Renderer::new(&world, SimdLevel::best()).unwrap();
    let tile = Tile { x: 0, y: 0, width: 16, height: 8 };
    for start in [0, (1 << 16) - 20, (1 << 32) - 40] {
        let [whole, pieces] = [(); 2].map(|()| world.film().unwrap());
        whole.add(&renderer.render(tile, start..start + 40)).unwrap();
        for range in [23..40, 0..1, 1..23] {
            pieces.add(&renderer.render(tile, start + range.start..start + range.end)).unwrap();
        }
        assert!(whole == pieces && whole.samples() == 40);
    }
    // The largest sum that a film can be asked to hold.
    let film = world.film().unwrap();
    let mut sums = renderer.render(tile, 0..1);
    film.add(&sums).unwrap();
    let once = film.picture();
    let full = world.film().unwrap();
    sums.samples = 0..1 << 32;
    sums.radiance.as_flattened_mut().iter_mut().for_each(|sum| *sum <<= 32);
    full.add(&sums).unwrap();
    assert!(full.picture() == once && full.samples() == 1 << 32);
}

#[test]
fn seeds_give_independent_noise_even_when_shifted() {
    const SIDE: usize = 96;
    let text = [
        "camera = { from = [0, 1, 0], at = [0, 0, 0] }\n",
        &objects(&[FLOOR.replace(" }", ", rotate = [30, 0, 0] }")]),
    ]
    .concat();
    let noise = |seed: u64| {
        let mut scene = Folder::new().scene(&text);
        scene.settings.seed = seed;
        let values: Vec<f64> = Picture::of(scene, SIDE as u32, 3).pixels.iter().map(|pixel| pixel.x).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let size = values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>().sqrt();
        values.iter().map(|value| (value - mean) / size).collect::<Vec<_>>()
    };
    let first = noise(5);
    for (seed, other) in [5, 6, 7, 5 + (1 << 32)].map(|seed| (seed, noise(seed))) {
        for shift in
            [0, 1, 2, 8, 32, SIDE, 32 * SIDE, SIDE * SIDE - 1].into_iter().filter(|&shift| (seed, shift) != (5, 0))
        {
            let correlation: f64 = first.iter().zip(other.iter().cycle().skip(shift)).map(|(a, b)| a * b).sum();
            assert!(correlation.abs() < 4.5 / SIDE as f64, "seed {seed}, shifted by {shift}: {correlation}");
        }
    }
}
