//! No lane affects another: a sample has one value, whichever paths share its wave.

use std::ops::Range;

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

pub fn assert_each_sample_stands_alone(world: &World, part: Tile, samples: Range<u64>, name: &str) {
    // Depth and id are no sums of samples.
    let passes = [Pass::Albedo, Pass::Normal, Pass::Variance];
    let mut renderer = Renderer::with_passes(world, SimdLevel::best(), &passes).unwrap();
    let together = renderer.render(part, samples.clone());
    assert_eq!(together.dropped, [], "{name}");
    for pixel in 0..part.width * part.height {
        let tile = Tile { x: part.x + pixel % part.width, y: part.y + pixel / part.width, width: 1, height: 1 };
        let alone = samples.clone().map(|sample| of_pixel(&renderer.render(tile, sample..sample + 1), 0));
        let sum = alone.reduce(|sum, next| sum.iter().zip(next).map(|(a, b)| a + b).collect()).unwrap();
        assert_eq!(sum, of_pixel(&together, pixel as usize), "{name}, {tile:?}");
    }
}

#[test]
fn each_sample_alone_equals_that_sample_in_a_full_wave() {
    let frame = Tile { x: 0, y: 0, width: SIZE.0, height: SIZE.1 };
    (0..300).into_par_iter().for_each(|seed| {
        let world = World::new(&random_scene(seed)).unwrap();
        assert_each_sample_stands_alone(&world, frame, 0..SAMPLES, &format!("scene {seed}"));
        // In a frame this small, the first sample that is trained comes late.
        let first = world.end_of_stage(0);
        if seed % 8 == 0 && first < u64::MAX {
            assert_each_sample_stands_alone(&world, frame, first..first + SAMPLES, &format!("trained scene {seed}"));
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
