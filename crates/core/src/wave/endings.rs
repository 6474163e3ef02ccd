//! How the rays have ended that were followed beyond their first hit. All other rays end just as they started.

use bytemuck::{Pod, Zeroable};

use crate::interior::InteriorIds;
use crate::simd::*;

/// In place of a slot, for a ray that was not followed.
const NOT_FOLLOWED: u32 = u32::MAX;

/// What shading must know of a surface, beyond what its material says.
#[derive(Clone, Copy)]
pub struct Surroundings<S: Simd> {
    /// What a ray is in if it goes through.
    pub beyond: InteriorIds<S>,
    /// See [`ShadingPoint::ior_scale`](crate::material::ShadingPoint::ior_scale).
    pub ior_scale: Float<S>,
    /// Other surfaces may coincide with it to within this distance.
    pub gap: Float<S>,
    /// How far the ray has come since it last passed a surface.
    pub free_length: Float<S>,
}

#[derive(Clone, Copy)]
pub struct Ending<S: Simd> {
    /// What is left of the light that was sent.
    pub light: Color<S>,
    pub interior: InteriorIds<S>,
    pub surroundings: Surroundings<S>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct EndingRow {
    light: [f32; 3],
    interior: u32,
    beyond: u32,
    ior_scale: f32,
    gap: f32,
    free_length: f32,
}

lanes! {
    /// Where each lane's [`Ending`] is kept, if it has one.
    pub struct EndingSlots<S> {
        slots: Uint<S>,
    }
}

impl<S: Simd> EndingSlots<S> {
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        Self { slots: uint(simd, NOT_FOLLOWED) }
    }

    #[inline(always)]
    pub fn exist(self) -> Mask<S> {
        self.slots.simd_ne(NOT_FOLLOWED)
    }
}

pub struct Endings {
    rows: Vec<EndingRow>,
    /// For each block of slots, a bit for each that was followed.
    followed: [u16; WAVE / LANES + 1],
}

impl Endings {
    pub fn new() -> Self {
        Self { rows: vec![EndingRow::zeroed(); WAVE + LANES], followed: [0; _] }
    }

    /// Says which rays of the block from `start` will get an ending.
    #[inline(always)]
    pub fn expect<S: Simd>(&mut self, start: usize, lanes: Mask<S>) {
        self.followed[start / LANES] = lanes.to_bitmask() as u16;
    }

    #[inline(always)]
    pub fn record<S: Simd>(&mut self, slot: Uint<S>, ending: &Ending<S>, lanes: Mask<S>) {
        let Ending { light, interior, surroundings } = ending;
        for lane in set_bits(lanes.to_bitmask()) {
            self.rows[slot[lane] as usize] = EndingRow {
                light: light.lane(lane),
                interior: interior.rows[lane],
                beyond: surroundings.beyond.rows[lane],
                ior_scale: surroundings.ior_scale[lane],
                gap: surroundings.gap[lane],
                free_length: surroundings.free_length[lane],
            };
        }
    }

    /// It is `None` if no ray of the block from `start` was followed.
    #[inline(always)]
    pub fn slots_from<S: Simd>(&self, simd: S, start: usize) -> Option<EndingSlots<S>> {
        let followed = self.followed[start / LANES];
        if followed == 0 {
            return None;
        }
        let slots = lane_numbers(simd) + start as u32;
        Some(EndingSlots { slots: Mask::from_bitmask(simd, followed.into()).select(slots, uint(simd, NOT_FOLLOWED)) })
    }

    /// Puts the light and the interior with which rays have ended in place of those with which they started.
    #[inline(always)]
    pub fn update<S: Simd>(&self, slots: EndingSlots<S>, light: &mut Color<S>, interior: &mut InteriorIds<S>) {
        let row = gather_rows::<S, 4>(&self.rows, slots.slots);
        let ended_in = InteriorIds { rows: row[column_of!(EndingRow.interior)].to_bits() };
        *light = Color::select(slots.exist(), Color::from_columns(&row, column_of!(EndingRow.light)), *light);
        *interior = InteriorIds::select(slots.exist(), ended_in, *interior);
    }

    /// Corrects the `usual` surroundings in the lanes that have an ending.
    #[inline(always)]
    pub fn correct<S: Simd>(&self, slots: EndingSlots<S>, usual: &mut Surroundings<S>) {
        let exist = slots.exist();
        let row = gather_rows::<S, 8>(&self.rows, slots.slots);
        let beyond = InteriorIds { rows: row[column_of!(EndingRow.beyond)].to_bits() };
        *usual = Surroundings {
            beyond: InteriorIds::select(exist, beyond, usual.beyond),
            ior_scale: exist.select(row[column_of!(EndingRow.ior_scale)], usual.ior_scale),
            gap: exist.select(row[column_of!(EndingRow.gap)], usual.gap),
            free_length: exist.select(row[column_of!(EndingRow.free_length)], usual.free_length),
        };
    }
}

impl<S: Simd> Surroundings<S> {
    /// Those of a lone surface that has the same interior on both sides.
    #[inline(always)]
    pub fn plain(interior: InteriorIds<S>, free_length: Float<S>) -> Self {
        let simd = free_length.simd;
        Self { beyond: interior, ior_scale: float(simd, 1.0), gap: float(simd, 0.0), free_length }
    }
}
