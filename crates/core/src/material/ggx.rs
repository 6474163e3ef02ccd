//! The GGX distribution of microfacets, as seen from one direction. Everything is in a frame whose z is the normal.
//!
//! Heitz 2014, "Understanding the Masking-Shadowing Function in Microfacet-Based BRDFs".

use std::f32::consts::PI;

use crate::sampling::warp;
use crate::simd::*;

/// A narrower lobe is a perfect mirror.
pub const LEAST_ALPHA: f32 = 2e-4;

#[derive(Clone, Copy)]
pub struct Ggx<S: Simd> {
    alpha_x: Float<S>,
    alpha_y: Float<S>,
    pub outgoing: Vec3<S>,
    stretched_length: Float<S>,
    pub rough: Mask<S>,
}

/// The terms of a reflection. The BSDF times the cosine is Fresnel · `unmasked` · `density`.
#[derive(Clone, Copy)]
pub struct Reflection<S: Simd> {
    pub direction: Vec3<S>,
    /// With the microfacet's normal.
    pub cos: Float<S>,
    pub unmasked: Float<S>,
    /// Zero where the surface is smooth.
    pub density: Float<S>,
}

impl<S: Simd> Ggx<S> {
    #[inline(always)]
    pub fn new(outgoing: Vec3<S>, roughness: Float<S>) -> Self {
        Self::anisotropic(outgoing, roughness, float(roughness.simd, 0.0))
    }

    /// `anisotropy` roughens the surface along x, as in glTF.
    #[inline(always)]
    pub fn anisotropic(outgoing: Vec3<S>, roughness: Float<S>, anisotropy: Float<S>) -> Self {
        let alpha_y = roughness.squared();
        let alpha_x = alpha_y.lerp(float(roughness.simd, 1.0), anisotropy.squared());
        let rough = alpha_x.simd_ge(LEAST_ALPHA);
        let (alpha_x, alpha_y) = (alpha_x.only(rough), alpha_y.at_least(LEAST_ALPHA).only(rough));
        let outgoing = Vec3 { z: outgoing.z.at_least(1e-6), ..outgoing };
        let ggx = Self { alpha_x, alpha_y, outgoing, stretched_length: alpha_x, rough };
        Self { stretched_length: ggx.stretch(outgoing).length(), ..ggx }
    }

    #[inline(always)]
    fn stretch(&self, vector: Vec3<S>) -> Vec3<S> {
        Vec3::new(vector.x * self.alpha_x, vector.y * self.alpha_y, vector.z)
    }

    /// A visible normal (Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps").
    #[inline(always)]
    pub fn sample_normal(&self, u: Float<S>, v: Float<S>) -> Vec3<S> {
        let view = self.stretch(self.outgoing) / self.stretched_length;
        let halfway = warp::cone(1.0 + view.z, u, v) + view;
        self.stretch(Vec3 { z: halfway.z.at_least(1e-9), ..halfway }).normalize()
    }

    /// The density of visible normals, divided by their cosine with the outgoing direction.
    #[inline(always)]
    pub fn visible(&self, normal: Vec3<S>) -> Float<S> {
        let area = self.alpha_x * self.alpha_y;
        let spread = Vec3::new(normal.x * self.alpha_y, normal.y * self.alpha_x, normal.z * area).length_squared();
        ((area / spread).squared() * area * (2.0 / PI) / (self.outgoing.z + self.stretched_length)).only(self.rough)
    }

    /// The chance that a visible microfacet is seen from `direction` too, on either side: G₂ / G₁.
    #[inline(always)]
    pub fn unmasked(&self, direction: Vec3<S>) -> Float<S> {
        let (cos_in, cos_out) = (direction.z.abs(), self.outgoing.z);
        let both = cos_out.fma(self.stretch(direction).length(), cos_in * self.stretched_length);
        cos_in * (cos_out + self.stretched_length) / both.at_least(TINY)
    }

    #[inline(always)]
    pub fn reflection(&self, direction: Vec3<S>) -> Reflection<S> {
        self.reflection_at((self.outgoing + direction).normalize(), direction)
    }

    #[inline(always)]
    pub fn sample_reflection(&self, u: Float<S>, v: Float<S>) -> Reflection<S> {
        let normal = self.sample_normal(u, v);
        self.reflection_at(normal, self.outgoing.reflect_about(normal))
    }

    #[inline(always)]
    fn reflection_at(&self, normal: Vec3<S>, direction: Vec3<S>) -> Reflection<S> {
        let above = direction.z.simd_gt(0.0);
        let (unmasked, density) = (self.unmasked(direction).only(above), (self.visible(normal) * 0.25).only(above));
        Reflection { direction, cos: self.outgoing.dot(normal), unmasked, density }
    }
}
