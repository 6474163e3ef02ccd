//! Tells whether two noisy films show the same picture, where their fingerprints cannot.

use std::path::Path;

use burnish_core::World;
use burnish_core::film::{BLOCK, Film};
use burnish_core::glam::{DVec3, Vec3};
use burnish_formats::Error;
use burnish_formats::film::FilmFile;

use crate::{Options, fill};

/// Along the longer side, at most.
const CELLS: usize = 16;
const LEAST_CELL_SIDE: usize = 4;
/// Over all pixels, for a thumbnail that has to be rendered.
const PROBE_SAMPLES: u64 = 1 << 22;
/// Two pictures may differ by this many times their noise, and this share of their sum more.
const NOISE_MARGIN: f64 = 2.0;
const TOLERANCE: f64 = 0.02;

/// A coarse grid of cells. Each has the sums of its even and its odd pixels, as on a chessboard, unless some pixel has
/// no sample.
pub struct Thumbnail(Vec<Option<[DVec3; 2]>>);

impl Thumbnail {
    pub fn of(film: &Film) -> Self {
        let width = film.width() as usize;
        let height = film.height() as usize;
        let side = width.max(height).div_ceil(CELLS).max(LEAST_CELL_SIDE);
        let columns = width.div_ceil(side);
        let mut cells = vec![Some([DVec3::ZERO; 2]); columns * height.div_ceil(side)];
        for band in 0..film.band_count() {
            let held = film.band(band).held;
            for (index, pixel) in film.picture_of_band(band).into_iter().enumerate() {
                let (x, y) = (index % width, band * BLOCK as usize + index / width);
                let cell = &mut cells[y / side * columns + x / side];
                if held[x / BLOCK as usize].is_empty() {
                    *cell = None;
                } else if let Some(sums) = cell {
                    sums[(x + y) % 2] += Vec3::from(pixel).as_dvec3();
                }
            }
        }
        Self(cells)
    }

    /// Also gives the most samples that a pixel of the film has.
    pub fn read(path: &Path) -> Result<(Self, u64), Error> {
        let file = FilmFile::open(path)?;
        let region = file.label.subject.region();
        let film =
            Film::new(region.width, region.height, file.layers[..1].into()).map_err(|cause| Error::new(path, cause))?;
        let samples = file.add_to(&film)?.coverage.somewhere.count();
        Ok((Self::of(&film), samples))
    }

    /// Whether the film at `path`, which has this world's size, shows what a short render of the world does.
    pub fn shows_world(path: &Path, world: &World) -> Result<bool, Error> {
        let (saved, held) = Self::read(path)?;
        let probe = world.film().map_err(|cause| Error::new(path, cause))?;
        let samples = (PROBE_SAMPLES / world.settings().region().pixels() as u64).min(held).max(1);
        fill(world, &probe, &(0..samples).into(), &Options::default()).map_err(|cause| Error::new(path, cause))?;
        Ok(saved.is_like(&Self::of(&probe)))
    }

    /// Noise makes a cell's two halves differ as much as it makes their sum differ, while another picture changes both
    /// halves alike.
    pub fn is_like(&self, other: &Self) -> bool {
        let excess = |([even, odd], [other_even, other_odd]): ([DVec3; 2], [DVec3; 2])| {
            let level = even.abs() + odd.abs() + other_even.abs() + other_odd.abs();
            let change = ((even + odd) - (other_even + other_odd)).abs();
            let noise = ((even - odd) - (other_even - other_odd)).abs();
            ((change - NOISE_MARGIN * noise - TOLERANCE * level) / (level + f64::MIN_POSITIVE)).element_sum()
        };
        let pairs = self.0.iter().zip(&other.0).filter_map(|(own, other)| own.zip(*other));
        pairs.map(excess).sum::<f64>() <= 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thumbnail(name: &str, seed: u64, samples: u64) -> Thumbnail {
        let mut scene = crate::load(name.as_ref(), None).unwrap().scene;
        scene.settings = burnish_core::scene::Settings { width: 48, height: 32, seed, samples, ..scene.settings };
        Thumbnail::of(&crate::render(&World::new(&scene).unwrap(), &Options::default()).unwrap().film)
    }

    #[test]
    fn noise_is_told_from_another_picture() {
        let names = ["cornell", "fog", "mirror", "model", "swatch", "textures"];
        let clean = names.map(|name| thumbnail(name, 0, 64));
        for (name, samples) in names.into_iter().flat_map(|name| [(name, 1), (name, 16)]) {
            let noisy = thumbnail(name, 1, samples);
            for (other, clean) in names.into_iter().zip(&clean) {
                assert_eq!(noisy.is_like(clean), name == other, "{name} at {samples} against {other}");
            }
        }
    }
}
