//! Normal maps and bump maps. Both describe the front of a surface.

use super::slot::{COMMON, Slot};
use super::table::Parameter;
use super::{MaterialFlags, ShadingPoint};
use crate::bsdf::LEAST_COSINE;
use crate::geometry::SurfaceAttributes;
use crate::shape::UvFrame;
use crate::simd::*;
use crate::texture::{TextureIds, TexturePoint};

impl<S: Simd> ShadingPoint<'_, S> {
    /// Applies the material's own normal map and bump map to the shading normal.
    #[inline(always)]
    pub(super) fn perturb_normal(&mut self) {
        outlined!(self.simd(), {
            let Some(attributes) = self.attributes else { return };
            let frame = self.front_tangent_frame();
            let mut local = self.tangent_space_normal(&attributes, self.parameter(COMMON.normal_map));
            let height = local.z;

            let Parameter { factor, texture: bumps } = self.parameter(COMMON.bump_map);
            let bumpy = bumps.exist() & self.active;
            if bumpy.any_true() {
                let uv_length = attributes.uv.dpdu.cross(attributes.uv.dpdv).length().sqrt();
                let scale = uv_length.fma(factor.g, factor.r);
                local.x -= (self.slope(&attributes, bumps, frame.x) * scale * height).only(bumpy);
                local.y -= (self.slope(&attributes, bumps, frame.y) * scale * height).only(bumpy);
            }
            let perturbed = self.on_visible_side(frame.transform(local));
            let has_maps = self.material.have(MaterialFlags::PERTURBS_NORMAL);
            self.surface.shading_normal = Vec3::select(has_maps, perturbed, self.unperturbed_normal);
        })
    }

    /// The shading normal under another normal map than the material's own.
    #[inline(always)]
    pub(super) fn normal_under(&self, map: Slot) -> Vec3<S> {
        let Some(attributes) = &self.attributes else { return self.unperturbed_normal };
        let map = self.parameter(map);
        let mapped = self.front_tangent_frame().transform(self.tangent_space_normal(attributes, map));
        Vec3::select(map.texture.exist(), self.on_visible_side(mapped), self.unperturbed_normal)
    }

    #[inline(always)]
    fn front_tangent_frame(&self) -> Basis<S> {
        Basis::along_tangents(self.unperturbed_normal.flip_unless(self.surface.front_face), self.tangents())
    }

    /// It may have any length.
    #[inline(always)]
    fn tangent_space_normal(&self, attributes: &SurfaceAttributes<S>, map: Parameter<S>) -> Vec3<S> {
        let texel = self.look_up(map.texture, self.texture_point(attributes));
        let signed = texel.fma(float(self.simd(), 2.0), -Color::white(self.simd()));
        let strength = map.factor.r;
        let has_map = map.texture.exist();
        let height = signed.b.at_least(LEAST_COSINE).only_or(has_map, 1.0);
        Vec3::new((signed.r * strength).only(has_map), (signed.g * strength).only(has_map), height)
    }

    /// Turns a normal of the front into a unit one above the side that is seen.
    #[inline(always)]
    fn on_visible_side(&self, normal: Vec3<S>) -> Vec3<S> {
        let geometric_normal = self.surface.geometric_normal;
        let normal = normal.normalize_any().flip_unless(self.surface.front_face);
        geometric_normal.fma((LEAST_COSINE - normal.dot(geometric_normal)).at_least(0.0), normal).normalize()
    }

    /// How fast a texture grows along a unit vector, by central differences.
    #[inline(always)]
    fn slope(&self, attributes: &SurfaceAttributes<S>, texture: TextureIds<S>, direction: Vec3<S>) -> Float<S> {
        let UvFrame { dpdu, dpdv, .. } = attributes.uv;
        let turned = self.surface.geometric_normal.cross(direction);
        let area = dpdu.cross(dpdv).dot(self.surface.geometric_normal);
        let scale = (1.0 / area).only(area.abs().simd_gt(TINY));
        let (u_rate, v_rate) = (turned.dot(dpdv) * scale, -turned.dot(dpdu) * scale);
        let step = self.materials.textures.difference_step(texture, u_rate, v_rate);
        let middle = self.texture_point(attributes);
        let mut rise = float(self.simd(), 0.0);
        for step in [step, -step] {
            let position = direction.fma(step, middle.position);
            let (u, v) = (u_rate.fma(step, middle.u), v_rate.fma(step, middle.v));
            rise += self.look_up(texture, TexturePoint { position, u, v, ..middle }).to_scalar() * 0.5 / step;
        }
        rise
    }
}
