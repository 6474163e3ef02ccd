//! How a direction meets a surface.

use super::Lobes;
use crate::simd::*;

/// Shading normals and mirrored rays keep at least this cosine with the geometric normal.
pub const LEAST_COSINE: f32 = 0.01;

/// All normals are on the side of `wo`.
#[derive(Clone, Copy)]
pub struct Incidence<S: Simd> {
    pub wo: Vec3<S>,
    /// The normal to scatter about: the shading normal, as [`fitted_to`](Self::fitted_to) leaves it.
    pub normal: Vec3<S>,
    pub shading_normal: Vec3<S>,
    /// The shading normal before a normal map or a bump map has tilted it, and the lanes in which one has.
    pub unperturbed_normal: Vec3<S>,
    pub is_perturbed: Mask<S>,
    pub geometric_normal: Vec3<S>,
    /// Whether `wo` is in front of the surface.
    pub front_face: Mask<S>,
    /// The other lanes hold anything, and their results are not used.
    pub active: Mask<S>,
}

impl<S: Simd> Incidence<S> {
    /// Keeps the mirror direction above the surface, unless the lobes are all diffuse and so have none.
    #[inline(always)]
    pub fn fitted_to(self, lobes: Lobes) -> Self {
        if lobes == Lobes::DIFFUSE {
            self
        } else {
            Self { normal: self.keep_reflection_outside(self.shading_normal), ..self }
        }
    }

    /// Turns a normal as far as is needed for a mirror to send the ray above the true surface, since edges would be black
    /// otherwise (Keller et al. 2017, "The Iray Light Transport Simulation and Rendering System", A.3).
    #[inline(always)]
    pub fn keep_reflection_outside(&self, normal: Vec3<S>) -> Vec3<S> {
        let Self { wo, geometric_normal, .. } = *self;
        let mirrored = wo.reflect_about(normal);
        let lack = (wo.dot(geometric_normal) * 0.5).at_most(LEAST_COSINE) - mirrored.dot(geometric_normal);
        let too_low = lack.simd_gt(1e-6);
        if !too_low.any_true() {
            return normal;
        }
        Vec3::select(too_low, (geometric_normal.fma(lack, mirrored).normalize() + wo).normalize(), normal)
    }

    /// Whether light that a [folded](super::folded) BSDF scatters along `wi` stays on the side of `wo`.
    #[inline(always)]
    pub fn reflects(&self, wi: Vec3<S>, is_specular: Mask<S>) -> Mask<S> {
        wi.dot(Vec3::select(self.is_perturbed & !is_specular, self.unperturbed_normal, self.normal)).simd_gt(0.0)
    }

    /// The same points, seen from another direction, which may be on the other side.
    #[inline(always)]
    pub fn seen_from(&self, wo: Vec3<S>) -> Self {
        let same_side = wo.dot(self.geometric_normal).simd_gt(0.0);
        let shading_normal = self.shading_normal.flip_unless(same_side);
        Self {
            wo,
            normal: shading_normal,
            shading_normal,
            unperturbed_normal: self.unperturbed_normal.flip_unless(same_side),
            is_perturbed: self.is_perturbed,
            geometric_normal: self.geometric_normal.flip_unless(same_side),
            front_face: !(self.front_face ^ same_side),
            active: self.active,
        }
    }
}
