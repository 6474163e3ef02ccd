//! The image of an infinite light, in the light's own space, where +z is up.

use std::f64::consts::{FRAC_2_PI, PI, TAU};

use burnish_core::color::{Rgb, brightness};
use glam::{DMat3, DVec2, DVec3};

use crate::pbrt::color_space::luminance;

/// A sun is a pixel that is this much brighter than the mean, and twice as bright as a neighbour.
const SUN: f32 = 8.0;
/// How many pixels away from a sun one of the environment's may still overlap it.
const REACH: isize = 3;
/// Nearer to a pole than this sine, pixels are so narrow that whole rows are within reach.
const POLAR: f64 = 0.125;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Clarberg 2008, "Fast Equal-Area Mapping of the (Hemi)Sphere using SIMD", with +z in the centre.
    EqualArea,
    /// +z is the top row, and +x the left edge.
    LatitudeLongitude,
}

pub struct Map {
    layout: Layout,
    width: isize,
    height: isize,
    colors: Vec<Rgb>,
    /// One sample for a pixel of the environment would get the energy of these wrong.
    near_sun: Vec<bool>,
}

impl Map {
    pub fn new(layout: Layout, width: usize, colors: Vec<Rgb>) -> Self {
        let (width, height) = (width as isize, (colors.len() / width) as isize);
        let map = Self { layout, width, height, colors, near_sun: Vec::new() };
        Self { near_sun: map.find_suns(), ..map }
    }

    /// Of an equirectangular image that loses no detail.
    pub fn rows_needed(&self) -> usize {
        match self.layout {
            Layout::EqualArea => self.height as usize,
            Layout::LatitudeLongitude => (self.colors.len() / 2).isqrt(),
        }
    }

    /// In pixels from the top left, for a unit direction.
    pub fn place(&self, direction: DVec3) -> DVec2 {
        let DVec3 { x, y, z } = direction;
        let shares = match self.layout {
            Layout::EqualArea => {
                let radius = (1.0 - z.abs()).max(0.0).sqrt();
                let v = radius * libm::atan2(y.abs(), x.abs()) * FRAC_2_PI;
                let (u, v) = if z < 0.0 { (1.0 - v, 1.0 - radius + v) } else { (radius - v, v) };
                (DVec2::new(u.copysign(x), v.copysign(y)) + 1.0) / 2.0
            }
            Layout::LatitudeLongitude => {
                DVec2::new(libm::atan2(-y, -x) / TAU + 0.5, libm::acos(z.clamp(-1.0, 1.0)) / PI)
            }
        };
        shares * DVec2::new(self.width as f64, self.height as f64)
    }

    pub fn color(&self, place: DVec2) -> DVec3 {
        let corner = (place - 0.5).floor();
        let x = corner.x as isize;
        let y = corner.y as isize;
        let share = place - 0.5 - corner;
        let pixel = |x, y| self.colors[self.index(x, y)].as_dvec3();
        let row = |y| pixel(x, y) * (1.0 - share.x) + pixel(x + 1, y) * share.x;
        row(y) * (1.0 - share.y) + row(y + 1) * share.y
    }

    pub fn is_near_sun(&self, place: DVec2) -> bool {
        self.near_sun[self.index(place.x as isize, place.y as isize)]
    }

    /// On a surface that faces +z, as pbrt-v4 reckons it, which is half of the true value.
    pub fn illuminance(&self, conversion: DMat3) -> f64 {
        let weighted = |(index, color): (usize, &Rgb)| {
            let share = |index: isize, count: isize| (index as f64 + 0.5) / count as f64;
            let u = share(index as isize % self.width, self.width);
            let v = share(index as isize / self.width, self.height);
            let cosine = match self.layout {
                Layout::EqualArea => {
                    let radius = (2.0 * u - 1.0).abs() + (2.0 * v - 1.0).abs();
                    1.0 - radius * radius
                }
                Layout::LatitudeLongitude => libm::sin(TAU * v) * PI / 4.0,
            };
            luminance(conversion * color.as_dvec3()) * cosine.max(0.0)
        };
        self.colors.iter().enumerate().map(weighted).sum::<f64>() * TAU / self.colors.len() as f64
    }

    /// A place beyond an edge is that which adjoins it on the sphere.
    fn index(&self, mut x: isize, mut y: isize) -> usize {
        let (width, height) = (self.width, self.height);
        if !(0..width).contains(&x) {
            (x, y) = match self.layout {
                Layout::EqualArea => ((-1 - x).rem_euclid(width), height - 1 - y),
                Layout::LatitudeLongitude => (x.rem_euclid(width), y),
            };
        }
        if !(0..height).contains(&y) {
            (x, y) = match self.layout {
                Layout::EqualArea => (width - 1 - x, (-1 - y).rem_euclid(height)),
                Layout::LatitudeLongitude => (x, y.clamp(0, height - 1)),
            };
        }
        (y * width + x) as usize
    }

    fn find_suns(&self) -> Vec<bool> {
        let level = |x, y| brightness(self.colors[self.index(x, y)]);
        let mean =
            self.colors.iter().map(|&color| f64::from(brightness(color))).sum::<f64>() / self.colors.len() as f64;
        let mut near_sun = vec![false; self.colors.len()];
        for y in 0..self.height {
            let is_sun = |&x: &isize| {
                let own = level(x, y);
                let around = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)];
                own > SUN * mean as f32 && around.iter().any(|&(x, y)| own > 2.0 * level(x, y))
            };
            let sine = if self.layout == Layout::EqualArea {
                1.0
            } else {
                libm::sin(PI * (y as f64 + 0.5) / self.height as f64)
            };
            let (reach, most_suns) =
                if sine < POLAR { (self.width / 2, 1) } else { ((REACH as f64 / sine) as isize, usize::MAX) };
            for x in (0..self.width).filter(is_sun).take(most_suns) {
                for y in y - REACH..=y + REACH {
                    (x - reach..=x + reach).for_each(|x| near_sun[self.index(x, y)] = true);
                }
            }
        }
        near_sun
    }
}
