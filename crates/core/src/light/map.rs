//! An equirectangular environment map.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use rayon::prelude::*;

use crate::color::brightness;
use crate::sampling::warp;
use crate::scene::{Encoding, Image, ImageTexture, Wrap};
use crate::simd::math::{atan2, sin_cos_turns};
use crate::simd::*;
use crate::texture::Texels;

/// Directions are chosen from a grid with at most this many rows, and twice as many columns.
const MOST_ROWS: u32 = 1024;
/// Light that is less than this share of the whole is left to scattering.
const LEAST_SHARE: f64 = 0.01;

pub struct Map {
    texels: Texels,
    strength: f32,
    turns: f32,
    columns: usize,
    rows: usize,
    /// The chance of all rows before each, and 1.
    row_sums: Vec<f32>,
    /// Likewise for the cells of each row.
    cell_sums: Vec<f32>,
    /// The mean brightness over all directions.
    pub mean: f32,
    /// The part of `mean` that sampling aims at.
    pub sampled: f32,
    pub peak: f32,
}

impl Map {
    pub fn new(image: &Arc<Image>, strength: f32, rotate: f64) -> Self {
        let texture =
            ImageTexture { wrap: [Wrap::Repeat, Wrap::Clamp], ..ImageTexture::new(image.clone(), Encoding::Srgb) };
        let texels = Texels::new(&texture);
        let (columns, rows) = (image.width.min(2 * MOST_ROWS) as usize, image.height.min(MOST_ROWS) as usize);
        let cells = cell_means(&texels, columns, rows);
        let edge = |row: usize| libm::cos(std::f64::consts::PI * row as f64 / rows as f64);
        // The mean over the sphere of what each row has above `floor`.
        let row_weights = |floor: f32| -> Vec<f64> {
            let weight = |(row, cells): (usize, &[f32])| {
                let sum: f64 = cells.iter().map(|cell| f64::from((cell - floor).max(0.0))).sum();
                sum / columns as f64 * (edge(row) - edge(row + 1)) / 2.0
            };
            cells.par_chunks(columns).enumerate().map(weight).collect()
        };
        let mean: f64 = row_weights(0.0).iter().sum();
        // Scattering finds the even part of the sky well enough, so only the rest is sampled (Karlík et al. 2019,
        // "MIS Compensation").
        let floor = mean as f32;
        let weights = row_weights(floor);
        let sampled: f64 = weights.iter().sum();
        let in_row = |cells: &[f32]| running_shares(cells.iter().map(|cell| f64::from((cell - floor).max(0.0))));
        Self {
            strength,
            turns: (rotate / 360.0).rem_euclid(1.0) as f32,
            columns,
            rows,
            row_sums: running_shares(weights.iter().copied()),
            cell_sums: cells.par_chunks(columns).flat_map_iter(in_row).collect(),
            mean: floor * strength,
            sampled: if sampled > LEAST_SHARE * mean { sampled as f32 * strength } else { 0.0 },
            peak: cells.iter().copied().fold(0.0, f32::max) * strength,
            texels,
        }
    }

