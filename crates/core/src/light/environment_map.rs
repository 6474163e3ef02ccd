//! An equirectangular environment map.
//!
//! A direction is sampled by choosing a cell, and then a place under a tent around it. The pdf is thus interpolated
//! just as the image is, so even a sun of one pixel gives nearly the same weight every time.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use rayon::prelude::*;

use super::distribution::Distribution;
use crate::color::brightness;
use crate::sampling::warp;
use crate::scene::{Encoding, Image, ImageTexture, Pixels, Wrap};
use crate::simd::math::{atan2, sin_cos_turns};
use crate::simd::*;
use crate::texture::Texels;

/// The grid of cells has at most this many rows, and twice as many columns.
const MOST_ROWS: u32 = 1024;
/// Light that is less than this fraction of the whole is left to scattering.
const LEAST_FRACTION: f64 = 0.01;

pub struct EnvironmentMap {
    texels: Texels,
    strength: f32,
    turns: f32,
    by_row: Distribution,
    within_rows: Vec<Distribution>,
    /// The probability of each cell.
    pmf: Texels,
    /// The heights between which the pdf is not zero. Under a hard sun, few rays need to look it up.
    band: [f32; 2],
    /// The mean brightness over all directions.
    pub mean: f32,
    /// The part of `mean` that sampling aims at.
    pub sampled: f32,
    pub peak: f32,
}

fn around_the_sphere(image: Arc<Image>) -> Texels {
    Texels::new(&ImageTexture { wrap: [Wrap::Repeat, Wrap::Clamp], ..ImageTexture::new(image, Encoding::Srgb) })
}

impl EnvironmentMap {
    pub fn new(image: &Arc<Image>, strength: f32, rotate: f64) -> Self {
        let texels = around_the_sphere(image.clone());
        let (width, height) = (image.width.min(2 * MOST_ROWS), image.height.min(MOST_ROWS));
        let mut cells = cell_means(&texels, width, height);
        let peak = cells.iter().copied().fold(0.0, f32::max);
        let edge = |row: usize| libm::cos(std::f64::consts::PI * row as f64 / f64::from(height));
        // Each row's part of the mean over the sphere.
        let row_weights = |cells: &[f32]| -> Vec<f64> {
            let weight = |(row, cells): (usize, &[f32])| {
                cells.iter().copied().map(f64::from).sum::<f64>() / f64::from(width) * (edge(row) - edge(row + 1)) / 2.0
            };
            cells.par_chunks(width as usize).enumerate().map(weight).collect()
        };
        let mean: f64 = row_weights(&cells).iter().sum();
        // Scattering finds the even part of the sky well enough, so only the rest is sampled (Karlík et al. 2019,
        // "MIS Compensation").
        cells.iter_mut().for_each(|cell| *cell = (*cell - mean as f32).max(0.0));
        let weights = row_weights(&cells);
        let by_row = Distribution::new(&weights);
        let sampled = weights.iter().sum::<f64>();
        let into_pmf = |(row, cells): (usize, &mut [f32])| {
            let within = Distribution::new(cells);
            cells.iter_mut().enumerate().for_each(|(column, cell)| *cell = by_row.pmf(row) * within.pmf(column));
            within
        };
        Self {
            texels,
            strength,
            turns: (rotate / 360.0).rem_euclid(1.0) as f32,
            within_rows: cells.par_chunks_mut(width as usize).enumerate().map(into_pmf).collect(),
            pmf: around_the_sphere(Arc::new(Image { width, height, channels: 1, pixels: Pixels::F32(cells) })),
            band: [by_row.weighted.start as f32 - 1.0, by_row.weighted.end as f32 + 1.0].map(|row| row / height as f32),
            by_row,
            mean: mean as f32 * strength,
            sampled: if sampled > LEAST_FRACTION * mean { sampled as f32 * strength } else { 0.0 },
            peak: peak * strength,
        }
    }

