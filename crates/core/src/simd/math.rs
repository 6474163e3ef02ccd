//! Elementary functions as polynomials of exactly rounded operations, good to a few units in the last place.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2, TAU};

use super::*;

/// By Horner's rule, with the constant term first.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: Float<S>, coefficients: [f32; N]) -> Float<S> {
    let mut sum = float(x.simd, coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        sum = sum.fma(x, coefficients[power]);
    }
    sum
}

/// The sine and cosine of an angle of at most π/4, by their Taylor series.
#[inline(always)]
pub fn small_sin_cos<S: Simd>(x: Float<S>) -> (Float<S>, Float<S>) {
    let sin = x * polynomial(x * x, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0]);
    (sin, polynomial(x * x, [1.0, -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0]))
}

/// The sine and cosine of 2π · `turns`.
#[inline(always)]
pub fn sin_cos_turns<S: Simd>(turns: Float<S>) -> (Float<S>, Float<S>) {
    let quarters = (turns * 4.0).round_ties_even();
    let (sin, cos) = small_sin_cos(quarters.fma(-0.25, turns) * TAU);
    let quadrant = to_uint(quarters);
    let even = (quadrant & 1).simd_eq(0);
    let sin_sign = (quadrant & 2) << 30;
    let cos_sign = ((quadrant + 1) & 2) << 30;
    let (sin, cos): (Uint<S>, Uint<S>) = (even.select(sin, cos).bitcast(), even.select(cos, sin).bitcast());
    ((sin ^ sin_sign).bitcast(), (cos ^ cos_sign).bitcast())
}

#[inline(always)]
pub fn atan2<S: Simd>(y: Float<S>, x: Float<S>) -> Float<S> {
    let (low, high) = (y.abs().at_most(x.abs()), y.abs().at_least(x.abs()));
    let past_eighth = low.simd_gt(high * (SQRT_2 - 1.0));
    let t = past_eighth.select(low - high, low) / past_eighth.select(low + high, high).at_least(f32::MIN_POSITIVE);
    // The minimax coefficients for |t| ≤ tan(π/8) are Moshier's, from Cephes.
    let near = t * polynomial(t * t, [1.0, -0.333_329_5, 0.199_777_11, -0.138_776_85, 0.080_537_446]);
    let octant = past_eighth.select(near + FRAC_PI_4, near);
    let quadrant = y.abs().simd_gt(x.abs()).select(FRAC_PI_2 - octant, octant);
    let half = x.simd_lt(0.0).select(PI - quadrant, quadrant);
    y.simd_lt(0.0).select(-half, half)
}

/// For normal, positive `x`.
#[inline(always)]
pub fn log2<S: Simd>(x: Float<S>) -> Float<S> {
    let bits: Int<S> = x.bitcast();
    let exponent = (bits - (SQRT_2 / 2.0).to_bits().cast_signed()) >> 23;
    let mantissa: Float<S> = (bits - (exponent << 23)).bitcast();
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let ln = t * polynomial(t * t, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
    ln.fma(LOG2_E, exponent.to_float::<Float<S>>())
}

/// Never below 2⁻¹⁰⁰, which keeps products with it out of the slow subnormal range.
#[inline(always)]
fn exp2<S: Simd>(x: Float<S>) -> Float<S> {
    let x = x.at_least(-100.0).at_most(127.0);
    let whole = x.round_ties_even();
    let rest = polynomial((x - whole) * LN_2, [1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
    rest * ((to_uint(whole) + 127) << 23).bitcast::<Float<S>>()
}

/// Like [`exp2`], never quite 0.
#[inline(always)]
pub fn exp<S: Simd>(x: Float<S>) -> Float<S> {
    exp2(x * LOG2_E)
}

/// For `base` ≥ 0.
#[inline(always)]
pub fn pow<S: Simd>(base: Float<S>, exponent: impl SimdInto<Float<S>, S>) -> Float<S> {
    let exponent: Float<S> = exponent.simd_into(base.simd);
    exp2(log2(base.at_least(f32::MIN_POSITIVE)) * exponent)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sweep(low: f32, high: f32) -> impl Iterator<Item = f32> {
        (0..=2000).map(move |step| low + (high - low) * step as f32 / 2000.0)
    }

    #[test]
    fn sine_and_cosine_match_libm() {
        for turns in sweep(-2.0, 2.0) {
            let (sin, cos) = sin_cos_turns(float(test_simd(), turns));
            let (true_sin, true_cos) = libm::sincos(f64::from(turns) * std::f64::consts::TAU);
            assert!((f64::from(sin[0]) - true_sin).abs() < 2e-7 && (f64::from(cos[0]) - true_cos).abs() < 2e-7);
        }
    }

    #[test]
    fn atan2_matches_libm() {
        let simd = test_simd();
        for (y, x) in sweep(-3.1, 3.1).map(libm::sincosf).chain([(0.0, 0.0), (1e-20, 1.0), (1.0, 0.0), (0.0, -1.0)]) {
            let (got, want) = (atan2(float(simd, y), float(simd, x))[0], libm::atan2f(y, x));
            assert!((got - want).abs() <= 4e-7 * want.abs(), "atan2({y}, {x}) = {got}, not {want}");
        }
    }

    #[test]
    fn pow_matches_libm() {
        for (base, exponent) in sweep(0.0, 2.0).flat_map(|base| [(base, 1.0 / 3.0), (base, 22.0)]) {
            let (got, want) = (pow(float(test_simd(), base), exponent)[0], libm::powf(base, exponent));
            assert!((got - want).abs() <= 1e-5 * want + 1e-12, "{base}^{exponent} = {got}, not {want}");
        }
    }
}
