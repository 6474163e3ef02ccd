//! A point, direction or colour in each lane.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

use super::*;

#[derive(Clone, Copy, Debug)]
pub struct Vec3<S, F = Float<S>> {
    pub x: F,
    pub y: F,
    pub z: F,
    pub simd: S,
}

impl<S: Simd, F: Real<S>> Vec3<S, F> {
    #[inline(always)]
    pub fn new(x: F, y: F, z: F) -> Self {
        Self { x, y, z, simd: x.token() }
    }

    /// The same vector in every lane, from the first three of `values`.
    #[inline(always)]
    pub fn splat(simd: S, values: impl AsRef<[f32]>) -> Self {
        let values = values.as_ref();
        Self::new(F::splat(simd, values[0]), F::splat(simd, values[1]), F::splat(simd, values[2]))
    }

    /// From the first three of `columns`.
    #[inline(always)]
    pub fn from_columns(columns: &[F]) -> Self {
        Self::new(columns[0], columns[1], columns[2])
    }

    #[inline(always)]
    pub fn grey(value: F) -> Self {
        Self::new(value, value, value)
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, [0.0; 3])
    }

    #[inline(always)]
    pub fn one(simd: S) -> Self {
        Self::splat(simd, [1.0; 3])
    }

    #[inline(always)]
    pub fn select(mask: F::Mask, yes: Self, no: Self) -> Self {
        Self::new(mask.select(yes.x, no.x), mask.select(yes.y, no.y), mask.select(yes.z, no.z))
    }

    /// Zero outside `mask`.
    #[inline(always)]
    pub fn only(self, mask: F::Mask) -> Self {
        Self::select(mask, self, Self::zero(self.simd))
    }

    /// Reversed outside `mask`.
    #[inline(always)]
    pub fn flip_unless(self, mask: F::Mask) -> Self {
        Self::select(mask, self, -self)
    }

    /// self · scale + offset.
    #[inline(always)]
    pub fn fma(self, scale: F, offset: Self) -> Self {
        Self::new(self.x.fma(scale, offset.x), self.y.fma(scale, offset.y), self.z.fma(scale, offset.z))
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, share: F) -> Self {
        (other - self).fma(share, self)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        self.x.fma(other.x, self.y.fma(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y.fma(other.z, -(self.z * other.y)),
            self.z.fma(other.x, -(self.x * other.z)),
            self.x.fma(other.y, -(self.y * other.x)),
        )
    }

    /// Accurate for nearly parallel vectors too, by Kahan's difference of products.
    #[inline(always)]
    pub fn precise_cross(self, other: Self) -> Self {
        #[inline(always)]
        fn difference<S: Simd, F: Real<S>>(a: F, b: F, c: F, d: F) -> F {
            let product = c * d;
            a.fma(b, -product) + (-c).fma(d, product)
        }
        Self::new(
            difference(self.y, other.z, self.z, other.y),
            difference(self.z, other.x, self.x, other.z),
            difference(self.x, other.y, self.y, other.x),
        )
    }

    #[inline(always)]
    pub fn length_squared(self) -> F {
        self.dot(self)
    }

    #[inline(always)]
    pub fn length(self) -> F {
        self.length_squared().sqrt()
    }

    /// Zero stays zero.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        self / self.length_squared().at_least(f32::MIN_POSITIVE).sqrt()
    }

    /// Normalises a vector whose squared length may not fit in `f32`.
    #[inline(always)]
    pub fn normalize_any(self) -> Self {
        (self / self.abs().largest().at_least(f32::MIN_POSITIVE)).normalize()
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

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::new(self.x.abs(), self.y.abs(), self.z.abs())
    }

    #[inline(always)]
    pub fn saturate(self) -> Self {
        Self::new(self.x.saturate(), self.y.saturate(), self.z.saturate())
    }

    #[inline(always)]
    pub fn largest(self) -> F {
        self.x.at_least(self.y).at_least(self.z)
    }

    #[inline(always)]
    pub fn mean(self) -> F {
        (self.x + self.y + self.z) * (1.0 / 3.0)
    }

    /// The value in one lane.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> [f32; 3] {
        [self.x[lane], self.y[lane], self.z[lane]]
    }
}

macro_rules! by_component {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd, F: Real<S>> $operator for Vec3<S, F> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.x.$method(other.x), self.y.$method(other.y), self.z.$method(other.z))
            }
        }
    )*};
}
by_component!(Add add, Sub sub, Mul mul);

impl<S: Simd, F: Real<S>> Mul<F> for Vec3<S, F> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: F) -> Self {
        self * Self::grey(scale)
    }
}

impl<S: Simd, F: Real<S>> Div<F> for Vec3<S, F> {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: F) -> Self {
        self * (F::splat(self.simd, 1.0) / divisor)
    }
}

impl<S: Simd, F: Real<S>> Neg for Vec3<S, F> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl<S: Simd, F: Real<S>> AddAssign for Vec3<S, F> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Simd, F: Real<S>> MulAssign for Vec3<S, F> {
    #[inline(always)]
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}

/// The three columns of a matrix: often, but not always, a frame of unit vectors at right angles.
#[derive(Clone, Copy, Debug)]
pub struct Basis<S: Simd> {
    pub x: Vec3<S>,
    pub y: Vec3<S>,
    pub z: Vec3<S>,
}

impl<S: Simd> Basis<S> {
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

    /// The product with the matrix.
    #[inline(always)]
    pub fn to_outer(self, local: Vec3<S>) -> Vec3<S> {
        self.x.fma(local.x, self.y.fma(local.y, self.z * local.z))
    }

    /// The product with the transpose.
    #[inline(always)]
    pub fn to_local(self, outer: Vec3<S>) -> Vec3<S> {
        Vec3::new(self.x.dot(outer), self.y.dot(outer), self.z.dot(outer))
    }
}
