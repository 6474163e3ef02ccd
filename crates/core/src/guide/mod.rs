//! What has been learned about each part of the scene: where its light comes from, and what a path is worth there.

mod grid;
mod mixture;

pub use grid::{CLASSES, Grid, UNGUIDED_CLASS, site_class};
pub use mixture::{Lobes, Mixture};

use crate::simd::*;

/// A box of cells of one [class](site_class).
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Region {
    /// A path that goes on from here plays roulette if what it adds to its sample has less throughput than this.
    pub threshold: f32,
    /// The probability that a direction is drawn from the mixture, and not from the BSDF. It is 0 where that would not pay.
    pub guided_share: f32,
    /// It makes a row quick to load.
    pub padding: [f32; 2],
}

#[derive(Debug)]
pub struct Guide {
    pub grid: Grid,
    /// The region of each cell.
    pub cells: Vec<u32>,
    /// Those that have a mixture come first, in the same order.
    pub regions: Vec<Region>,
    pub mixtures: Vec<Mixture>,
}

/// The [`Region`] of each lane.
pub struct Regions<S: Simd> {
    pub number: Uint<S>,
    pub threshold: Float<S>,
    pub guided_share: Float<S>,
}

impl Guide {
    #[inline(always)]
    pub fn regions_at<S: Simd>(&self, position: Vec3<S>, class: Uint<S>) -> Regions<S> {
        let number = gather(&self.cells, self.grid.cells_at(position, class));
        let [threshold, guided_share, _, _] = gather_rows(&self.regions, number);
        Regions { number, threshold, guided_share }
    }
}
