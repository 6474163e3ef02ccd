//! A colour in each lane.

use super::triple::triple;
use super::*;

triple! {
    /// Linear Rec. 709: a radiance, a reflectance or a throughput.
    Color { r, g, b }
}

impl<S: Simd> Color<S> {
    #[inline(always)]
    pub fn grey(value: Float<S>) -> Self {
        Self::new(value, value, value)
    }

    #[inline(always)]
    pub fn black(simd: S) -> Self {
        Self::splat(simd, [0.0; 3])
    }

    #[inline(always)]
    pub fn white(simd: S) -> Self {
        Self::splat(simd, [1.0; 3])
    }

    /// Applies a function to each channel. It must be `#[inline(always)]`, to keep the caller's instruction set.
    #[inline(always)]
    pub fn map(self, function: impl Fn(Float<S>) -> Float<S>) -> Self {
        Self::new(function(self.r), function(self.g), function(self.b))
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, t: Float<S>) -> Self {
        building_block!(self.simd, (other - self).fma(t, self))
    }

    #[inline(always)]
    pub fn saturate(self) -> Self {
        building_block!(self.simd, Self::new(self.r.saturate(), self.g.saturate(), self.b.saturate()))
    }

    #[inline(always)]
    pub fn sum(self) -> Float<S> {
        self.r + self.g + self.b
    }

    #[inline(always)]
    pub fn mean(self) -> Float<S> {
        self.sum() * (1.0 / 3.0)
    }

    /// The mean of the channels, in a form that gives exactly the value of a grey.
    #[inline(always)]
    pub fn to_scalar(self) -> Float<S> {
        ((self.g - self.r) + (self.b - self.r)).fma(1.0 / 3.0, self.r)
    }

    /// The lanes in which any channel is above zero.
    #[inline(always)]
    pub fn is_lit(self) -> Mask<S> {
        self.max_component().simd_gt(0.0)
    }
}

impl<S: Simd> std::ops::MulAssign for Color<S> {
    #[inline(always)]
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}
