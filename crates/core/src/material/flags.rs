//! What the bits of a [`MaterialId`] mean: its kind is in the lowest, then its flags, then its place in the table.

use bytemuck::{Pod, Zeroable};

use super::MaterialKind;
use crate::geometry::{MaterialId, MaterialIds};
use crate::simd::*;

const KIND_BITS: u32 = 5;
const FLAG_BITS: u32 = 6;
const PLACE_SHIFT: u32 = KIND_BITS + FLAG_BITS;
/// An id has room for this many places.
pub const MAX_PLACES: usize = 1 << (u32::BITS - PLACE_SHIFT);

const _: () = assert!(MaterialKind::COUNT <= 1 << KIND_BITS);
const _: () = assert!(MaterialFlags::all().bits() < 1 << FLAG_BITS);

bitflags::bitflags! {
    /// What nearly every hit is asked. The id holds these, so that they cost no look-up.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MaterialFlags: u32 {
        const EMITS = 1;
        const TWO_SIDED = 1 << 1;
        /// Light may pass straight through, by opacity or through a thin, smooth wall.
        const TRANSPARENT = 1 << 2;
        /// It scatters light from behind too.
        const TRANSMITS = 1 << 3;
        /// It has a texture, or needs a tangent.
        const NEEDS_ATTRIBUTES = 1 << 4;
        /// It has a normal map or a bump map.
        const PERTURBS_NORMAL = 1 << 5;
    }
}

/// What few materials have. These cost a look-up in the table, but only in a scene where some material has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct RareFlags(u32);

bitflags::bitflags! {
    impl RareFlags: u32 {
        /// The camera sees through its back.
        const CULLS_BACK = 1;
        /// It names the media on its two sides.
        const BOUNDS_MEDIA = 1 << 1;
        /// Light sampling leaves its emission out.
        const UNSAMPLED = 1 << 2;
        /// A spot light that fades as 3t² - 2t³.
        const SMOOTHSTEP = 1 << 3;
        const MIX = 1 << 4;
        /// Only light sampling finds its emission.
        const PHANTOM = 1 << 5;
        /// A lamp whose light ends at a distance.
        const RANGED = 1 << 6;
        /// Its emission passes through a clear coat.
        const COATED_EMISSION = 1 << 7;
        /// A principled material that refracts what it transmits.
        const THICK = 1 << 8;
        /// A principled material whose coat has a normal of its own.
        const COAT_NORMAL = 1 << 9;
        const DIFFUSE_TRANSMISSION = 1 << 10;
        /// Its BSDF may use [`BsdfNumbers::more`](crate::bsdf::BsdfNumbers::more).
        const ROUGH_SOLID = 1 << 11;
        /// The index of refraction or the medium changes at its surface.
        const HAS_SIDES = 1 << 12;
        /// It colours the light that it refracts.
        const TINTED = 1 << 13;
        /// It glows on one side: that of a mesh's normals, if they contradict its winding.
        const FOLLOWS_NORMALS = 1 << 14;
        const REFRACTS = 1 << 15;
        /// It has a narrow lobe, so it may cast a caustic.
        const FOCUSES = 1 << 16;
    }
}

impl MaterialId {
    pub(super) fn new(kind: MaterialKind, flags: MaterialFlags, place: usize) -> Self {
        Self((place as u32) << PLACE_SHIFT | flags.bits() << KIND_BITS | kind as u32)
    }

    pub fn has(self, flag: MaterialFlags) -> bool {
        self.0 >> KIND_BITS & flag.bits() != 0
    }

    pub(super) fn place(self) -> usize {
        (self.0 >> PLACE_SHIFT) as usize
    }
}

impl<S: Simd> MaterialIds<S> {
    #[inline(always)]
    pub fn are(self, kind: MaterialKind) -> Mask<S> {
        (self.bits & ((1 << KIND_BITS) - 1)).simd_eq(kind as u32)
    }

    #[inline(always)]
    pub fn have(self, flag: MaterialFlags) -> Mask<S> {
        has_bits(self.bits, flag.bits() << KIND_BITS)
    }

    #[inline(always)]
    pub(super) fn places(self) -> Uint<S> {
        self.bits >> PLACE_SHIFT
    }
}
