//! Lights within the scene: glowing primitives, and points.

use std::f32::consts::FRAC_1_PI;

use super::hierarchy::LightHierarchy;
use super::tree::{ByIntensity, Receivers};
use super::{EmissionPdf, EmissionSample, LightSample};
use crate::geometry::Geometry;
use crate::material::{MaterialFlags, Materials, RareFlags, ShadingPoint, resolve_material};
use crate::ray::{Hit, Ray};
use crate::sampling::warp;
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
    fn radiance_at<S: Simd>(self, ray: &Ray<S>, hit: &Hit<S>, active: Mask<S>) -> Color<S> {
        outlined!(hit.distance.simd, {
            let material = resolve_material(self.geometry, self.materials, *ray, *hit, active);
            let point = ShadingPoint::new(self.geometry, self.materials, ray, hit, material, active);
            point.emission() * point.opacity().only_or(!self.materials.have_rare(material, RareFlags::PHANTOM), 1.0)
        })
    }
}

#[cfg_attr(not(test), allow(dead_code))]
impl LocalLights<'_> {
    /// Chooses a light and a point on it with the first three numbers, and a direction with the others. A lamp's range is not
    /// applied, since it depends on where the ray ends.
    #[inline(always)]
    pub fn sample_le<S: Simd>(
        self,
        [u, v, choice]: [Float<S>; 3],
        direction_numbers: [Float<S>; 3],
        active: Mask<S>,
    ) -> EmissionSample<S> {
        let Self { hierarchy, geometry, materials } = self;
        let (light, pmf) = hierarchy.choose(geometry, ByIntensity, choice, u.to_bits(), active);
        let light = Hit { distance: float(u.simd, 0.0), ..light };
        let (position, normal) = geometry.sample_area(light, [u, v], active);
        let (area_pdf, points) = geometry.area_pdf(light, normal, active);
        let material = geometry.material(light);

        let [u, v, side] = direction_numbers;
        let from_front = !material.have(MaterialFlags::TWO_SIDED) | side.simd_lt(0.5);
        let by_cosine = Basis::around(normal.flip_unless(from_front)).transform(warp::cosine_hemisphere(u, v));
        let direction = Vec3::select(points, warp::sphere(u, v), by_cosine).normalize();
        let pdf =
            EmissionPdf { position: pmf * area_pdf, direction: self.direction_pdf(light, normal, direction, points) };

        let looking_back = Ray { origin: position, direction: -direction };
        let on_surface = self.radiance_at(&looking_back, &light, active & !points) * direction.dot(normal).abs();
        let emitted = Color::select(points, materials.plain_emission(material, direction, points).0, on_surface);
        let surface = ShadingPoint::new(geometry, materials, &looking_back, &light, material, active).surface;
        let origin = Vec3::select(points, position, surface.ray_origin(active));
        let joint_pdf = pdf.position * pdf.direction;
        EmissionSample {
            ray: Ray { origin, direction },
            weight: (emitted / joint_pdf).only(active & joint_pdf.simd_gt(TINY)),
            pdf,
        }
    }

    /// The pdfs with which [`sample_le`](Self::sample_le) sends a ray along `direction` from a point of a light. `normal` is
    /// the geometric normal of its front.
    #[inline(always)]
    pub fn pdf_le<S: Simd>(
        self,
        light: Hit<S>,
        normal: Vec3<S>,
        direction: Vec3<S>,
        active: Mask<S>,
    ) -> EmissionPdf<S> {
        let (pmf, is_light) = self.hierarchy.pmf(self.geometry, ByIntensity, light, active);
        let (area_pdf, points) = self.geometry.area_pdf(light, normal, active);
        EmissionPdf {
            position: (pmf * area_pdf).only(is_light),
            direction: self.direction_pdf(light, normal, direction, points),
        }
    }

    #[inline(always)]
    fn direction_pdf<S: Simd>(self, light: Hit<S>, normal: Vec3<S>, direction: Vec3<S>, points: Mask<S>) -> Float<S> {
        let cos = direction.dot(normal);
        let two_sided = self.geometry.material(light).have(MaterialFlags::TWO_SIDED);
        two_sided.select(cos.abs() * 0.5, cos.at_least(0.0)).only_or(!points, 0.25) * FRAC_1_PI
    }
}
