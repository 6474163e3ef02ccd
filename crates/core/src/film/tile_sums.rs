//! What a renderer hands to the film.

use std::ops::Range;

use crate::scene::Tile;

/// 2³² samples of this many steps fit a sum.
pub(crate) const MOST_STEPS: f32 = (1u128 << 95) as f32;

/// What one range of samples adds to one tile.
#[derive(Clone, Debug, PartialEq)]
pub struct TileSums {
    pub tile: Tile,
    pub samples: Range<u64>,
    /// In the film's steps, row by row.
    pub radiance: Vec<[i128; 3]>,
    /// The same for each further layer of the film.
    pub passes: Vec<Vec<i128>>,
    /// Closest-hit and shadow rays.
    pub rays: u64,
    /// The samples that count as black for not being finite or not fitting, in order.
    pub dropped: Vec<SampleId>,
}

/// Samples that were not finite or did not fit, and count as black. Each is a bug in Burnish.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dropped {
    pub count: u64,
    pub first: Option<SampleId>,
}

/// One sample of one pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SampleId {
    pub y: u32,
    pub x: u32,
    pub index: u32,
}

impl Dropped {
    pub(crate) fn merge(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.first = self.first.into_iter().chain(other.first).min();
    }
}
