//! The film: sums of integers, so that the order in which samples arrive cannot matter.

mod noise;
mod samples;
mod tile;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

pub use noise::{Gauge, Reading};
use rayon::prelude::*;
pub use samples::Samples;
pub use tile::{Dropped, SampleId, Tile, TileSums};

/// The film records which samples it holds for each square of this side. Tiles are made of whole blocks.
pub const BLOCK: u32 = 8;

/// The layer that holds the picture itself.
pub const RADIANCE: &str = "radiance";

#[derive(Debug, thiserror::Error)]
pub enum FilmTooLarge {
    #[error("a picture of {0}x{1} pixels is too large: the limit is {limit} pixels", limit = Film::MAX_PIXELS)]
    ForBurnish(u32, u32),
    #[error("there is not enough memory for a picture of {0}x{1} pixels")]
    ForMemory(u32, u32),
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("its samples overlap with those already merged: {0}")]
    Overlap(Samples),
    #[error("its sums are too large to be merged")]
    Overflow,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub name: &'static str,
    /// One unit of a sum is worth 2 to this power.
    pub step_exponent: i32,
}

/// One row of blocks. Its sums always match the samples that it says it holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    /// For each block, from the left.
    pub held: Vec<Samples>,
    /// For each layer, row by row.
    pub sums: Vec<Vec<[i128; 3]>>,
    pub dropped: Dropped,
}

impl Band {
    pub fn coverage(&self) -> Coverage {
        let of_run = |run: &[Samples]| Coverage { everywhere: run[0].clone(), somewhere: run[0].clone() };
        self.held.chunk_by(Samples::eq).map(of_run).reduce(Coverage::join).unwrap_or_default()
    }
}

/// Which samples a film holds. The two sets differ only while a render is under way, or after it was interrupted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage {
    pub everywhere: Samples,
    pub somewhere: Samples,
}

impl Coverage {
    pub fn is_even(&self) -> bool {
        self.everywhere == self.somewhere
    }

    /// That of two parts of a film together.
    pub fn join(self, other: Self) -> Self {
        let everywhere = self.everywhere.intersection(&other.everywhere);
        Self { everywhere, somewhere: self.somewhere.union(&other.somewhere) }
    }
}

/// Each band has a lock of its own, so threads add to a film side by side, and it can be saved while they do.
#[derive(Debug)]
pub struct Film {
    width: u32,
    height: u32,
    layers: Vec<Layer>,
    bands: Vec<Mutex<Band>>,
}

impl Film {
    /// 32,768 pixels square, whose sums take 48 GiB.
    pub const MAX_PIXELS: u64 = 1 << 30;

    pub fn check_size(width: u32, height: u32) -> Result<(), FilmTooLarge> {
        if u64::from(width) * u64::from(height) > Self::MAX_PIXELS {
            Err(FilmTooLarge::ForBurnish(width, height))
        } else {
            Ok(())
        }
    }

