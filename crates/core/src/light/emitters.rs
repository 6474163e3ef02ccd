//! Finds the primitives that glow, and how much.

use std::f32::consts::PI;

use glam::Vec3A;

use super::cluster::LightBounds;
use crate::color::brightness;
use crate::geometry::{Geometry, MaterialId, Primitive};
use crate::material::{MaterialFlags, Materials, RareFlags, ShadingPoint};
use crate::ray::{Hit, Ray};
use crate::sampling::{Decision, Sampler};
use crate::shape::triangle;
use crate::simd::*;
use crate::texture::TextureId;

/// A texture may glow between the points at which it was probed, so no primitive gets less than this fraction of the mean.
const LEAST_FRACTION: f32 = 0.02;

/// The glowing ones among `primitives`, in their own space, with their ids as entries. `instance` is one that shows them.
pub fn sources(
    geometry: &Geometry,
    materials: &Materials,
    primitives: impl Iterator<Item = u32>,
    instance: u32,
) -> Vec<LightBounds> {
    let replacement = geometry.material_override(instance as usize);
    let mut sources = Vec::new();
    let mut textured = Vec::new();
    for id in primitives {
        let material = replacement.unwrap_or(geometry.own_material(id));
        let Some(mut source) =
            is_sampled(materials, material).then(|| unit_source(geometry, materials, id, material)).flatten()
        else {
            continue;
        };
        let emission = materials.emission(material);
        if emission.texture != TextureId::NONE {
            textured.push((sources.len(), source));
        }
        source.intensity *= brightness(emission.factor.into());
        sources.push(source);
    }
    let glows = SimdLevel::best().run(MeanGlows { geometry, materials, instance, sources: &textured });
    let least = LEAST_FRACTION * (glows.iter().sum::<f32>() / glows.len() as f32).max(1e-6);
    for ((index, bare), glow) in textured.iter().zip(glows) {
        sources[*index].intensity = bare.intensity * glow.max(least);
    }
    sources
}

/// Whether light sampling aims at surfaces of this material.
pub fn is_sampled(materials: &Materials, material: MaterialId) -> bool {
    material.has(MaterialFlags::EMITS) && !materials.has_rare(material, RareFlags::UNSAMPLED)
}

/// A primitive as a source of radiance 1, unless it has no area.
fn unit_source(geometry: &Geometry, materials: &Materials, id: u32, material: MaterialId) -> Option<LightBounds> {
    let bounds = geometry.bounds(id);
    let entry = id;
    let (center, radius, normal, intensity) = match geometry.primitive(id) {
        Primitive::Sphere(sphere) => {
            let radius = sphere.radius;
            let spot = materials.spot(material);
            let axis = glam::Vec3::from(spot.axis);
            let spread = spot.offset;
            let intensity = if radius > 0.0 { PI * radius * radius } else { 1.0 };
            let depth = radius * (axis.length() + spread.abs());
            return Some(LightBounds {
                bounds,
                intensity,
                axis: axis.into(),
                spread,
                center: sphere.center().into(),
                radius,
                depth,
                entry,
            });
        }
        Primitive::Quad(quad) => {
            let [u, v] = quad.half_edges();
            let normal = glam::Vec3::from(quad.normal);
            (quad.center.into(), (u + v).length().max((u - v).length()), normal, 4.0 * u.cross(v).dot(normal).abs())
        }
        Primitive::Triangle([a, b, c]) => {
            let center = a + (b - a + c - a) / 3.0;
            let normal = triangle::normal([a, b, c])?;
            let radius = [a, b, c].map(|corner| corner.distance(center)).into_iter().fold(0.0, f32::max);
            (center, radius, normal, (b - a).as_dvec3().cross((c - a).as_dvec3()).length() as f32 / 2.0)
        }
    };
    let (axis, spread) = if material.has(MaterialFlags::TWO_SIDED) { (Vec3A::ZERO, 1.0) } else { (normal.into(), 0.0) };
    Some(LightBounds { bounds, intensity, axis, spread, center: center.into(), radius, depth: 0.0, entry })
}

/// Measures the mean brightness of textured sources at sixteen points each.
struct MeanGlows<'a> {
    geometry: &'a Geometry,
    materials: &'a Materials,
    instance: u32,
    sources: &'a [(usize, LightBounds)],
}

impl Kernel for MeanGlows<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<f32> {
        let to_world = self.geometry.instance_to_world(self.instance as usize);
        let [u, v] = Sampler::new(uint(simd, 0), lane_numbers(simd)).draw(Decision::LocalLight, uint(simd, 0));
        let everywhere = all_lanes(simd);
        let mut glows = Vec::new();
        for (_, source) in self.sources {
            let outward = self.geometry.outward(source.entry);
            let viewpoint = to_world.transform_point3a(source.center + Vec3A::from(outward) * (4.0 * source.radius));
            let origin = Vec3::splat(simd, viewpoint);
            let target = Hit { distance: u, primitive: uint(simd, source.entry), instance: uint(simd, self.instance) };
            let (sample, _) = self.geometry.sample_direction(origin, target, [u, v], everywhere);
            let ray = Ray { origin, direction: sample.wi };
            let hit = Hit { distance: sample.distance, ..target };
            let point =
                ShadingPoint::new(self.geometry, self.materials, &ray, &hit, self.geometry.material(hit), everywhere);
            let glow = point.emission().mean();
            glows.push(glow.at_least(0.0).to_array().iter().sum::<f32>() / LANES as f32);
        }
        glows
    }
}
