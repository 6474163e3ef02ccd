//! The metals of *Ray Tracing in One Weekend*. Each scatters near the mirror direction r with the weight `color`, and
//! absorbs what then points below the surface.

use std::f32::consts::PI;

use super::{Bsdf, Response, Scatter, Site};
use crate::sampling::warp;
use crate::simd::*;

/// Below this, the lobe is narrower than rounding lets light sampling see.
const LEAST_FUZZ: f32 = 1e-4;

pub struct Mirror<S: Simd> {
    color: Vec3<S>,
    normal: Vec3<S>,
    mirrored: Vec3<S>,
}

impl<S: Simd> Mirror<S> {
    /// Scatters along r + `offset`.
    #[inline(always)]
    fn nudged(&self, offset: Vec3<S>) -> Scatter<S> {
        let direction = (self.mirrored + offset).normalize();
        Scatter::new(direction, self.color.only(direction.dot(self.normal).simd_gt(0.0)), float(offset.simd, 0.0))
    }
}

impl<S: Simd> Bsdf<S> for Mirror<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let normal = site.surface.normal;
        Self { color: site.color(0).saturate(), normal, mirrored: site.outgoing.reflect_about(normal) }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.color
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        Response::none(direction.simd)
    }

    #[inline(always)]
    fn sample(&self, _: [Float<S>; 3]) -> Scatter<S> {
        // Normalising keeps rounding from building up between mirrors.
        Scatter::new(self.mirrored.normalize(), self.color, float(self.color.simd, 0.0))
    }
}

/// Scatters along r + fuzz · p, with p uniform in the unit ball.
pub struct Fuzzy<S: Simd> {
    mirror: Mirror<S>,
    fuzz: Float<S>,
}

impl<S: Simd> Bsdf<S> for Fuzzy<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        Self { mirror: Mirror::load(site), fuzz: site.scalar(1).saturate() }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.mirror.color
    }

    /// The density is (t₂³ - t₁³) / (4π fuzz³), where the direction crosses the ball from t₁ to t₂.
    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        let (Mirror { color, normal, mirrored }, fuzz) = (&self.mirror, self.fuzz);
        let middle = direction.dot(*mirrored);
        // The cross product keeps its precision when the two are close; 1 - middle² would not.
        let half_chord = (fuzz.squared() - direction.precise_cross(*mirrored).length_squared()).safe_sqrt();
        let density = half_chord * (3.0 * middle).fma(middle, half_chord.squared()) / (2.0 * PI * fuzz * fuzz * fuzz);
        let possible = middle.simd_gt(0.0) & direction.dot(*normal).simd_gt(0.0) & fuzz.simd_gt(LEAST_FUZZ);
        Response::weighted(*color, density.only(possible))
    }

    #[inline(always)]
    fn sample(&self, point: [Float<S>; 3]) -> Scatter<S> {
        let scatter = self.mirror.nudged(warp::ball(point) * self.fuzz);
        Scatter { density: self.evaluate(scatter.direction).density, ..scatter }
    }
}

/// A mirror whose direction is nudged by the fractions of scales · n.
pub struct Scaled<S: Simd> {
    mirror: Mirror<S>,
    offset: Vec3<S>,
}

impl<S: Simd> Bsdf<S> for Scaled<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let mirror = Mirror::load(site);
        let Vec3 { x, y, simd, .. } = mirror.normal * site.scalar(2);
        Self { mirror, offset: Vec3::new(x - x.trunc(), y - y.trunc(), float(simd, 0.0)) * site.scalar(1).saturate() }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.mirror.color
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        Response::none(direction.simd)
    }

    #[inline(always)]
    fn sample(&self, _: [Float<S>; 3]) -> Scatter<S> {
        self.mirror.nudged(self.offset)
    }
}