    /// An empty film whose radiance counts in steps of 2 to the power of `step_exponent`.
    pub fn new(width: u32, height: u32, step_exponent: i32) -> Result<Self, FilmTooLarge> {
        Self::check_size(width, height)?;
        let no_memory = || FilmTooLarge::ForMemory(width, height);
        // A system that overcommits would grant the bands one by one, and end the process later.
        Vec::<[i128; 3]>::new().try_reserve_exact(width as usize * height as usize).map_err(|_| no_memory())?;
        let band = |index: u32| {
            let pixels = width as usize * BLOCK.min(height - index * BLOCK) as usize;
            // Pages that were left to be zeroed on first use would fault twice, and interrupt every core.
            let mut radiance = Vec::new();
            radiance.try_reserve_exact(pixels).map_err(|_| no_memory())?;
            radiance.resize(pixels, [0; 3]);
            let held = vec![Samples::default(); width.div_ceil(BLOCK) as usize];
            Ok(Mutex::new(Band { held, sums: vec![radiance], dropped: Dropped::default() }))
        };
        let bands = (0..height.div_ceil(BLOCK)).into_par_iter().map(band).collect::<Result<_, _>>()?;
        Ok(Self { width, height, layers: vec![Layer { name: RADIANCE, step_exponent }], bands })
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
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

    pub fn dropped(&self) -> Dropped {
        let mut dropped = Dropped::default();
        (0..self.bands.len()).for_each(|index| dropped.merge(self.lock(index).dropped));
        dropped
    }

    /// The number of samples that every pixel has. After an interrupted render, some have more.
    pub fn samples(&self) -> u64 {
        self.coverage().everywhere.count()
    }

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

    /// The parts of this work that the film does not hold yet: nearly always all of it, or none.
    pub fn missing(&self, tile: Tile, samples: Range<u64>) -> Vec<(Tile, Range<u64>)> {
        let (columns, rows) = self.blocks_of(tile);
        let mut pieces: Vec<(Tile, Range<u64>)> = Vec::new();
        for row in rows {
            let (mut x, y) = (tile.x, row as u32 * BLOCK);
            for run in self.lock(row).held[columns.clone()].chunk_by(Samples::eq) {
                let (width, height) = ((run.len() as u32 * BLOCK).min(self.width - x), BLOCK.min(self.height - y));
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

    /// # Panics
    /// If the tile is not made of whole blocks of this film, or the film holds some of these samples already.
    pub fn add(&self, sums: &TileSums) {
        let (Tile { x, width, .. }, (columns, rows)) = (sums.tile, self.blocks_of(sums.tile));
        for (row, added) in rows.zip(sums.radiance.chunks((width * BLOCK) as usize)) {
            let mut band = self.lock(row);
            for held in &mut band.held[columns.clone()] {
                let is_new = held.gaps(sums.samples.clone()).next().unwrap_or(0..0) == sums.samples;
                assert!(is_new || sums.samples.is_empty(), "samples {:?} were added twice", sums.samples);
                held.insert(sums.samples.clone());
            }
            for (own, added) in
                band.sums[0].chunks_exact_mut(self.width as usize).zip(added.chunks_exact(width as usize))
            {
                for (sum, value) in own[x as usize..].as_flattened_mut().iter_mut().zip(added.as_flattened()) {
                    *sum = sum.wrapping_add(*value);
                }
            }
            if sums.dropped.first.is_some_and(|first| (first.y / BLOCK) as usize == row) {
                band.dropped.merge(sums.dropped);
            }
        }
    }

    /// Adds a band of another film of the same size, whose layers may have other steps.
    pub fn merge_band(&self, index: usize, other: &Band, layers: &[Layer]) -> Result<(), MergeError> {
        let mut band = self.lock(index);
        for (own, added) in band.held.iter_mut().zip(&other.held) {
            let both = own.intersection(added);
            if !both.is_empty() {
                return Err(MergeError::Overlap(both));
            }
            *own = std::mem::take(own).union(added);
        }
        for (number, (own, added)) in band.sums.iter_mut().zip(&other.sums).enumerate() {
            let finer_by = layers[number].step_exponent - self.layers[number].step_exponent;
            for (sum, &value) in own.as_flattened_mut().iter_mut().zip(added.as_flattened()) {
                *sum = scaled(value, finer_by).and_then(|value| sum.checked_add(value)).ok_or(MergeError::Overflow)?;
            }
        }
        band.dropped.merge(other.dropped);
        Ok(())
    }

    /// The mean radiance of each pixel, in rows from the top. A pixel without samples is black.
    pub fn picture(&self) -> Vec<[f32; 3]> {
        self.layer(RADIANCE).unwrap_or_default()
    }

    /// The means of the layer of that name.
    pub fn layer(&self, name: &str) -> Option<Vec<[f32; 3]>> {
        let number = self.layers.iter().position(|layer| layer.name == name)?;
        let (step, width) = (libm::scalbn(1.0, self.layers[number].step_exponent), self.width as usize);
        let mut means = vec![[0.0; 3]; width * self.height as usize];
        means.par_chunks_mut(width * BLOCK as usize).enumerate().for_each(|(index, means)| {
            let band = self.lock(index);
            let counts: Vec<f64> = band.held.iter().map(|held| held.count().max(1) as f64).collect();
            for (means, sums) in means.chunks_exact_mut(width).zip(band.sums[number].chunks_exact(width)) {
                for (x, (mean, sums)) in means.iter_mut().zip(sums).enumerate() {
                    *mean = sums.map(|sum| (sum as f64 * step / counts[x / BLOCK as usize]) as f32);
                }
            }
        });
        Some(means)
    }

    /// The columns and the rows of blocks that make up a tile.
    fn blocks_of(&self, tile: Tile) -> (Range<usize>, Range<usize>) {
        let blocks = |start: u32, end: u32, limit: u32| {
            let whole = start.is_multiple_of(BLOCK) && (end == limit || end < limit && end.is_multiple_of(BLOCK));
            assert!(whole, "{tile:?} is not made of whole blocks");
            (start / BLOCK) as usize..end.div_ceil(BLOCK) as usize
        };
        (blocks(tile.x, tile.x + tile.width, self.width), blocks(tile.y, tile.y + tile.height, self.height))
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
