//! What a primitive is made of. Geometry only keeps these ids and hands them back; `material` gives them a meaning.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use crate::color::Rgb;
use crate::scene::{Lamp, Material};
use crate::simd::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct MaterialId(pub u32);

impl MaterialId {
    /// That of a ray that hit nothing.
    pub const NONE: Self = Self(0);
}

lanes! {
    /// A [`MaterialId`] in each lane.
    pub struct MaterialIds<S> {
        pub bits: Uint<S>,
    }
}

impl<S: Simd> MaterialIds<S> {
    #[inline(always)]
    pub fn gather(table: &[MaterialId], index: Uint<S>) -> Self {
        Self { bits: gather(table, index) }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self { bits: mask.select(yes.bits, no.bits) }
    }
}

/// Equal for materials that fill a solid in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FillingId {
    pub bits: [u32; 3],
    /// Whether the material says something of the side in front, so that a surface that faces inwards is meant to.
    pub trusts_winding: bool,
}

/// Gives ids to the materials of a scene, while its geometry is compiled.
pub trait MaterialRegistry {
    /// `None` stands for the default material.
    fn register(&mut self, material: Option<&Arc<Material>>) -> MaterialId;

    /// For the sphere or the point that stands for a lamp.
    fn register_lamp(&mut self, emission: Rgb, lamp: &Lamp) -> MaterialId;

    /// It is `None` unless a closed surface of the material makes a solid.
    fn filling(&self, id: MaterialId) -> Option<FillingId>;

    /// Whether a mesh of the material should glow on the side of its normals.
    fn shines_along_normals(&self, id: MaterialId) -> bool;
}
