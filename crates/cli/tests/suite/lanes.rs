//! No lane affects another: a sample has one value, whichever paths share its wave.

use burnish_core::film::{Film, Layer, Pass, SampleId, Tile, TileSums};
use burnish_core::{Renderer, SimdLevel, World};
use rayon::prelude::*;

use crate::random_scenes::{SIZE, random_scene};

const SAMPLES: u64 = 6;

/// What a pixel's samples add to each layer.
fn of_pixel(sums: &TileSums, pixel: usize) -> Vec<i128> {
    let layers = [sums.radiance.as_flattened()].into_iter().chain(sums.passes.iter().map(Vec::as_slice));
    layers.flat_map(|layer| layer.chunks(layer.len() / sums.tile.pixels()).nth(pixel).unwrap()).copied().collect()
}

#[test]
fn each_sample_alone_equals_that_sample_in_a_full_wave() {
    // Depth and id are no sums of samples.
    let passes = [Pass::Albedo, Pass::Normal, Pass::Variance];
    let frame = Tile { x: 0, y: 0, width: SIZE.0, height: SIZE.1 };
    (0..300).into_par_iter().for_each(|seed| {
        let world = World::new(&random_scene(seed)).unwrap();
        let mut renderer = Renderer::with_passes(&world, SimdLevel::best(), &passes).unwrap();
        let together = renderer.render(frame, 0..SAMPLES);
        assert_eq!(together.dropped, [], "scene {seed}");
        for pixel in 0..frame.width * frame.height {
            let tile = Tile { x: pixel % frame.width, y: pixel / frame.width, width: 1, height: 1 };
            let alone = (0..SAMPLES).map(|sample| of_pixel(&renderer.render(tile, sample..sample + 1), 0));
            let sum = alone.reduce(|sum, next| sum.iter().zip(next).map(|(a, b)| a + b).collect()).unwrap();
            assert_eq!(sum, of_pixel(&together, pixel as usize), "scene {seed}, {tile:?}");
        }
    });
}

#[test]
fn all_simd_levels_agree_on_every_pass() {
    let frame = Tile { x: 0, y: 0, width: SIZE.0, height: SIZE.1 };
    (0..100).into_par_iter().for_each(|seed| {
        let world = World::new(&random_scene(seed)).unwrap();
        let render = |level| Renderer::with_passes(&world, level, &Pass::OPTIONAL).unwrap().render(frame, 0..20);
        let best = render(SimdLevel::best());
        SimdLevel::available().for_each(|level| assert!(render(level) == best, "scene {seed} differs with {level:?}"));
    });
}

#[test]
fn dropped_samples_are_booked_alike_whatever_the_tiles() {
    let dropped = [(1, 2), (3, 9), (0, 11)].map(|(x, y)| SampleId { x, y, index: 0 });
    let film = |height: u32| {
        let film = Film::new(8, 16, vec![Layer { pass: Pass::Radiance, step_exponent: 0 }]).unwrap();
        for y in (0..16).step_by(height as usize) {
            let tile = Tile { x: 0, y, width: 8, height };
            let dropped = dropped.into_iter().filter(|sample| (y..y + height).contains(&sample.y)).collect();
            let radiance = vec![[0; 3]; tile.pixels()];
            film.add(&TileSums { tile, samples: 0..1, radiance, passes: Vec::new(), rays: 0, dropped }).unwrap();
        }
        film
    };
    assert!(film(8) == film(16));
    assert_eq!(film(16).band(1).dropped.count, 2);
}
