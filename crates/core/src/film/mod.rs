//! The film: sums of integers, so that the order in which samples arrive cannot matter.

mod band;
mod develop;
mod layer;
mod noise;
mod samples;
mod tile_sums;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

pub use band::{Band, Coverage};
pub use layer::{Layer, Pass};
pub use noise::{Gauge, Reading};
use rayon::prelude::*;
pub use samples::Samples;
pub(crate) use tile_sums::MOST_STEPS;
pub use tile_sums::{Dropped, SampleId, TileSums};

pub use crate::scene::Tile;
use crate::scene::{Named, View};

/// The film records which samples it holds for each square of this side. Tiles are made of whole blocks.
pub const BLOCK: u32 = 8;

/// Why a film cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum FilmTooLarge {
    #[error("a picture of {0}x{1} pixels is too large: the limit is {limit} pixels", limit = Film::MAX_PIXELS)]
    ForBurnish(u32, u32),
    #[error("there is not enough memory for a picture of {0}x{1} pixels")]
    ForMemory(u32, u32),
    #[error("a film needs at least one pixel, and the radiance as its first layer")]
    Empty,
}

/// Why sums do not fit a film. The film is left as it was.
#[derive(Debug, thiserror::Error)]
pub enum AddError {
    #[error("{0:?} is not made of whole blocks of the film")]
    Tile(Tile),
    #[error("the sums have other passes or another size than the film expects")]
    Layers,
    #[error("the film holds some of the samples {0:?} already")]
    Repeated(Range<u64>),
}

/// Why two films cannot be added up.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("its samples overlap with those already merged: {0}")]
    Overlap(Samples),
    #[error("its sums are too large to be merged")]
    Overflow,
    #[error("it has no {} pass", .0.name())]
    Lacks(Pass),
}

/// Each band has a lock of its own, so threads add to a film side by side, and it can be saved while they do.
#[derive(Debug)]
pub struct Film {
    width: u32,
    height: u32,
    layers: Vec<Layer>,
    bands: Vec<Mutex<Band>>,
    /// How its picture is to be shown. [`World::film`](crate::World::film) takes both from the scene.
    pub view: View,
    pub exposure: f32,
}

impl Film {
    /// 32,768 pixels square, whose sums take 48 GiB.
    pub const MAX_PIXELS: u64 = 1 << 30;

    /// Refuses more than [`MAX_PIXELS`](Self::MAX_PIXELS), before any memory is taken.
    pub fn check_size(width: u32, height: u32) -> Result<(), FilmTooLarge> {
        if u64::from(width) * u64::from(height) > Self::MAX_PIXELS {
            Err(FilmTooLarge::ForBurnish(width, height))
        } else {
            Ok(())
        }
    }

    /// An empty film. The layers must start with the radiance.
    pub fn new(width: u32, height: u32, layers: Vec<Layer>) -> Result<Self, FilmTooLarge> {
        if width == 0 || height == 0 || layers.first().is_none_or(|layer| layer.pass != Pass::Radiance) {
            return Err(FilmTooLarge::Empty);
        }
        Self::check_size(width, height)?;
        let film = Self { width, height, layers, bands: Vec::new(), view: View::Srgb, exposure: 0.0 };
        let no_memory = || FilmTooLarge::ForMemory(width, height);
        // A system that overcommits would grant the bands one by one, and end the process later.
        let per_pixel: usize = film.passes().map(Pass::sums).sum();
        Vec::<i128>::new().try_reserve_exact(width as usize * height as usize * per_pixel).map_err(|_| no_memory())?;
        let zeros = |count: usize| {
            // Pages that were left to be zeroed on first use would fault twice, and interrupt every core.
            let mut sums = Vec::new();
            sums.try_reserve_exact(count).map_err(|_| no_memory())?;
            sums.resize(count, 0);
            Ok(sums)
        };
        let band = |index: usize| {
            let sums =
                film.passes().map(|pass| zeros(film.pixels_in_band(index) * pass.sums())).collect::<Result<_, _>>()?;
            let held = vec![Samples::default(); width.div_ceil(BLOCK) as usize];
            Ok(Mutex::new(Band { held, sums, dropped: Dropped::default() }))
        };
        let bands = (0..height.div_ceil(BLOCK) as usize).into_par_iter().map(band).collect::<Result<_, _>>()?;
        Ok(Self { bands, ..film })
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// The radiance comes first.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Those of its layers.
    pub fn passes(&self) -> impl Iterator<Item = Pass> {
        self.layers.iter().map(|layer| layer.pass)
    }

    fn pixels_in_band(&self, index: usize) -> usize {
        self.width as usize * BLOCK.min(self.height - index as u32 * BLOCK) as usize
    }

    pub fn band_count(&self) -> usize {
        self.bands.len()
    }

    /// A copy of a band, counted from the top.
    pub fn band(&self, index: usize) -> Band {
        self.lock(index).clone()
    }

    fn lock(&self, index: usize) -> MutexGuard<'_, Band> {
        self.bands[index].lock().expect("a panic ends the render")
    }

