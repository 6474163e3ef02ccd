//! A 3×3 matrix in each lane.

use super::*;

/// The three columns of a matrix: often, but not always, a frame of unit vectors at right angles.
#[derive(Clone, Copy, Debug)]
pub struct Basis<S: Simd> {
    pub x: Vec3<S>,
    pub y: Vec3<S>,
    pub z: Vec3<S>,
}

impl<S: Simd> Basis<S> {
    /// The same matrix in every lane, from its columns.
    #[inline(always)]
    pub fn splat(simd: S, [x, y, z]: [[f32; 3]; 3]) -> Self {
        Self { x: Vec3::splat(simd, x), y: Vec3::splat(simd, y), z: Vec3::splat(simd, z) }
    }

    /// From the nine columns that start at `first`.
    #[inline(always)]
    pub fn from_columns(columns: &[Float<S>], first: usize) -> Self {
        Self {
            x: Vec3::from_columns(columns, first),
            y: Vec3::from_columns(columns, first + 3),
            z: Vec3::from_columns(columns, first + 6),
        }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            x: Vec3::select(mask, yes.x, no.x),
            y: Vec3::select(mask, yes.y, no.y),
            z: Vec3::select(mask, yes.z, no.z),
        }
    }

    /// A frame around the unit vector `z` (Duff et al. 2017, "Building an Orthonormal Basis, Revisited").
    #[inline(always)]
    pub fn around(z: Vec3<S>) -> Self {
        let sign = float(z.simd, 1.0).copysign(z.z);
        let a = -1.0 / (sign + z.z);
        let b = z.x * z.y * a;
        let x = Vec3::new((sign * z.x * z.x).fma(a, 1.0), sign * b, -sign * z.x);
        Self { x, y: Vec3::new(b, (z.y * z.y).fma(a, sign), -z.y), z }
    }

    /// A frame around the unit vector `z` whose x leans towards `tangent`, where that has a direction.
    #[inline(always)]
    pub fn along(z: Vec3<S>, tangent: Vec3<S>) -> Self {
        let x = tangent.normalize_any().across(z);
        let x = Vec3::select(x.length_squared().simd_gt(1e-6), x.normalize(), Self::around(z).x);
        Self { x, y: z.cross(x), z }
    }

    /// A frame around `z` whose x and y lean towards two tangents. It is left-handed if they are.
    #[inline(always)]
    pub fn along_tangents(z: Vec3<S>, [tangent, bitangent]: [Vec3<S>; 2]) -> Self {
        let frame = Self::along(z, tangent);
        Self { y: frame.y.flip_unless(frame.y.dot(bitangent).simd_ge(0.0)), ..frame }
    }

    /// The product with the matrix, which takes a vector out of a frame.
    #[inline(always)]
    pub fn transform(self, local: Vec3<S>) -> Vec3<S> {
        building_block!(self.x.simd, self.x.fma(local.x, self.y.fma(local.y, self.z * local.z)))
    }

    /// The product with the transpose, which takes a vector into a frame.
    #[inline(always)]
    pub fn to_local(self, outer: Vec3<S>) -> Vec3<S> {
        building_block!(self.x.simd, Vec3::new(self.x.dot(outer), self.y.dot(outer), self.z.dot(outer)))
    }
}
