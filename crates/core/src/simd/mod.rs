//! Sixteen lanes of numbers, with only those operations that give the same bits on every processor.
//!
//! A function that takes these types must be `#[inline(always)]`, so that it is compiled with its caller's
//! instruction set. `outlined!` starts a new function with the same set.

mod basis;
mod color;
mod gather;
mod level;
pub mod math;
mod queue;
mod triple;
mod vec3;

pub use basis::Basis;
pub use color::Color;
pub use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16};
pub(crate) use gather::column_of;
pub use gather::{
    columns_of, gather, gather_rows, in_memory, load_columns, numbers_of, splat_lane, splat_row, transpose_square,
};
pub use level::{Kernel, SimdLevel, SimdUnavailable};
pub(crate) use queue::lanes;
pub use queue::{Column, Lanes, Queue, Reader, WAVE, Writer};
pub use vec3::Vec3;

pub const LANES: usize = 16;

pub type Float<S> = f32x16<S>;
pub type Int<S> = i32x16<S>;
pub type Uint<S> = u32x16<S>;
pub type Mask<S> = mask32x16<S>;

/// The largest relative error of one rounded operation.
pub const ROUNDING: f32 = f32::EPSILON / 2.0;
/// The largest number below 1.
pub const ALMOST_ONE: f32 = 1.0 - ROUNDING;
/// Keeps a divisor from zero without changing any that matters.
pub const TINY: f32 = 1e-30;

#[inline(always)]
pub fn float<S: Simd>(simd: S, value: f32) -> Float<S> {
    Float::splat(simd, value)
}

#[inline(always)]
pub fn uint<S: Simd>(simd: S, value: u32) -> Uint<S> {
    Uint::splat(simd, value)
}

#[inline(always)]
pub fn all_lanes<S: Simd>(simd: S) -> Mask<S> {
    Mask::splat(simd, true)
}

#[inline(always)]
pub fn no_lanes<S: Simd>(simd: S) -> Mask<S> {
    Mask::splat(simd, false)
}

#[inline(always)]
pub fn count_lanes<S: Simd>(mask: Mask<S>) -> u32 {
    mask.to_bitmask().count_ones()
}

/// The lanes in which any of these bits is set.
#[inline(always)]
pub fn has_bits<S: Simd>(value: Uint<S>, bits: u32) -> Mask<S> {
    (value & bits).simd_ne(0)
}

#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> Uint<S> {
    Uint::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Exact below 2²⁴.
#[inline(always)]
pub fn to_float<S: Simd>(value: Uint<S>) -> Float<S> {
    value.bitcast::<Int<S>>().to_float()
}

/// Rounds towards zero, in two's complement. Levels disagree outside ±2³¹.
#[inline(always)]
pub fn to_uint<S: Simd>(value: Float<S>) -> Uint<S> {
    value.to_int::<Int<S>>().bitcast()
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    set_bits_below::<LANES>(bits)
}

/// `LIMIT` is a power of two, and shows the compiler that the positions are in bounds.
#[inline(always)]
pub fn set_bits_below<const LIMIT: usize>(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LIMIT);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// A vector of `f32` of any width.
pub trait Real<S: Simd>: SimdFloat<S, Element = f32> {
    /// self · a + b, rounded once.
    #[inline(always)]
    fn fma(self, a: impl SimdInto<Self, S>, b: impl SimdInto<Self, S>) -> Self {
        // Without hardware this takes dozens of instructions, and inlining them all makes builds crawl.
        #[inline(never)]
        fn emulated<S: Simd, F: Real<S>>(x: F, a: F, b: F) -> F {
            x.mul_add_precise(a, b)
        }
        let (a, b): (Self, Self) = (a.simd_into(self.token()), b.simd_into(self.token()));
        if const { is_portable::<S>() } { emulated(self, a, b) } else { self.mul_add_precise(a, b) }
    }

    /// `self` if it is above `floor`, else `floor`: so NaN gives `floor`. x86's `max` does just that.
    #[inline(always)]
    fn at_least(self, floor: impl SimdInto<Self, S>) -> Self {
        let floor: Self = floor.simd_into(self.token());
        if cfg!(target_arch = "x86_64") { self.max(floor) } else { self.simd_gt(floor).select(self, floor) }
    }

    /// `self` if it is below `ceiling`, else `ceiling`.
    #[inline(always)]
    fn at_most(self, ceiling: impl SimdInto<Self, S>) -> Self {
        let ceiling: Self = ceiling.simd_into(self.token());
        if cfg!(target_arch = "x86_64") { self.min(ceiling) } else { self.simd_lt(ceiling).select(self, ceiling) }
    }

    #[inline(always)]
    fn saturate(self) -> Self {
        self.at_least(0.0).at_most(1.0)
    }

    /// `self` in the lanes of `mask`, and `otherwise` in the rest.
    #[inline(always)]
    fn only_or(self, mask: Self::Mask, otherwise: f32) -> Self {
        mask.select(self, Self::splat(self.token(), otherwise))
    }

    #[inline(always)]
    fn only(self, mask: Self::Mask) -> Self {
        self.only_or(mask, 0.0)
    }

    #[inline(always)]
    fn squared(self) -> Self {
        self * self
    }

    /// 1 - self².
    #[inline(always)]
    fn one_minus_squared(self) -> Self {
        (-self).fma(self, 1.0)
    }

    /// The square root, or 0 where rounding has left `self` below zero.
    #[inline(always)]
    fn safe_sqrt(self) -> Self {
        self.at_least(0.0).sqrt()
    }

    #[inline(always)]
    fn lerp(self, other: Self, t: Self) -> Self {
        (other - self).fma(t, self)
    }
}

impl<S: Simd, F: SimdFloat<S, Element = f32>> Real<S> for F {}

#[inline(never)]
pub fn call<S: Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
    simd.vectorize(body)
}

/// Makes the compiler align the stack of the function that this is in. It would otherwise spill vectors across cache lines.
#[inline(always)]
pub fn align_stack() {
    #[repr(align(64))]
    struct CacheLine(#[allow(dead_code)] u8);
    std::hint::black_box(&mut CacheLine(0));
}

/// Compiles an expression as a function of its own, so that large or rare code is not copied into every caller.
macro_rules! outlined {
    ($simd:expr, $body:expr) => {
        $crate::simd::call(
            $simd,
            #[inline(always)]
            || {
                $crate::simd::align_stack();
                $body
            },
        )
    };
}
pub(crate) use outlined;

/// Lets the compiler simplify a small expression once, before it inlines it everywhere, which makes builds far quicker. The
/// portable level is slow anyway, so there it is not inlined at all.
macro_rules! building_block {
    ($simd:expr, $body:expr) => {
        $crate::simd::call_building_block(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use building_block;

#[inline(always)]
pub fn call_building_block<S: Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
    if const { is_portable::<S>() } { call(simd, body) } else { simd.vectorize(body) }
}

const fn is_portable<S: Simd>() -> bool {
    cfg!(target_arch = "x86_64") && S::f32s::LEN == 4
}

/// The level that unit tests run at. Another test holds that all levels agree.
#[cfg(test)]
pub fn test_simd() -> impl Simd {
    #[cfg(target_arch = "x86_64")]
    return fearless_simd::Level::new().as_sse2().expect("every such processor has it");
    #[cfg(target_arch = "aarch64")]
    return fearless_simd::Level::new().as_neon().expect("every such processor has it");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    fearless_simd::Fallback::new()
}
