//! A material at a point of a surface.

use super::slot::Slot;
use super::table::Parameter;
use super::{MaterialFlags, Materials, RareFlags};
use crate::bsdf::{Incidence, Lobes};
use crate::geometry::{Geometry, MaterialIds, SurfaceAttributes, SurfacePoint};
use crate::ray::{Hit, Ray};
use crate::simd::*;
use crate::texture::{TextureIds, TexturePoint};

pub struct ShadingPoint<'a, S: Simd> {
    pub(super) materials: &'a Materials,
    pub material: MaterialIds<S>,
    /// Its shading normal follows the material's normal map and bump map.
    pub surface: SurfacePoint<S>,
    /// The shading normal without those.
    pub(super) unperturbed_normal: Vec3<S>,
    /// The normal that the BSDF scatters about.
    pub(super) scattering_normal: Vec3<S>,
    /// They are there if any active lane needs them.
    pub(super) attributes: Option<SurfaceAttributes<S>>,
    /// Back along the ray.
    pub wo: Vec3<S>,
    /// A factor on the `ior` of a material that refracts, which turns it into the ratio of the indices on its two sides.
    pub ior_scale: Float<S>,
    pub active: Mask<S>,
}

impl<'a, S: Simd> ShadingPoint<'a, S> {
    #[inline(always)]
    pub fn new(
        geometry: &Geometry,
        materials: &'a Materials,
        ray: &Ray<S>,
        hit: &Hit<S>,
        material: MaterialIds<S>,
        active: Mask<S>,
    ) -> Self {
        let mut point = Self::blank(hit.distance.simd, materials);
        point.move_to(geometry, ray, hit, material, active);
        point
    }

    #[inline(always)]
    pub fn blank(simd: S, materials: &'a Materials) -> Self {
        Self {
            materials,
            material: MaterialIds { bits: uint(simd, 0) },
            surface: SurfacePoint::blank(simd),
            unperturbed_normal: Vec3::zero(simd),
            scattering_normal: Vec3::zero(simd),
            attributes: None,
            wo: Vec3::zero(simd),
            ior_scale: float(simd, 1.0),
            active: no_lanes(simd),
        }
    }

    /// As [`new`](Self::new), but in place. The bounce loop uses this, since a point is slow to clear and to copy.
    #[inline(always)]
    pub fn move_to(
        &mut self,
        geometry: &Geometry,
        ray: &Ray<S>,
        hit: &Hit<S>,
        material: MaterialIds<S>,
        active: Mask<S>,
    ) {
        self.material = material;
        self.active = active;
        self.wo = -ray.direction;
        self.ior_scale = float(self.simd(), 1.0);
        self.attributes = None;
        if self.has(MaterialFlags::NEEDS_ATTRIBUTES).any_true() {
            self.attributes = Some(SurfaceAttributes::blank(self.simd()));
        }
        geometry.surface_at(ray, hit, active, &mut self.surface, &mut self.attributes);
        self.unperturbed_normal = self.surface.shading_normal;
        if self.has(MaterialFlags::PERTURBS_NORMAL).any_true() {
            self.perturb_normal();
        }
        self.scattering_normal = self.surface.shading_normal;
    }

    /// Makes the [`incidence`](Self::incidence) [fit](Incidence::fitted_to) these lobes.
    #[inline(always)]
    pub fn fit_to(&mut self, lobes: Lobes) {
        if lobes != Lobes::DIFFUSE {
            self.scattering_normal = self.incidence().fitted_to(lobes).normal;
        }
    }

    #[inline(always)]
    pub fn simd(&self) -> S {
        self.wo.simd
    }

    /// The active lanes whose material has a flag.
    #[inline(always)]
    pub fn has(&self, flag: MaterialFlags) -> Mask<S> {
        self.material.have(flag) & self.active
    }

    #[inline(always)]
    pub fn has_rare(&self, flag: RareFlags) -> Mask<S> {
        self.materials.have_rare(self.material, flag) & self.active
    }

    #[inline(always)]
    pub fn incidence(&self) -> Incidence<S> {
        let SurfacePoint { shading_normal, geometric_normal, front_face, .. } = self.surface;
        Incidence {
            wo: self.wo,
            normal: self.scattering_normal,
            shading_normal,
            unperturbed_normal: self.unperturbed_normal,
            is_perturbed: self.has(MaterialFlags::PERTURBS_NORMAL),
            geometric_normal,
            front_face,
            active: self.active,
        }
    }

    #[inline(always)]
    pub(super) fn parameter(&self, slot: Slot) -> Parameter<S> {
        self.materials.parameter(self.material, slot)
    }

    /// A parameter's factor, times its texture.
    #[inline(always)]
    pub(super) fn color(&self, slot: Slot) -> Color<S> {
        let Parameter { factor, texture } = self.parameter(slot);
        match &self.attributes {
            Some(attributes) => factor * self.look_up(texture, self.texture_point(attributes)),
            None => factor,
        }
    }

    #[inline(always)]
    pub(super) fn scalar(&self, slot: Slot) -> Float<S> {
        self.color(slot).to_scalar()
    }

    /// A scalar from 0 to 1.
    #[inline(always)]
    pub(super) fn fraction(&self, slot: Slot) -> Float<S> {
        self.scalar(slot).saturate()
    }

    /// The directions of a normal map's red and green. They are zero unless the material needs attributes.
    #[inline(always)]
    pub(super) fn tangents(&self) -> [Vec3<S>; 2] {
        if let Some(attributes) = &self.attributes { attributes.tangents } else { [Vec3::zero(self.simd()); 2] }
    }

    #[inline(always)]
    pub(super) fn texture_point(&self, attributes: &SurfaceAttributes<S>) -> TexturePoint<S> {
        let SurfacePoint { position, clearance, .. } = self.surface;
        let SurfaceAttributes { uv, vertex_color, vertex_alpha, more_uvs, .. } = *attributes;
        TexturePoint { position, clearance, u: uv.u, v: uv.v, vertex_color, vertex_alpha, more_uvs }
    }

    /// It is white where there is no texture.
    #[inline(always)]
    pub(super) fn look_up(&self, texture: TextureIds<S>, at: TexturePoint<S>) -> Color<S> {
        self.materials.textures.evaluate(texture, &at, texture.exist() & self.active)
    }
}
