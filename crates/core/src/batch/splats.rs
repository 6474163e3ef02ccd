//! Light that the camera has seen arrive at the vertices of light paths.

use glam::Vec3;

use crate::sampling::PixelFilter;
use crate::scene::Tile;

/// Splats are sorted into strips of one row and this many columns.
const STRIP: u32 = 32;

#[derive(Clone, Copy)]
pub struct Splat {
    /// That of its strip and its sample index.
    pub key: u32,
    /// In the frame, from the centre of its first pixel.
    pub column: f32,
    pub row: f32,
    pub radiance: Vec3,
}

/// The part of the frame in which a splat adds to any pixel that is rendered.
#[derive(Clone, Copy)]
pub struct Canvas {
    region: Tile,
    margin: u32,
}

impl Canvas {
    pub fn new(region: Tile, filter: &PixelFilter) -> Self {
        Self { region, margin: filter.radius.ceil() as u32 }
    }

    /// The lowest column and row, and those just past the highest.
    pub fn edges(self) -> [[f32; 2]; 2] {
        let Tile { x, y, width, height } = self.region;
        let margin = self.margin as f32;
        [[x as f32 - margin, y as f32 - margin], [(x + width - 1) as f32 + margin, (y + height - 1) as f32 + margin]]
    }

    fn strips_per_row(self) -> u32 {
        (self.region.width + 2 * self.margin).div_ceil(STRIP)
    }

    pub fn strips(self) -> u32 {
        self.strips_per_row() * (self.region.height + 2 * self.margin)
    }

    /// For a place within the edges. `index` is counted from the batch's first.
    #[inline]
    pub fn key_at(self, column: f32, row: f32, index: u32) -> u32 {
        let from_edge =
            |place: f32, start: u32| (place.floor() as i64 + i64::from(self.margin) - i64::from(start)) as u32;
        self.key(from_edge(column, self.region.x) / STRIP, from_edge(row, self.region.y), index)
    }

    fn key(self, strip: u32, row: u32, index: u32) -> u32 {
        index * self.strips() + row * self.strips_per_row() + strip
    }

    /// Those of all splats that may add to a tile of the region.
    pub fn keys_around(self, tile: Tile, index: u32) -> impl Iterator<Item = u32> {
        let strips = tile.x / STRIP..(tile.x + tile.width + 2 * self.margin).div_ceil(STRIP).min(self.strips_per_row());
        let rows = tile.y..(tile.y + tile.height).min(self.region.height) + 2 * self.margin;
        rows.flat_map(move |row| strips.clone().map(move |strip| self.key(strip, row, index)))
    }

    /// Calls `add` with each pixel of a tile of the region that a splat adds to, and with what it adds.
    #[inline]
    pub fn spread(self, splat: &Splat, filter: &PixelFilter, tile: Tile, mut add: impl FnMut(usize, Vec3)) {
        let covered = |place: f32, start: u32, count: u32| {
            let first = ((place - filter.radius).floor() as i64 + 1 - i64::from(start)).max(0);
            let end = ((place + filter.radius).floor() as i64 + 1 - i64::from(start)).min(count.into());
            (first..end).map(move |pixel| (pixel as usize, filter.value(place - (i64::from(start) + pixel) as f32)))
        };
        for (y, down) in covered(splat.row, self.region.y + tile.y, tile.height) {
            for (x, across) in covered(splat.column, self.region.x + tile.x, tile.width) {
                add(y * tile.width as usize + x, splat.radiance * (down * across));
            }
        }
    }
}