    /// The samples that were left out for being too large, or not a number.
    pub fn dropped(&self) -> Dropped {
        let mut dropped = Dropped::default();
        (0..self.bands.len()).for_each(|index| dropped.merge(self.lock(index).dropped));
        dropped
    }

    /// The number of samples that every pixel has. After an interrupted render, some have more.
    pub fn samples(&self) -> u64 {
        self.coverage().everywhere.count()
    }

    /// The samples that its pixels hold.
    pub fn coverage(&self) -> Coverage {
        let bands = (0..self.bands.len()).into_par_iter().with_min_len(16).map(|index| self.lock(index).coverage());
        bands.reduce_with(Coverage::join).unwrap_or_default()
    }

    /// Added up over all pixels.
    pub fn total_samples(&self) -> u64 {
        let side = |index: usize, whole: u32| u64::from(BLOCK.min(whole - index as u32 * BLOCK));
        let of_band = |row: usize| {
            let counts = |(column, held): (usize, &Samples)| held.count() * side(column, self.width);
            self.lock(row).held.iter().enumerate().map(counts).sum::<u64>() * side(row, self.height)
        };
        (0..self.bands.len()).map(of_band).sum()
    }

    /// The parts of this work that the film does not hold yet: nearly always all of it, or none. There are none unless the
    /// tile is made of whole blocks of the film.
    pub fn missing(&self, tile: Tile, samples: Range<u64>) -> Vec<(Tile, Range<u64>)> {
        let Some((columns, rows)) = self.blocks_of(tile) else { return Vec::new() };
        let mut pieces: Vec<(Tile, Range<u64>)> = Vec::new();
        for row in rows {
            let (mut x, y) = (tile.x, row as u32 * BLOCK);
            for run in self.lock(row).held[columns.clone()].chunk_by(Samples::eq) {
                let width = (run.len() as u32 * BLOCK).min(self.width - x);
                let height = BLOCK.min(self.height - y);
                for gap in run[0].gaps(samples.clone()) {
                    match pieces.last_mut() {
                        Some((above, same))
                            if (above.x, above.y + above.height, above.width, &*same) == (x, y, width, &gap) =>
                        {
                            above.height += height
                        }
                        _ => pieces.push((Tile { x, y, width, height }, gap)),
                    }
                }
                x += width;
            }
        }
        pieces
    }