    /// The radiance that comes from `direction`, and the density with which [`sample`](Self::sample) chooses it.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, direction: Vec3<S>, wanted: Mask<S>) -> (Vec3<S>, Float<S>) {
        let simd = direction.simd;
        let sin = direction.x.fma(direction.x, direction.z * direction.z).sqrt();
        let x = atan2(direction.x, -direction.z).fma(1.0 / TAU, 0.5 + self.turns);
        let (x, y) = (x - x.floor(), atan2(sin, direction.y) * (1.0 / PI));
        let (column, row) = (cell(x, self.columns).to_array(), cell(y, self.rows).to_array());
        let mut chance = [0.0; LANES];
        for lane in set_bits(wanted.to_bitmask()) {
            let (column, row) = (column[lane] as usize, row[lane] as usize);
            chance[lane] = span(&self.row_sums, row)[1] * span(self.cells_of(row), column)[1];
        }
        (self.radiance(x, y, wanted), self.density(Float::simd_from(simd, chance), sin))
    }

    /// A direction, the radiance from it, and its density.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: Float<S>, v: Float<S>, wanted: Mask<S>) -> (Vec3<S>, Vec3<S>, Float<S>) {
        let (mut down, mut across) = ([[0.0; 4]; LANES], [[0.0; 4]; LANES]);
        let (us, vs) = (u.to_array(), v.to_array());
        for lane in set_bits(wanted.to_bitmask()) {
            down[lane] = find(&self.row_sums, vs[lane]);
        }
        for lane in set_bits(wanted.to_bitmask()) {
            across[lane] = find(self.cells_of(down[lane][2] as usize), us[lane]);
        }
        let [row_start, row_chance, row, _] = transpose(u.simd, down.each_ref());
        let [cell_start, cell_chance, column, _] = transpose(u.simd, across.each_ref());
        let x = (column + warp::rescale(u, cell_start, cell_chance)) / self.columns as f32;
        let y = (row + warp::rescale(v, row_start, row_chance)) / self.rows as f32;
        let (sin, cos) = sin_cos_turns(y * 0.5);
        let (side, ahead) = sin_cos_turns(x - (0.5 + self.turns));
        let direction = Vec3::new(sin * side, cos, -sin * ahead);
        (direction, self.radiance(x, y, wanted), self.density(row_chance * cell_chance, sin))
    }

    #[inline(always)]
    fn radiance<S: Simd>(&self, x: Float<S>, y: Float<S>, wanted: Mask<S>) -> Vec3<S> {
        self.texels.sample(x, y, wanted) * float(x.simd, self.strength)
    }

    #[inline(always)]
    fn density<S: Simd>(&self, chance: Float<S>, sin: Float<S>) -> Float<S> {
        chance * (self.columns * self.rows) as f32 / (sin.at_least(1e-7) * (2.0 * PI * PI))
    }

    #[inline(always)]
    fn cells_of(&self, row: usize) -> &[f32] {
        &self.cell_sums[row * (self.columns + 1)..][..=self.columns]
    }

    pub fn bytes(&self) -> usize {
        self.texels.image.bytes() + size_of_val(&self.cell_sums[..])
    }
}

#[inline(always)]
fn cell<S: Simd>(place: Float<S>, count: usize) -> Uint<S> {
    to_uint((place * count as f32).at_least(0.0).at_most((count - 1) as f32))
}

/// The start and the width of an entry's share.
#[inline(always)]
fn span(sums: &[f32], index: usize) -> [f32; 2] {
    [sums[index], sums[index + 1] - sums[index]]
}

/// The span and the index of the entry in whose share `u` falls.
#[inline(always)]
fn find(sums: &[f32], u: f32) -> [f32; 4] {
    let index = sums[1..sums.len() - 1].partition_point(|&sum| sum <= u);
    let [start, width] = span(sums, index);
    [start, width, index as f32, 0.0]
}

/// From 0 to 1, or all 0 if the weights are.
fn running_shares(weights: impl Iterator<Item = f64> + Clone) -> Vec<f32> {
    let total = weights.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    let sums = weights.scan(0.0, |sum, weight| {
        *sum += weight;
        Some((*sum / total) as f32)
    });
    std::iter::once(0.0).chain(sums).collect()
}

/// The mean brightness of the interpolated image over each cell of a grid.
fn cell_means(texels: &Texels, columns: usize, rows: usize) -> Vec<f32> {
    let (width, height) = (texels.image.width, texels.image.height);
    let across: Vec<_> = (0..columns).map(|column| tent_weights(column, columns, width, Wrap::Repeat)).collect();
    let row = |row: usize| {
        let mut blend = vec![0.0; width as usize];
        for (y, weight) in tent_weights(row, rows, height, Wrap::Clamp) {
            (0..).zip(&mut blend).for_each(|(x, sum)| *sum += weight * brightness(texels.pixel(x, y)));
        }
        across.iter().map(move |weights| weights.iter().map(|&(x, weight)| weight * blend[x as usize]).sum::<f32>())
    };
    (0..rows).into_par_iter().flat_map_iter(row).collect()
}

/// The pixels that linear interpolation brings into one of `cells` along an axis, with their shares.
fn tent_weights(cell: usize, cells: usize, pixels: u32, wrap: Wrap) -> Vec<(u32, f32)> {
    let [start, end] = [cell, cell + 1].map(|edge| edge as f64 * f64::from(pixels) / cells as f64 - 0.5);
    let integral = |x: f64| x.clamp(-1.0, 1.0) * (1.0 - x.abs().min(1.0) / 2.0);
    let weight = |pixel: i64| {
        let inside =
            if wrap == Wrap::Repeat { pixel.rem_euclid(pixels.into()) } else { pixel.clamp(0, i64::from(pixels) - 1) };
        (inside as u32, ((integral(end - pixel as f64) - integral(start - pixel as f64)) / (end - start)) as f32)
    };
    (start.floor() as i64..=end.ceil() as i64).map(weight).collect()
}
