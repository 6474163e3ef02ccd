//! Texture coordinates from other sources than a surface's own.

use std::f32::consts::{FRAC_1_PI, TAU};

use glam::{DAffine3, DVec3};

use super::TexturePoint;
use crate::render_space::RenderSpace;
use crate::scene::Mapping;
use crate::simd::math::atan2;
use crate::simd::*;

/// From render space to a texture's own: three columns and a translation.
#[derive(Clone, Copy)]
pub struct TextureSpace([[f32; 3]; 4]);

impl TextureSpace {
    pub fn new(from_world: DAffine3, space: RenderSpace) -> Self {
        let to_world = DAffine3::from_translation(space.origin) * DAffine3::from_scale(DVec3::splat(1.0 / space.scale));
        Self((from_world * to_world).to_cols_array_2d().map(|column| column.map(|number| number as f32)))
    }

    /// About how many of its units fit in one of render space.
    pub fn scale(&self) -> f32 {
        self.0[..3].as_flattened().iter().fold(0.0, |most, number| number.abs().max(most))
    }

    #[inline(always)]
    pub fn place<S: Simd>(&self, position: Vec3<S>) -> Vec3<S> {
        let simd = position.simd;
        let [x, y, z, translation] = self.0;
        Basis::splat(simd, [x, y, z]).transform(position) + Vec3::splat(simd, translation)
    }
}

#[derive(Clone, Copy)]
pub struct Projector {
    mapping: Mapping,
    frame: TextureSpace,
}

impl Projector {
    pub fn new(mapping: Mapping, space: RenderSpace) -> Self {
        let transform = match mapping {
            Mapping::MoreUvs(_) => DAffine3::ZERO,
            Mapping::Planar(transform) | Mapping::Spherical(transform) | Mapping::Cylindrical(transform) => transform,
        };
        Self { mapping, frame: TextureSpace::new(transform, space) }
    }

    pub fn scale(&self) -> f32 {
        self.frame.scale()
    }

    #[inline(always)]
    pub fn project<S: Simd>(&self, at: &TexturePoint<S>) -> (Float<S>, Float<S>) {
        let Vec3 { x, y, z, .. } = self.frame.place(at.position);
        match self.mapping {
            Mapping::MoreUvs(0) => (at.more_uvs[0], at.more_uvs[1]),
            Mapping::MoreUvs(_) => (at.more_uvs[2], at.more_uvs[3]),
            Mapping::Planar(_) => (x, y),
            Mapping::Spherical(_) => (atan2(x.fma(x, y * y).sqrt(), z) * FRAC_1_PI, atan2(-y, -x).fma(1.0 / TAU, 0.5)),
            Mapping::Cylindrical(_) => (atan2(y, x).fma(1.0 / TAU, 0.5), z),
        }
    }
}
