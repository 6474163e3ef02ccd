//! A point, direction or colour in each lane.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

use super::*;

#[derive(Clone, Copy, Debug)]
pub struct Vec3<S: Simd> {
    pub x: Float<S>,
    pub y: Float<S>,
    pub z: Float<S>,
    pub simd: S,
}

impl<S: Simd> Vec3<S> {
    #[inline(always)]
    pub fn new(x: Float<S>, y: Float<S>, z: Float<S>) -> Self {
        Self { x, y, z, simd: x.token() }
    }

    /// The same vector in every lane, from the first three of `values`.
    #[inline(always)]
    pub fn splat(simd: S, values: impl AsRef<[f32]>) -> Self {
        let values = values.as_ref();
        Self::new(float(simd, values[0]), float(simd, values[1]), float(simd, values[2]))
    }

    /// From the first three of `columns`.
    #[inline(always)]
    pub fn from_columns(columns: &[Float<S>]) -> Self {
        Self::new(columns[0], columns[1], columns[2])
    }

    #[inline(always)]
    pub fn grey(value: Float<S>) -> Self {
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
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self::new(mask.select(yes.x, no.x), mask.select(yes.y, no.y), mask.select(yes.z, no.z))
    }

    /// Zero outside `mask`.
    #[inline(always)]
    pub fn only(self, mask: Mask<S>) -> Self {
        Self::select(mask, self, Self::zero(self.simd))
    }

    /// Reversed outside `mask`.
    #[inline(always)]
    pub fn flip_unless(self, mask: Mask<S>) -> Self {
        Self::select(mask, self, -self)
    }

    /// self · scale + offset.
    #[inline(always)]
    pub fn fma(self, scale: Float<S>, offset: Self) -> Self {
        Self::new(self.x.fma(scale, offset.x), self.y.fma(scale, offset.y), self.z.fma(scale, offset.z))
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, share: Float<S>) -> Self {
        (other - self).fma(share, self)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Float<S> {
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
        fn difference<S: Simd>(a: Float<S>, b: Float<S>, c: Float<S>, d: Float<S>) -> Float<S> {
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
    pub fn largest(self) -> Float<S> {
        self.x.at_least(self.y).at_least(self.z)
    }

    #[inline(always)]
    pub fn mean(self) -> Float<S> {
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
        impl<S: Simd> $operator for Vec3<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.x.$method(other.x), self.y.$method(other.y), self.z.$method(other.z))
            }
        }
    )*};
}
by_component!(Add add, Sub sub, Mul mul);

impl<S: Simd> Mul<Float<S>> for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: Float<S>) -> Self {
        self * Self::grey(scale)
    }
}

impl<S: Simd> Div<Float<S>> for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: Float<S>) -> Self {
        self * (float(self.simd, 1.0) / divisor)
    }
}

impl<S: Simd> Neg for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl<S: Simd> AddAssign for Vec3<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Simd> MulAssign for Vec3<S> {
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
    /// From the first three of every four numbers.
    #[inline(always)]
    pub fn from_padded_columns(row: &[Float<S>; 16]) -> Self {
        Self { x: Vec3::from_columns(row), y: Vec3::from_columns(&row[4..]), z: Vec3::from_columns(&row[8..]) }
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
