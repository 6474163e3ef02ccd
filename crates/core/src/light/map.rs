//! An equirectangular environment map.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use rayon::prelude::*;

use super::distribution::Distribution;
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
    by_row: Distribution,
    within_rows: Vec<Distribution>,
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
        let in_row = |cells: &[f32]| {
            Distribution::new(&cells.iter().map(|cell| f64::from((cell - floor).max(0.0))).collect::<Vec<_>>())
        };
        Self {
            strength,
            turns: (rotate / 360.0).rem_euclid(1.0) as f32,
            columns,
            rows,
            by_row: Distribution::new(&weights),
            within_rows: cells.par_chunks(columns).map(in_row).collect(),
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
        let (column, row) = (in_memory(cell(x, self.columns)), in_memory(cell(y, self.rows)));
        let mut chance = [0.0; LANES];
        for lane in set_bits(wanted.to_bitmask()) {
            let (column, row) = (column[lane] as usize, row[lane] as usize);
            chance[lane] = self.by_row.chance(row) * self.within_rows[row].chance(column);
        }
        (self.radiance(x, y, wanted), self.density(Float::simd_from(simd, chance), sin))
    }

    /// A direction, the radiance from it, and its density.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: Float<S>, v: Float<S>, wanted: Mask<S>) -> (Vec3<S>, Vec3<S>, Float<S>) {
        let (mut down, mut across) = ([[0.0; 4]; LANES], [[0.0; 4]; LANES]);
        let (us, vs) = (u.to_array(), v.to_array());
        for lane in set_bits(wanted.to_bitmask()) {
            down[lane] = self.by_row.find(u.simd, vs[lane]);
        }
        for lane in set_bits(wanted.to_bitmask()) {
            across[lane] = self.within_rows[down[lane][2].to_bits() as usize].find(u.simd, us[lane]);
        }
        let [row_start, row_chance, row, _] = columns_of(u.simd, &down);
        let [cell_start, cell_chance, column, _] = columns_of(u.simd, &across);
        let x = (to_float(column.to_bits()) + warp::rescale(u, cell_start, cell_chance)) / self.columns as f32;
        let y = (to_float(row.to_bits()) + warp::rescale(v, row_start, row_chance)) / self.rows as f32;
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

    pub fn bytes(&self) -> usize {
        self.texels.image.bytes() + self.within_rows.iter().map(Distribution::bytes).sum::<usize>()
    }
}

#[inline(always)]
fn cell<S: Simd>(place: Float<S>, count: usize) -> Uint<S> {
    to_uint((place * count as f32).at_least(0.0).at_most((count - 1) as f32))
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
