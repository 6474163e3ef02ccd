//! A point or a direction in each lane.

use super::triple::triple;
use super::*;

triple! {
    Vec3 { x, y, z }
}

impl<S: Simd> Vec3<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, [0.0; 3])
    }

    /// Reversed outside `mask`.
    #[inline(always)]
    pub fn flip_unless(self, mask: Mask<S>) -> Self {
        building_block!(self.simd, Self::select(mask, self, -self))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        building_block!(
            self.simd,
            Self::new(
                self.y.fma(other.z, -(self.z * other.y)),
                self.z.fma(other.x, -(self.x * other.z)),
                self.x.fma(other.y, -(self.y * other.x)),
            )
        )
    }

    /// Accurate for nearly parallel vectors too, by Kahan's difference of products.
    #[inline(always)]
    pub fn precise_cross(self, other: Self) -> Self {
        building_block!(self.simd, {
            #[inline(always)]
            fn difference<S: Simd>(a: Float<S>, b: Float<S>, c: Float<S>, d: Float<S>) -> Float<S> {
                let product = c * d;
                a.fma(b, -product) + (-c).fma(d, product)
            }
            Self::new(
                difference(self.y, other.z, self.z, other.y),
                difference(self.z, other.x, self.x, other.z),
                difference(self.x, other.y, self.y, other.x),
            )
        })
    }

    #[inline(always)]
    pub fn length_squared(self) -> Float<S> {
        self.dot(self)
    }

    #[inline(always)]
    pub fn length(self) -> Float<S> {
        self.length_squared().sqrt()
    }

    /// Zero stays zero.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        building_block!(self.simd, self / self.length_squared().at_least(f32::MIN_POSITIVE).sqrt())
    }

    /// Normalises a vector whose squared length may not fit in `f32`.
    #[inline(always)]
    pub fn normalize_any(self) -> Self {
        building_block!(self.simd, (self / self.abs().max_component().at_least(f32::MIN_POSITIVE)).normalize())
    }

    /// The mirror image of `self` on the other side of the unit vector `axis`.
    #[inline(always)]
    pub fn reflect_about(self, axis: Self) -> Self {
        axis.fma(self.dot(axis) * 2.0, -self)
    }

    /// The part of `self` at right angles to the unit vector `axis`.
    #[inline(always)]
    pub fn across(self, axis: Self) -> Self {
        axis.fma(-self.dot(axis), self)
    }
}
