//! Cuts space into cells. Surfaces that face different ways get their light from different sides, so each class has its own.

use glam::UVec3;

use crate::simd::*;

/// Six ways to face, then media, and then surfaces that no guide serves.
pub const CLASSES: usize = 8;
const MEDIUM_CLASS: u32 = 6;
pub const UNGUIDED_CLASS: usize = 7;

/// `normal` is zero in a medium.
#[inline(always)]
pub fn site_class<S: Simd>(normal: Vec3<S>, takes_guide: bool) -> Uint<S> {
    let simd = normal.simd;
    if !takes_guide {
        return uint(simd, UNGUIDED_CLASS as u32);
    }
    let largest = normal.abs().max_component();
    let mut class = uint(simd, MEDIUM_CLASS);
    for (axis, component) in (0..).zip(normal.to_columns()) {
        let is_largest = component.abs().simd_eq(largest) & largest.simd_gt(0.0);
        class = is_largest.select((component.bitcast::<Uint<S>>() >> 31) + 2 * axis, class);
    }
    class
}

/// Cubes that fill a box. What lies outside belongs to the nearest.
#[derive(Clone, Debug)]
pub struct Grid {
    low: glam::Vec3,
    cells_per_length: f32,
    pub counts: UVec3,
}

impl Grid {
    /// No side of the box has more cells than this, however flat it is.
    const MOST_ALONG: f32 = 128.0;

    /// It has about `cells` cells for each class.
    pub fn new(low: glam::Vec3, high: glam::Vec3, cells: f32) -> Self {
        let size = (high - low).max(glam::Vec3::splat(1e-10));
        let longest = size.max_element();
        let shape = (size / longest).max(glam::Vec3::splat(1.0 / Self::MOST_ALONG));
        let along = libm::cbrtf(cells / shape.element_product()).min(Self::MOST_ALONG);
        Self { low, cells_per_length: along / longest, counts: (shape * along).ceil().as_uvec3() }
    }

    pub fn cell_count(&self) -> usize {
        self.counts.element_product() as usize * CLASSES
    }

    /// Where a point lies, counted in cells.
    pub fn place(&self, position: glam::Vec3) -> glam::Vec3 {
        ((position - self.low) * self.cells_per_length).clamp(glam::Vec3::ZERO, self.counts.as_vec3() - 0.5)
    }

    /// The numbers of the cells that lie in a row along x.
    pub fn row(&self, class: usize, y: u32, z: u32) -> std::ops::Range<usize> {
        let first = (((class as u32 * self.counts.z + z) * self.counts.y + y) * self.counts.x) as usize;
        first..first + self.counts.x as usize
    }

    #[inline(always)]
    pub fn cells_at<S: Simd>(&self, position: Vec3<S>, class: Uint<S>) -> Uint<S> {
        let place =
            ((position - Vec3::splat(class.simd, self.low)) * float(class.simd, self.cells_per_length)).to_columns();
        let mut cell = class;
        for axis in [2, 1, 0] {
            cell =
                cell * self.counts[axis] + to_uint(place[axis].at_least(0.0).at_most(self.counts[axis] as f32 - 0.5));
        }
        cell
    }
}
