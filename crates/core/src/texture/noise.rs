//! Gradient noise (Perlin 2002, "Improving Noise").

use crate::sampling::hash;
use crate::simd::*;

/// The pattern repeats after this many cells.
pub const PERIOD: u32 = 1024;

/// From 0 to 1, with a mean of a half. Each octave has half the size and half the strength of the one before.
#[inline(always)]
pub fn fractal<S: Simd>(mut point: Vec3<S>, octaves: u32) -> Float<S> {
    let simd = point.simd;
    let mut sum = float(simd, 0.0);
    let mut strength = 1.0;
    let mut total = 0.0;
    for octave in 0..octaves {
        // The shift keeps the lattice points, where noise is zero, off round coordinates and apart between octaves.
        point += Vec3::splat(simd, [0.371, 0.619, 0.157]);
        sum = gradient_noise(point, octave).fma(strength, sum);
        point = point + point;
        total += strength * strength;
        strength /= 2.0;
    }
    sum.fma(0.8 / f32::sqrt(total), 0.5).saturate()
}

#[inline(always)]
fn gradient_noise<S: Simd>(point: Vec3<S>, seed: u32) -> Float<S> {
    let simd = point.simd;
    let mut cells = [uint(simd, 0); 3];
    let mut offsets = [point.x, point.y, point.z];
    let mut fades = [point.x; 3];
    for axis in 0..3 {
        let cell = offsets[axis].floor();
        let t = offsets[axis] - cell;
        cells[axis] = to_uint(cell.at_least(-1e9).at_most(1e9));
        offsets[axis] = t;
        fades[axis] = t * t * t * t.fma(t.fma(6.0, -15.0), 10.0);
    }
    let mut sum = float(simd, 0.0);
    for corner in 0..8 {
        let mut code = uint(simd, 0);
        let mut weight = float(simd, 1.0);
        for axis in 0..3 {
            let upper = corner >> axis & 1;
            code = code * PERIOD + ((cells[axis] + upper) & (PERIOD - 1));
            weight *= if upper == 1 { fades[axis] } else { 1.0 - fades[axis] };
        }
        let bits = hash(code ^ seed.wrapping_mul(0x9e37_79b9));
        let mut height = float(simd, 0.0);
        for axis in 0..3 {
            let slope = to_float((bits >> (10 * axis as u32)) & 1023).fma(2.0 / 1023.0, -1.0);
            height = slope.fma(offsets[axis] - (corner >> axis & 1) as f32, height);
        }
        sum = height.fma(weight, sum);
    }
    sum
}
