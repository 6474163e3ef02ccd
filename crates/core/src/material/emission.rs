//! The light that a material gives off.

use bytemuck::{Pod, Zeroable};

use super::kinds::principled;
use super::slot::{COMMON, FIRST_OWN, Slot, parameters};
use super::table::Parameter;
use super::{MaterialFlags, MaterialKind, Materials, RareFlags, ShadingPoint};
use crate::geometry::{MaterialId, MaterialIds};
use crate::scene::Spot;
use crate::simd::*;
use crate::texture::CompiledInput;

parameters! {
    /// Only the materials that stand for lamps have this.
    pub(super) struct LampSlots { inverse_range }
}

/// Emission along w is scaled by saturate(w · axis + offset)².
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SpotRow {
    pub axis: [f32; 3],
    pub offset: f32,
}

impl SpotRow {
    pub(super) const ALL_ROUND: Self = Self { axis: [0.0; 3], offset: 1.0 };

    /// The falloff that `KHR_lights_punctual` gives. Its limit on the slope would dim the middle of a narrow beam, so
    /// this one is as high as single precision allows.
    pub(super) fn new(spot: Spot) -> Self {
        let [inner, outer] = [spot.inner, spot.outer].map(|angle| libm::cos(angle.to_radians()));
        let slope = 1.0 / (inner - outer).max(1e-6);
        Self { axis: (spot.direction.normalize() * slope).as_vec3().into(), offset: (-outer * slope) as f32 }
    }
}

impl Materials {
    pub fn emission(&self, id: MaterialId) -> CompiledInput {
        self.row(id, COMMON.emission)
    }

    pub fn spot(&self, id: MaterialId) -> SpotRow {
        bytemuck::cast(self.row(id, COMMON.spot))
    }

    /// The radiance that leaves along `direction`, without its texture or a coat, and the lanes that have a texture.
    #[inline(always)]
    pub fn plain_emission<S: Simd>(
        &self,
        ids: MaterialIds<S>,
        direction: Vec3<S>,
        front_face: Mask<S>,
    ) -> (Color<S>, Mask<S>) {
        let Parameter { factor: mut radiance, texture } = self.parameter(ids, COMMON.emission);
        if self.has_spots {
            let spot = self.columns(ids, COMMON.spot);
            let axis = Vec3::from_columns(&spot, column_of!(SpotRow.axis));
            let ramp = (direction.dot(axis) + spot[column_of!(SpotRow.offset)]).saturate();
            let smoothing = ramp.fma(-2.0, 3.0).only_or(self.have_rare(ids, RareFlags::SMOOTHSTEP), 1.0);
            radiance = radiance * (ramp.squared() * smoothing);
        }
        (radiance.only(front_face | ids.have(MaterialFlags::TWO_SIDED)), texture.exist())
    }

    /// What is left of a lamp's `radiance` at a distance, by its range.
    #[inline(always)]
    pub fn within_range<S: Simd>(&self, ids: MaterialIds<S>, radiance: Color<S>, distance: Float<S>) -> Color<S> {
        if !self.any_has_rare(RareFlags::RANGED) {
            return radiance;
        }
        radiance * fading(self.inverse_range(ids), distance)
    }

    /// It is 0 for a lamp whose light has no end.
    #[inline(always)]
    pub fn inverse_range<S: Simd>(&self, ids: MaterialIds<S>) -> Float<S> {
        self.parameter(ids, LampSlots::at(FIRST_OWN).inverse_range)
            .factor
            .r
            .only(self.have_rare(ids, RareFlags::RANGED))
    }
}

/// The share of a lamp's light that gets this far.
#[inline(always)]
pub fn fading<S: Simd>(inverse_range: Float<S>, distance: Float<S>) -> Float<S> {
    (inverse_range * distance).squared().one_minus_squared().at_least(0.0)
}

impl<S: Simd> ShadingPoint<'_, S> {
    /// The radiance along `wo`.
    #[inline(always)]
    pub fn emission(&self) -> Color<S> {
        let (mut radiance, textured) = self.materials.plain_emission(self.material, self.wo, self.surface.front_face);
        if let Some(attributes) = &self.attributes
            && textured.any_true()
        {
            radiance *= self.look_up(self.parameter(COMMON.emission).texture, self.texture_point(attributes));
        }
        let coated = self.has_rare(RareFlags::COATED_EMISSION) & self.material.are(MaterialKind::Principled);
        if coated.any_true() {
            let point = ShadingPoint { active: coated, ..*self };
            radiance = radiance * principled::coat_transmittance(&point).only_or(coated, 1.0);
        }
        radiance
    }
}
