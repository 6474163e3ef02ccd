//! The three diffuse lobes of *Ray Tracing in One Weekend*. Each scatters along n + p with the weight `color`.

use std::f32::consts::FRAC_1_PI;

use super::{Bsdf, Response, Scatter, Site};
use crate::sampling::warp;
use crate::simd::*;

pub type Lambert<S> = Diffuse<S, OnSphere>;
pub type Ball<S> = Diffuse<S, InBall>;
pub type Cube<S> = Diffuse<S, FromCube>;

/// Where p comes from.
pub trait Lobe {
    fn direction<S: Simd>(normal: Vec3<S>, point: [Float<S>; 3]) -> Vec3<S>;

    /// `cos` is that of `direction` with the normal, and not negative.
    fn density<S: Simd>(normal: Vec3<S>, direction: Vec3<S>, cos: Float<S>) -> Float<S>;
}

pub struct OnSphere;

impl Lobe for OnSphere {
    #[inline(always)]
    fn direction<S: Simd>(normal: Vec3<S>, [u, v, _]: [Float<S>; 3]) -> Vec3<S> {
        Basis::around(normal).to_outer(warp::cosine_hemisphere(u, v))
    }

    #[inline(always)]
    fn density<S: Simd>(_: Vec3<S>, _: Vec3<S>, cos: Float<S>) -> Float<S> {
        cos * FRAC_1_PI
    }
}

pub struct InBall;

impl Lobe for InBall {
    #[inline(always)]
    fn direction<S: Simd>(normal: Vec3<S>, [u, v, _]: [Float<S>; 3]) -> Vec3<S> {
        // The square root of a cosine-weighted cos θ has the density cos³ θ.
        let Vec3 { x, y, z, .. } = warp::cosine_hemisphere(u, v);
        let shrink = 1.0 / (1.0 + z).sqrt();
        Basis::around(normal).to_outer(Vec3::new(x * shrink, y * shrink, z.sqrt()))
    }

    #[inline(always)]
    fn density<S: Simd>(_: Vec3<S>, _: Vec3<S>, cos: Float<S>) -> Float<S> {
        cos * cos * cos * (2.0 * FRAC_1_PI)
    }
}

pub struct FromCube;

impl Lobe for FromCube {
    #[inline(always)]
    fn direction<S: Simd>(normal: Vec3<S>, point: [Float<S>; 3]) -> Vec3<S> {
        let sum = normal + warp::cube_direction(point);
        Vec3::select(sum.dot(normal).simd_gt(0.0), sum.normalize(), normal)
    }

    #[inline(always)]
    fn density<S: Simd>(normal: Vec3<S>, direction: Vec3<S>, cos: Float<S>) -> Float<S> {
        let largest = normal.reflect_about(direction).abs().largest();
        cos / (6.0 * largest * largest * largest)
    }
}

pub struct Diffuse<S: Simd, L> {
    color: Vec3<S>,
    normal: Vec3<S>,
    lobe: std::marker::PhantomData<L>,
}

impl<S: Simd, L: Lobe> Bsdf<S> for Diffuse<S, L> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        Self { color: site.color(0).saturate(), normal: site.surface.normal, lobe: std::marker::PhantomData }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.color
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        Response::weighted(self.color, L::density(self.normal, direction, direction.dot(self.normal).at_least(0.0)))
    }

    #[inline(always)]
    fn sample(&self, point: [Float<S>; 3]) -> Scatter<S> {
        let direction = L::direction(self.normal, point);
        Scatter::new(direction, self.color, self.evaluate(direction).density)
    }
}
