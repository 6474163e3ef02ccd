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
    pub wo: Vec3<S>,
    stretched_length: Float<S>,
    pub rough: Mask<S>,
}

/// The terms of a reflection. The BSDF times the cosine is Fresnel · `shadowing` · `pdf`.
#[derive(Clone, Copy)]
pub struct MicrofacetReflection<S: Simd> {
    pub wi: Vec3<S>,
    /// The cosine of both directions with the microfacet's normal.
    pub cos_microfacet: Float<S>,
    pub shadowing: Float<S>,
    /// Zero where the surface is smooth.
    pub pdf: Float<S>,
}

impl<S: Simd> Ggx<S> {
    #[inline(always)]
    pub fn new(wo: Vec3<S>, roughness: Float<S>) -> Self {
        Self::anisotropic(wo, roughness, float(roughness.simd, 0.0))
    }

    /// `anisotropy` roughens the surface along x, as in glTF.
    #[inline(always)]
    pub fn anisotropic(wo: Vec3<S>, roughness: Float<S>, anisotropy: Float<S>) -> Self {
        let alpha_y = roughness.squared();
        let alpha_x = alpha_y.lerp(float(roughness.simd, 1.0), anisotropy.squared());
        let rough = alpha_x.simd_ge(LEAST_ALPHA);
        let alpha_x = alpha_x.only(rough);
        let alpha_y = alpha_y.at_least(LEAST_ALPHA).only(rough);
        let wo = Vec3 { z: wo.z.at_least(1e-6), ..wo };
        let ggx = Self { alpha_x, alpha_y, wo, stretched_length: alpha_x, rough };
        Self { stretched_length: ggx.stretch(wo).length(), ..ggx }
    }

    #[inline(always)]
    fn stretch(&self, vector: Vec3<S>) -> Vec3<S> {
        Vec3::new(vector.x * self.alpha_x, vector.y * self.alpha_y, vector.z)
    }

    /// A visible normal (Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps").
    #[inline(always)]
    pub fn sample_normal(&self, u: Float<S>, v: Float<S>) -> Vec3<S> {
        let view = self.stretch(self.wo) / self.stretched_length;
        let halfway = warp::cone(1.0 + view.z, u, v) + view;
        self.stretch(Vec3 { z: halfway.z.at_least(1e-9), ..halfway }).normalize()
    }

    /// The pdf of visible normals, divided by their cosine with `wo`.
    #[inline(always)]
    pub fn visible_normals(&self, normal: Vec3<S>) -> Float<S> {
        let area = self.alpha_x * self.alpha_y;
        let spread = Vec3::new(normal.x * self.alpha_y, normal.y * self.alpha_x, normal.z * area).length_squared();
        ((area / spread).squared() * area * (2.0 / PI) / (self.wo.z + self.stretched_length)).only(self.rough)
    }

    /// The probability that a visible microfacet is seen from `wi` too, on either side: G₂ / G₁.
    #[inline(always)]
    pub fn shadowing(&self, wi: Vec3<S>) -> Float<S> {
        let cos_in = wi.z.abs();
        let cos_out = self.wo.z;
        let both = cos_out.fma(self.stretch(wi).length(), cos_in * self.stretched_length);
        cos_in * (cos_out + self.stretched_length) / both.at_least(TINY)
    }

    #[inline(always)]
    pub fn reflection(&self, wi: Vec3<S>) -> MicrofacetReflection<S> {
        self.reflection_at((self.wo + wi).normalize(), wi)
    }

    #[inline(always)]
    pub fn sample_reflection(&self, u: Float<S>, v: Float<S>) -> MicrofacetReflection<S> {
        let normal = self.sample_normal(u, v);
        self.reflection_at(normal, self.wo.reflect_about(normal))
    }

    #[inline(always)]
    fn reflection_at(&self, normal: Vec3<S>, wi: Vec3<S>) -> MicrofacetReflection<S> {
        let above = wi.z.simd_gt(0.0);
        let shadowing = self.shadowing(wi).only(above);
        let pdf = (self.visible_normals(normal) * 0.25).only(above);
        MicrofacetReflection { wi, cos_microfacet: self.wo.dot(normal), shadowing, pdf }
    }
}
