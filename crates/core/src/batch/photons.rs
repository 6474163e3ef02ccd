//! Light that has arrived somewhere, kept for camera paths to merge with.

use std::ops::Range;

use glam::{IVec3, Vec3};

use super::table::Table;

/// No more of a cell's photons than about this are looked at. A cell at a focus may hold millions.
const MOST_LOOKED_AT: usize = 256;

/// All that a search reads of most photons.
#[derive(Clone, Copy)]
pub struct PhotonPlace {
    pub position: Vec3,
    /// That of its cell and its sample index.
    pub key: u32,
}

#[derive(Clone, Copy)]
pub struct Photon {
    pub place: PhotonPlace,
    /// Back along its ray.
    pub wi: Vec3,
    /// The geometric normal on that side, or zero in a medium.
    pub normal: Vec3,
    pub power: Vec3,
    /// See [`CameraOdds`](crate::sampling::CameraOdds).
    pub odds: f32,
    /// How often it has scattered.
    pub depth: u32,
    /// Whether it has come from a light without size by specular lobes alone.
    pub is_only_way: bool,
    /// The low bits of its path's number.
    pub path: u32,
}

/// Space is cut into cubes, so wide that a search touches at most two along each axis.
#[derive(Clone, Copy)]
pub struct Grid {
    cells_per_length: f32,
}

impl Grid {
    pub fn new(largest_radius: f32) -> Self {
        Self { cells_per_length: 0.5 / largest_radius }
    }

    #[inline(always)]
    fn cell(self, position: Vec3) -> IVec3 {
        (position * self.cells_per_length).floor().as_ivec3()
    }

    #[inline(always)]
    pub fn key_at(self, position: Vec3, index: u32) -> u32 {
        key(self.cell(position), index)
    }

    /// Calls `visit` with the key of each cell that a ball touches.
    #[inline(always)]
    pub fn visit_keys(self, center: Vec3, radius: f32, index: u32, mut visit: impl FnMut(u32)) {
        let low = self.cell(center - radius);
        let high = self.cell(center + radius).min(low.saturating_add(IVec3::ONE));
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for z in low.z..=high.z {
                    visit(key(IVec3::new(x, y, z), index));
                }
            }
        }
    }
}

#[inline(always)]
fn key(cell: IVec3, index: u32) -> u32 {
    let mix = |sum: u64, number: u32| (sum.rotate_left(26) ^ u64::from(number)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (cell.as_uvec3().to_array().into_iter().fold(mix(0, index), mix) >> 32) as u32
}

/// The photons of one part of a batch.
pub struct PhotonMap {
    photons: Table<Photon>,
    places: Vec<PhotonPlace>,
    /// The low bits of a key choose the part.
    part_bits: u32,
}

impl PhotonMap {
    pub fn new(lists: &[Vec<Photon>], part_bits: u32) -> Self {
        let count: usize = lists.iter().map(Vec::len).sum();
        let photons = Table::new(lists, count / 2, |photon| photon.place.key >> part_bits);
        Self { places: photons.items.iter().map(|photon| photon.place).collect(), photons, part_bits }
    }

    /// Calls `visit` with the photons of one cell that lie in a ball, and with how many each stands for. `u` is a uniform
    /// random number.
    #[inline(always)]
    pub fn visit<'a>(
        &'a self,
        key: u32,
        (center, radius): (Vec3, f32),
        u: f32,
        mut visit: impl FnMut(&'a Photon, f32),
    ) {
        let Range { start, end } = self.photons.bucket(key >> self.part_bits);
        let stride = (end - start) / MOST_LOOKED_AT + 1;
        let mut number = start + (u * stride as f32) as usize;
        while number < end {
            let place = &self.places[number];
            if (place.position.distance_squared(center) < radius * radius) & (place.key == key) {
                visit(&self.photons.items[number], stride as f32);
            }
            number += stride;
        }
    }
}
