//! Looks up a set of UDIM tiles. Each tile in turn is sampled for the lanes that lie in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Texels;
use crate::scene::{Image, ImageTexture, Wrap};
use crate::simd::*;

const TILES_PER_ROW: f32 = 10.0;
const NO_TILE: u32 = u32::MAX;

pub struct UdimTiles {
    pub tiles: Vec<Texels>,
    /// For each unit square, row by row, an index into `tiles`. The last stands for all squares beyond the others.
    squares: Vec<u32>,
}

impl UdimTiles {
    pub fn new(texture: &ImageTexture, images: &BTreeMap<u16, Arc<Image>>) -> Self {
        let mut tiles = Vec::new();
        let mut squares = Vec::new();
        for (number, image) in images.range(Image::FIRST_UDIM..) {
            squares.resize(usize::from(number - Image::FIRST_UDIM), NO_TILE);
            squares.push(tiles.len() as u32);
            tiles.push(Texels::new(&ImageTexture { image: image.clone(), wrap: [Wrap::Clamp; 2], ..texture.clone() }));
        }
        squares.push(NO_TILE);
        Self { tiles, squares }
    }

    /// Zero where there is no tile, and outside `wanted`.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: Float<S>, v: Float<S>, wanted: Mask<S>) -> Color<S> {
        // A square includes its upper edges, and the first its lower ones too, so 0 to 1 is all in the first tile.
        let column = (u.ceil() - 1.0).at_least(0.0);
        let row = (v.ceil() - 1.0).at_least(0.0);
        let square = row.fma(TILES_PER_ROW, column);
        let last_square = (self.squares.len() - 1) as f32;
        let on_grid = u.simd_ge(0.0) & v.simd_ge(0.0) & u.simd_le(TILES_PER_ROW) & square.simd_lt(last_square);
        let tile = gather(&self.squares, to_uint(square.only_or(wanted & on_grid, last_square)));

        let mut waiting = !tile.simd_eq(NO_TILE);
        let mut values = Color::black(u.simd);
        while let Some(lane) = set_bits(waiting.to_bitmask()).next() {
            let same_tile = tile.simd_eq(tile[lane]) & waiting;
            let value = self.tiles[tile[lane] as usize].sample(u - column, 1.0 - (v - row), same_tile);
            values = Color::select(same_tile, value, values);
            waiting &= !same_tile;
        }
        values
    }
}
