//! The fraction of light that a smooth boundary reflects, for unpolarised light. `cos` is that of the angle of incidence.

use crate::simd::*;

/// The weight of the grazing reflectance in Schlick's approximation.
#[inline(always)]
pub fn schlick<S: Simd>(cos: Float<S>) -> Float<S> {
    let rest = (1.0 - cos).saturate();
    rest.squared().squared() * rest
}

/// The reflectance, and the cosine of the refracted ray. `eta` is the far side's index over the near side's.
#[inline(always)]
pub fn dielectric<S: Simd>(cos: Float<S>, eta: Float<S>) -> (Float<S>, Float<S>) {
    // eta · cos of the refracted ray, in a form that is exact when eta is 1.
    let far = cos.fma(cos, eta.fma(eta, -1.0)).safe_sqrt();
    let near = eta * eta * cos;
    let (across, along) = ((cos - far) / (cos + far), (near - far) / (near + far));
    ((across.fma(across, along * along) * 0.5).only_or(far.simd_gt(0.0), 1.0), far / eta)
}

/// The reflectance for light that comes evenly from all sides, by the fit of Kulla and Conty 2017.
#[inline(always)]
pub fn mean_dielectric<S: Simd>(eta: Float<S>) -> Float<S> {
    mean_from_entering(mean_entering(eta), eta)
}

/// That for light that comes from the thinner side, whichever that is.
#[inline(always)]
pub fn mean_entering<S: Simd>(eta: Float<S>) -> Float<S> {
    let ratio = eta.at_least(1.0 / eta);
    (ratio - 1.0) / ratio.fma(1.000_71, 4.085_67)
}

/// From the denser side, all but eta² of the light is totally reflected.
#[inline(always)]
pub fn mean_from_entering<S: Simd>(entering: Float<S>, eta: Float<S>) -> Float<S> {
    eta.simd_ge(1.0).select(entering, (entering - 1.0).fma(eta.squared(), 1.0))
}

/// For the complex index eta + i k (Born and Wolf, *Principles of Optics*, §14.2).
#[inline(always)]
pub fn conductor<S: Simd>(cos: Float<S>, eta: Float<S>, k: Float<S>) -> Float<S> {
    let sin_squared = cos.one_minus_squared();
    let real = eta.squared() - k.squared() - sin_squared;
    let modulus = real.fma(real, (2.0 * eta * k).squared()).sqrt();
    let cross = (2.0 * (modulus + real)).safe_sqrt() * cos;
    let plain = cos.fma(cos, modulus);
    let mixed = (cos * cos).fma(modulus, sin_squared.squared());
    let across = (plain - cross) / (plain + cross).at_least(TINY);
    let ratio = (-cross).fma(sin_squared, mixed) / cross.fma(sin_squared, mixed).at_least(TINY);
    (across * ratio.fma(0.5, 0.5)).saturate()
}
