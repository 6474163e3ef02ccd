//! Finds the primitives that glow, and how much.

use std::f32::consts::PI;

use glam::Vec3A;

use super::cluster::Source;
use crate::bvh::Hit;
use crate::color::brightness;
use crate::geometry::{Geometry, Primitive};
use crate::material::{EMITS, Materials, Site, TWO_SIDED, UNSAMPLED};
use crate::sampling::{Decision, Sampler};
use crate::shape::{Ray, quad, sphere, triangle};
use crate::simd::*;

/// A texture may glow between the points at which it was probed, so no primitive gets less than this share of the mean.
const LEAST_SHARE: f32 = 0.02;

/// The glowing ones among `primitives`, in their own space, with their ids as entries. `instance` is one that shows them.
pub fn sources(
    geometry: &Geometry,
    materials: &Materials,
    primitives: impl Iterator<Item = u32>,
    instance: u32,
) -> Vec<Source> {
    let replacement = geometry.material_override(instance as usize);
    let (mut sources, mut textured) = (Vec::new(), Vec::new());
    for id in primitives {
        let handle = replacement.unwrap_or(geometry.own_material(id));
        if let Some(mut source) = (handle & EMITS != 0 && !materials.one_has(handle, UNSAMPLED))
            .then(|| outline(geometry, materials, id, handle))
            .flatten()
        {
            let (factor, texture) = materials.emission(handle);
            if texture > 0 {
                textured.push((sources.len(), source));
            }
            source.intensity *= brightness(factor);
            sources.push(source);
        }
    }
    let glows = SimdLevel::best().run(Probe { geometry, materials, instance, sources: &textured });
    let least = LEAST_SHARE * (glows.iter().sum::<f32>() / glows.len() as f32).max(1e-6);
    for ((index, bare), glow) in textured.iter().zip(glows) {
        sources[*index].intensity = bare.intensity * glow.max(least);
    }
    sources
}

/// A primitive as a source of radiance 1, unless it has no area.
fn outline(geometry: &Geometry, materials: &Materials, id: u32, handle: u32) -> Option<Source> {
    let (bounds, entry) = (geometry.bounds(id), id);
    let (center, radius, normal, intensity) = match geometry.primitive(id) {
        Primitive::Sphere(row) => {
            let ((center, radius), (axis, spread)) = (sphere::center_and_radius(row), materials.beam(handle));
            let intensity = if radius > 0.0 { PI * radius * radius } else { 1.0 };
            let depth = radius * (axis.length() + spread.abs());
            return Some(Source {
                bounds,
                intensity,
                axis: axis.into(),
                spread,
                center: center.into(),
                radius,
                depth,
                entry,
            });
        }
        Primitive::Quad(row) => {
            let [center, normal, u, v] = quad::outline(row);
            (center, (u + v).length().max((u - v).length()), normal, 4.0 * u.cross(v).dot(normal).abs())
        }
        Primitive::Triangle([a, b, c]) => {
            let (center, normal) = (a + (b - a + c - a) / 3.0, triangle::normal([a, b, c])?);
            let radius = [a, b, c].map(|corner| corner.distance(center)).into_iter().fold(0.0, f32::max);
            (center, radius, normal, (b - a).as_dvec3().cross((c - a).as_dvec3()).length() as f32 / 2.0)
        }
    };
    let (axis, spread) = if handle & TWO_SIDED == 0 { (normal.into(), 0.0) } else { (Vec3A::ZERO, 1.0) };
    Some(Source { bounds, intensity, axis, spread, center: center.into(), radius, depth: 0.0, entry })
}

/// Measures the mean brightness of textured sources at sixteen points each.
struct Probe<'a> {
    geometry: &'a Geometry,
    materials: &'a Materials,
    instance: u32,
    sources: &'a [(usize, Source)],
}

impl Kernel for Probe<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<f32> {
        let (to_world, _) = self.geometry.placement(self.instance as usize);
        let [u, v] = Sampler::new(uint(simd, 0), lane_numbers(simd)).draw(Decision::LocalLight, uint(simd, 0));
        let (everywhere, mut glows) = (Mask::splat(simd, true), Vec::new());
        for (_, source) in self.sources {
            let outward = self.geometry.outward(source.entry);
            let viewpoint = to_world.transform_point3a(source.center + Vec3A::from(outward) * (4.0 * source.radius));
            let origin = Vec3::splat(simd, viewpoint.to_array());
            let target = Hit { distance: u, primitive: uint(simd, source.entry), instance: uint(simd, self.instance) };
            let (aim, _) = self.geometry.aim(origin, target, [u, v], everywhere);
            let (ray, hit) = (Ray { origin, direction: aim.direction }, Hit { distance: aim.distance, ..target });
            let handle = self.geometry.material(hit.primitive, hit.instance);
            let glow = Site::new(self.geometry, self.materials, ray, hit, handle, everywhere).emission().mean();
            glows.push(glow.at_least(0.0).to_array().iter().sum::<f32>() / LANES as f32);
        }
        glows
    }
}
