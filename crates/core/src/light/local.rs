//! Lights within the scene: glowing primitives, and points.

use super::LightSample;
use super::hierarchy::LightHierarchy;
use super::tree::Receivers;
use crate::geometry::Geometry;
use crate::material::{MaterialFlags, Materials, RareFlags, ShadingPoint, resolve_material};
use crate::ray::{Hit, Ray};
use crate::simd::*;

/// The lights of a hierarchy, with the geometry and the materials that it refers to.
#[derive(Clone, Copy)]
pub struct LocalLights<'a> {
    pub hierarchy: &'a LightHierarchy,
    pub geometry: &'a Geometry,
    pub materials: &'a Materials,
}

impl LocalLights<'_> {
    /// Chooses a light for each receiver, and a point on it.
    #[inline(always)]
    pub fn sample_li<S: Simd>(
        self,
        receivers: &Receivers<S>,
        [u, v, choice]: [Float<S>; 3],
        active: Mask<S>,
    ) -> LightSample<S> {
        outlined!(u.simd, {
            let Self { hierarchy, geometry, materials } = self;
            let origin = receivers.position;
            let (light, pmf) = hierarchy.choose(geometry, *receivers, choice, origin.x.to_bits(), active);
            let active = active & pmf.simd_gt(0.0);
            let (sample, points) = geometry.sample_direction(origin, light, [u, v], active);
            let active = active & sample.pdf.simd_gt(0.0);

            let material = geometry.material(light);
            let (mut radiance, textured) = materials.plain_emission(material, -sample.wi, sample.front_face);
            let coated = materials.have_rare(material, RareFlags::COATED_EMISSION);
            let varied = (textured | coated | material.have(MaterialFlags::TRANSPARENT)) & active;
            if varied.any_true() {
                let ray = Ray { origin, direction: sample.wi };
                radiance = Color::select(
                    varied,
                    self.radiance_at(&ray, &Hit { distance: sample.distance, ..light }, varied),
                    radiance,
                );
            }
            let pdf = sample.pdf * pmf;
            let weight = materials.within_range(material, radiance, sample.distance) / pdf;
            let can_be_hit = !(points | materials.have_rare(material, RareFlags::PHANTOM));
            LightSample {
                wi: sample.wi,
                t_max: sample.t_max,
                weight: weight.only(active & pdf.simd_gt(TINY)),
                pdf: pdf.only_or(can_be_hit, f32::INFINITY),
                source: Hit { distance: sample.distance, ..light },
            }
        })
    }

    /// The pdf with which [`sample_li`](Self::sample_li) chooses the point that a ray from the receivers has hit.
    #[inline(always)]
    pub fn pdf_li<S: Simd>(
        self,
        receivers: &Receivers<S>,
        wi: Vec3<S>,
        hit: Hit<S>,
        front_face: Mask<S>,
        active: Mask<S>,
    ) -> Float<S> {
        let (pmf, is_light) = self.hierarchy.pmf(self.geometry, *receivers, hit, active);
        let ray = Ray { origin: receivers.position, direction: wi };
        (self.geometry.direction_pdf(ray, hit, front_face, active) * pmf).only(is_light)
    }

    /// What a light sends back along a ray that has hit it, with its textures and its opacity.
    #[inline(never)]
    pub(super) fn radiance_at<S: Simd>(self, ray: &Ray<S>, hit: &Hit<S>, active: Mask<S>) -> Color<S> {
        outlined!(hit.distance.simd, {
            let material = resolve_material(self.geometry, self.materials, *ray, *hit, active);
            let point = ShadingPoint::new(self.geometry, self.materials, ray, hit, material, active);
            point.emission() * point.opacity().only_or(!self.materials.have_rare(material, RareFlags::PHANTOM), 1.0)
        })
    }
}