    /// Adds what a renderer has made of a tile. Any number of threads may do so at once.
    pub fn add(&self, sums: &TileSums) -> Result<(), AddError> {
        let Tile { x, width, .. } = sums.tile;
        let (columns, rows) = self.blocks_of(sums.tile).ok_or(AddError::Tile(sums.tile))?;
        let lengths = [sums.radiance.as_flattened().len()].into_iter().chain(sums.passes.iter().map(Vec::len));
        if !lengths.eq(self.passes().map(|pass| pass.sums() * sums.tile.pixels())) {
            return Err(AddError::Layers);
        }
        let is_new = |held: &Samples| held.gaps(sums.samples.clone()).next().as_ref() == Some(&sums.samples);
        if !sums.samples.is_empty() && !rows.clone().all(|row| self.lock(row).held[columns.clone()].iter().all(is_new))
        {
            return Err(AddError::Repeated(sums.samples.clone()));
        }
        for (number, row) in rows.enumerate() {
            let mut band = self.lock(row);
            band.held[columns.clone()].iter_mut().for_each(|held| held.insert(sums.samples.clone()));
            let layers = [sums.radiance.as_flattened()].into_iter().chain(sums.passes.iter().map(Vec::as_slice));
            for ((own, added), pass) in band.sums.iter_mut().zip(layers).zip(self.passes()) {
                let [whole, start, part] = [self.width, x, width].map(|pixels| pixels as usize * pass.sums());
                let added = added.chunks_exact(part).skip(number * BLOCK as usize);
                for (own, added) in own.chunks_exact_mut(whole).zip(added) {
                    for (sum, &value) in own[start..].iter_mut().zip(added) {
                        *sum = if pass.adds_up() { sum.wrapping_add(value) } else { value };
                    }
                }
            }
            for &sample in sums.dropped.iter().filter(|sample| (sample.y / BLOCK) as usize == row) {
                band.dropped.merge(Dropped { count: 1, first: Some(sample) });
            }
        }
        Ok(())
    }

    /// Adds a band of another film of the same size, which may have more layers, and other steps.
    pub fn merge_band(&self, index: usize, other: &Band, layers: &[Layer]) -> Result<(), MergeError> {
        let mut band = self.lock(index);
        for (own, added) in band.held.iter_mut().zip(&other.held) {
            let both = own.intersection(added);
            if !both.is_empty() {
                return Err(MergeError::Overlap(both));
            }
            *own = std::mem::take(own).union(added);
        }
        for (own, &Layer { pass, step_exponent }) in band.sums.iter_mut().zip(&self.layers) {
            let number = layers.iter().position(|layer| layer.pass == pass).ok_or(MergeError::Lacks(pass))?;
            let finer_by = layers[number].step_exponent - step_exponent;
            for (sum, &value) in own.iter_mut().zip(&other.sums[number]) {
                *sum = match pass.adds_up() {
                    true => {
                        scaled(value, finer_by).and_then(|value| sum.checked_add(value)).ok_or(MergeError::Overflow)?
                    }
                    // It is 0 where a film has no samples.
                    false => value.max(*sum),
                };
            }
        }
        band.dropped.merge(other.dropped);
        Ok(())
    }

    /// The columns and the rows of blocks that make up a tile, if whole ones do.
    fn blocks_of(&self, tile: Tile) -> Option<(Range<usize>, Range<usize>)> {
        let blocks = |start: u32, length: u32, limit: u32| {
            let end = start.checked_add(length).filter(|&end| length > 0 && end <= limit)?;
            let is_whole = start.is_multiple_of(BLOCK) && (end == limit || end.is_multiple_of(BLOCK));
            is_whole.then_some((start / BLOCK) as usize..end.div_ceil(BLOCK) as usize)
        };
        blocks(tile.x, tile.width, self.width).zip(blocks(tile.y, tile.height, self.height))
    }
}

/// `value` times 2 to the power of `bits`, if that fits.
fn scaled(value: i128, bits: i32) -> Option<i128> {
    let shift = bits.unsigned_abs().min(i128::BITS - 1);
    if bits <= 0 { Some(value >> shift) } else { Some(value << shift).filter(|shifted| shifted >> shift == value) }
}

impl Clone for Film {
    fn clone(&self) -> Self {
        let bands = (0..self.bands.len()).map(|index| Mutex::new(self.band(index))).collect();
        Self { layers: self.layers.clone(), bands, ..*self }
    }
}

impl PartialEq for Film {
    fn eq(&self, other: &Self) -> bool {
        (self.width, self.height, &self.layers) == (other.width, other.height, &other.layers)
            && (0..self.bands.len()).all(|index| self.band(index) == *other.lock(index))
    }
}
