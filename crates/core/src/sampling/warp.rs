//! Maps from the unit square or cube to other domains. Hemispheres and cones are about +Z.

use std::f32::consts::FRAC_PI_4;

use crate::simd::math::{pow, sin_cos_turns, small_sin_cos};
use crate::simd::*;

/// The direction at a polar angle, given by its sine and cosine, and an azimuth in turns.
#[inline(always)]
pub fn spherical<S: Simd>(sin: Float<S>, cos: Float<S>, azimuth: Float<S>) -> Vec3<S> {
    let (y, x) = sin_cos_turns(azimuth);
    Vec3::new(sin * x, sin * y, cos)
}

/// Uniform on the unit disc (Shirley and Chiu 1997, "A Low Distortion Map Between Disk and Square").
#[inline(always)]
pub fn disc<S: Simd>(u: Float<S>, v: Float<S>) -> (Float<S>, Float<S>) {
    // Half a step keeps the point off both the centre and the rim.
    let (a, b) = (u.fma(2.0, -ALMOST_ONE), v.fma(2.0, -ALMOST_ONE));
    let wide = a.abs().simd_gt(b.abs());
    let radius = wide.select(a, b);
    let (sin, cos) = small_sin_cos(wide.select(b, a) / radius * FRAC_PI_4);
    (radius * wide.select(cos, sin), radius * wide.select(sin, cos))
}

/// With the pdf cos θ / π.
#[inline(always)]
pub fn cosine_hemisphere<S: Simd>(u: Float<S>, v: Float<S>) -> Vec3<S> {
    let (x, y) = disc(u, v);
    Vec3::new(x, y, (-x).fma(x, y.one_minus_squared()).at_least(ROUNDING).sqrt())
}

/// Uniform where 1 - cos θ is below `height`: 1 is the hemisphere and 2 the sphere. Accurate for the narrowest cones.
#[inline(always)]
pub fn cone<S: Simd>(height: Float<S>, u: Float<S>, v: Float<S>) -> Vec3<S> {
    let (x, y) = disc(u, v);
    let drop = x.fma(x, y * y) * height;
    let scale = (height * (2.0 - drop)).safe_sqrt();
    Vec3::new(x * scale, y * scale, 1.0 - drop)
}

/// Uniform on the unit sphere.
#[inline(always)]
pub fn sphere<S: Simd>(u: Float<S>, v: Float<S>) -> Vec3<S> {
    cone(float(u.simd, 2.0), u, v)
}

/// Uniform inside the unit ball.
#[inline(always)]
pub fn ball<S: Simd>([u, v, w]: [Float<S>; 3]) -> Vec3<S> {
    sphere(u, v) * pow(w, 1.0 / 3.0)
}

/// Uniform in the cube [-1, 1]³, and then normalised.
#[inline(always)]
pub fn cube_direction<S: Simd>([u, v, w]: [Float<S>; 3]) -> Vec3<S> {
    Vec3::new(u.fma(2.0, -ALMOST_ONE), v.fma(2.0, -ALMOST_ONE), w.fma(2.0, -ALMOST_ONE)).normalize()
}

/// The weights of a triangle's second and third corners (Heitz 2019, "A Low-Distortion Map Between Triangle and
/// Square").
#[inline(always)]
pub fn triangle<S: Simd>(u: Float<S>, v: Float<S>) -> (Float<S>, Float<S>) {
    let half = u.at_most(v) * 0.5;
    (u - half, v - half)
}

/// Reuses the number that made a choice: its place between `start` and `start + width` is uniform again.
#[inline(always)]
pub fn rescale<S: Simd>(u: Float<S>, start: Float<S>, width: Float<S>) -> Float<S> {
    ((u - start) / width).at_least(0.0).at_most(ALMOST_ONE)
}