    /// The radiance that comes from `direction`, and for the lanes of `with_pdf`, the pdf with which
    /// [`sample`](Self::sample) chooses it.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, direction: Vec3<S>, wanted: Mask<S>, with_pdf: Mask<S>) -> (Color<S>, Float<S>) {
        let sin = direction.x.fma(direction.x, direction.z * direction.z).sqrt();
        let x = atan2(direction.x, -direction.z).fma(1.0 / TAU, 0.5 + self.turns);
        let y = atan2(sin, direction.y) * (1.0 / PI);
        self.look_up([x, y, sin], wanted, with_pdf & y.simd_gt(self.band[0]) & y.simd_lt(self.band[1]))
    }

    /// A direction, the radiance from it, and its pdf.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: Float<S>, v: Float<S>, wanted: Mask<S>) -> (Vec3<S>, Color<S>, Float<S>) {
        let (mut down, mut across) = ([[0.0; 4]; LANES], [[0.0; 4]; LANES]);
        let us = u.to_array();
        let vs = v.to_array();
        for lane in set_bits(wanted.to_bitmask()) {
            down[lane] = self.by_row.find(u.simd, vs[lane]);
        }
        for lane in set_bits(wanted.to_bitmask()) {
            across[lane] = self.within_rows[down[lane][2].to_bits() as usize].find(u.simd, us[lane]);
        }
        let x = under_tent(u, &across) / self.pmf.image.width as f32;
        let y = (under_tent(v, &down) / self.pmf.image.height as f32).abs();
        // What reaches past a pole is folded back, just as the image is clamped there.
        let y = y.at_most(2.0 - y);
        let (sin, cos) = sin_cos_turns(y * 0.5);
        let (side, ahead) = sin_cos_turns(x - (0.5 + self.turns));
        let (radiance, pdf) = self.look_up([x, y, sin], wanted, wanted);
        (Vec3::new(sin * side, cos, -sin * ahead), radiance, pdf)
    }

    #[inline(always)]
    fn look_up<S: Simd>(&self, [x, y, sin]: [Float<S>; 3], wanted: Mask<S>, with_pdf: Mask<S>) -> (Color<S>, Float<S>) {
        outlined!(x.simd, {
            let cells = (self.pmf.image.width * self.pmf.image.height) as f32;
            let mut pdf = float(x.simd, 0.0);
            if with_pdf.any_true() {
                let pmf = self.pmf.sample(x, y, with_pdf).r;
                pdf = (pmf * cells / (sin.at_least(1e-7) * (2.0 * PI * PI))).only(with_pdf);
            }
            (self.texels.sample(x, y, wanted) * float(x.simd, self.strength), pdf)
        })
    }

    pub fn bytes(&self) -> usize {
        self.texels.image.bytes()
            + self.pmf.image.bytes()
            + self.within_rows.iter().map(Distribution::bytes).sum::<usize>()
    }
}

/// A place, in cells, around the one that `u` has found.
#[inline(always)]
fn under_tent<S: Simd>(u: Float<S>, found: &[[f32; 4]; LANES]) -> Float<S> {
    let [start, pmf, cell, _] = columns_of(u.simd, found);
    let side = warp::rescale(u, start, pmf).fma(2.0, -1.0);
    to_float(cell.to_bits()) + 0.5 + (1.0 - (1.0 - side.abs()).sqrt()).copysign(side)
}

/// The mean brightness of the pixels in each cell of a grid that is no finer than the image.
fn cell_means(texels: &Texels, columns: u32, rows: u32) -> Vec<f32> {
    let Image { width, height, .. } = *texels.image;
    let span = |cell: u32, cells: u32, pixels: u32| {
        (cell * pixels + cells / 2) / cells..((cell + 1) * pixels + cells / 2) / cells
    };
    let row = |row: u32| {
        let mut sums = vec![0.0; width as usize];
        let down = span(row, rows, height);
        for y in down.clone() {
            (0..).zip(&mut sums).for_each(|(x, sum)| *sum += f64::from(brightness(texels.pixel(x, y))));
        }
        (0..columns).map(move |column| {
            let across = span(column, columns, width);
            (sums[across.start as usize..across.end as usize].iter().sum::<f64>() / (across.len() * down.len()) as f64)
                as f32
        })
    };
    (0..rows).into_par_iter().flat_map_iter(row).collect()
}
