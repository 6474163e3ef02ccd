//! Tells where shading normals reflect all light back into a solid.

use super::kinds::{glass, principled};
use super::{MaterialKind, RareFlags, ShadingPoint};
use crate::simd::*;

impl<S: Simd> ShadingPoint<'_, S> {
    /// The lanes in which a shading normal that is not the geometric one reflects all light back into a solid of this kind.
    #[inline(always)]
    pub fn may_trap_light(&self, kind: MaterialKind) -> Mask<S> {
        let ior = match kind {
            MaterialKind::SmoothGlass | MaterialKind::RoughGlass => glass::IOR,
            MaterialKind::Principled => principled::IOR,
            _ => return no_lanes(self.simd()),
        };
        let normal = self.surface.shading_normal;
        let is_tilted = (normal - self.surface.geometric_normal).length_squared().simd_gt(1e-10);
        if !(is_tilted & self.active).any_true() {
            return no_lanes(self.simd());
        }
        let refracts = is_tilted & self.has_rare(RareFlags::REFRACTS);
        if !refracts.any_true() {
            return refracts;
        }
        let ior = self.scalar(ior) * self.ior_scale;
        let eta = self.surface.front_face.select(ior, 1.0 / ior);
        refracts & self.wo.dot(normal).one_minus_squared().simd_ge(eta.squared())
    }

    /// Gives these lanes their geometric normal.
    #[inline(always)]
    pub fn shade_flat(&mut self, is_flat: Mask<S>) {
        for normal in [&mut self.surface.shading_normal, &mut self.unperturbed_normal, &mut self.scattering_normal] {
            *normal = Vec3::select(is_flat, self.surface.geometric_normal, *normal);
        }
    }
}
