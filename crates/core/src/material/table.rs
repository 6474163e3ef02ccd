//! The table of all materials' parameters.

use super::flags::MAX_PLACES;
use super::slot::Slot;
use super::{MaterialFlags, MaterialKind, RareFlags, Sides};
use crate::geometry::{MaterialId, MaterialIds};
use crate::simd::*;
use crate::texture::{CompiledInput, TextureIds, Textures};

/// A material's rows start at its place times this.
pub(super) const ROWS_PER_PLACE: usize = 8;

pub struct Materials {
    pub(super) rows: Vec<CompiledInput>,
    pub textures: Textures,
    /// The kinds that hits can have. A mix is none, since it gives way to one of its two materials.
    pub kinds: Vec<MaterialKind>,
    /// The flags that any material has.
    pub(super) any_flags: MaterialFlags,
    pub(super) any_rare_flags: RareFlags,
    pub(super) rare: RareTables,
    /// The dimmest and the brightest emission.
    pub emission_range: Option<(f32, f32)>,
    pub(super) has_spots: bool,
    /// Whether any only refracts, and has the index of air. Light then passes it unbent even outside all solids.
    pub has_index_of_air: bool,
}

/// What few materials have, by their place. Each list ends after the last such material, with an entry that stands for the rest.
#[derive(Default)]
pub(super) struct RareTables {
    pub flags: Vec<RareFlags>,
    pub sides: Vec<Sides>,
    pub first_of_mix: Vec<MaterialId>,
    pub second_of_mix: Vec<MaterialId>,
}

/// One parameter of each lane's material.
#[derive(Clone, Copy)]
pub(super) struct Parameter<S: Simd> {
    pub factor: Color<S>,
    pub texture: TextureIds<S>,
}

impl Materials {
    /// Whether there are more materials than ids have room for.
    pub fn is_too_large(&self) -> bool {
        self.rows.len() > MAX_PLACES * ROWS_PER_PLACE
    }

    pub fn any_has(&self, flag: MaterialFlags) -> bool {
        self.any_flags.contains(flag)
    }

    pub fn any_has_rare(&self, flag: RareFlags) -> bool {
        self.any_rare_flags.contains(flag)
    }

    pub fn has_rare(&self, id: MaterialId, flag: RareFlags) -> bool {
        self.rare.flags.get(id.place()).is_some_and(|flags| flags.contains(flag))
    }

    /// The lanes whose material has a rare flag.
    #[inline(always)]
    pub fn have_rare<S: Simd>(&self, ids: MaterialIds<S>, flag: RareFlags) -> Mask<S> {
        if self.any_has_rare(flag) {
            has_bits(gather(&self.rare.flags, ids.places()), flag.bits())
        } else {
            no_lanes(ids.bits.simd)
        }
    }

    #[inline]
    pub fn sides(&self, id: MaterialId) -> Sides {
        self.rare.sides.get(id.place()).copied().unwrap_or_default()
    }

    pub(super) fn row(&self, id: MaterialId, slot: Slot) -> CompiledInput {
        self.rows[id.place() * ROWS_PER_PLACE + slot.0 as usize]
    }

    #[inline(always)]
    pub(super) fn columns<S: Simd>(&self, ids: MaterialIds<S>, slot: Slot) -> [Float<S>; 4] {
        gather_rows(&self.rows, (ids.places() << ROWS_PER_PLACE.ilog2()) + slot.0)
    }

    #[inline(always)]
    pub(super) fn parameter<S: Simd>(&self, ids: MaterialIds<S>, slot: Slot) -> Parameter<S> {
        let columns = self.columns(ids, slot);
        Parameter {
            factor: Color::from_columns(&columns, column_of!(CompiledInput.factor)),
            texture: TextureIds(columns[column_of!(CompiledInput.texture)].to_bits()),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
    }
}
