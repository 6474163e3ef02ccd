//! Shades a block of paths at surfaces of one kind.

use super::Setup;
use super::direct::ShadowSlots;
use super::passes::Passes;
use super::path::Path;
use super::roulette::Roulette;
use super::scatter::{Vertex, scatter};
use super::sort::Block;
use crate::bsdf::{BsdfAnswer, BsdfQuery, Incidence, Lobes, Radiance};
use crate::compiled::CompiledScene;
use crate::film::Pass;
use crate::light::{LightSample, Receivers};
use crate::material::{MaterialFlags, MaterialKind, Materials, RareFlags, ShadingPoint};
use crate::medium::MediumIds;
use crate::ray::{Hit, Ray};
use crate::sampling::{Decision, Sampler, power_heuristic, warp};
use crate::scene::Shade;
use crate::simd::*;

/// Total reflection can trap a path inside glass for good, which would darken it: by the shading normals in a smooth
/// mesh, or by the geometric ones in a bumpy ball. So paths inside change from one to the other after this many bounces.
const NORMAL_PERIOD: u32 = 16;
const _: () = assert!(NORMAL_PERIOD.is_power_of_two(), "it is tested as a bit of the depth");

/// A shadow ray starts from the curved surface once its cosine with the flat one is 0, and from the flat one above this.
const GRAZING: f32 = 0.1;

#[inline(always)]
pub fn shade<S: Simd>(
    setup: Setup,
    kind: MaterialKind,
    block: &mut Block<S>,
    shadow_rays: ShadowSlots<S>,
    passes: &mut Passes,
) {
    let CompiledScene { geometry, materials, .. } = setup.scene;
    let path = &mut block.path;
    let mut point = ShadingPoint::blank(materials, -path.ray.direction, block.material, block.active);
    point.locate(geometry, &path.ray, &block.hit);
    if passes.wants_first_hits(path, block.active) {
        passes.add(Pass::Normal, path, point.surface.shading_normal.to_columns(), block.active);
    }
    if setup.shot.settings.shade != Shade::Path {
        return path.add_light(outlined!(point.simd(), false_color(setup, &point, path.sampler)), block.active);
    }
    let glowing = point.has(MaterialFlags::EMITS);
    if glowing.any_true() {
        path.add_light(outlined!(point.simd(), weighted_emission(setup.scene, path, &point, block.hit)), glowing);
    }

    let lobes = kind.lobes::<S>();
    if lobes.is_empty() {
        return;
    }
    if lobes != Lobes::DIFFUSE {
        let surface = &mut point.surface;
        let is_flat = has_bits(path.depth, NORMAL_PERIOD) & !surface.front_face;
        surface.shading_normal = Vec3::select(is_flat, surface.geometric_normal, surface.shading_normal);
    }
    let vertex = SurfaceVertex { materials, kind, lobes, point: &point, incidence: point.incidence().fitted_to(lobes) };
    let roulette = Roulette::on_surface(setup, path);
    scatter(setup, &vertex, roulette, block, shadow_rays, passes);
}

/// The light that a surface adds to the paths that hit it, weighed against sampling it from their last vertex.
#[inline(always)]
fn weighted_emission<S: Simd>(scene: &CompiledScene, path: &Path<S>, point: &ShadingPoint<S>, hit: Hit<S>) -> Color<S> {
    let could_be_sampled = point.has(MaterialFlags::EMITS) & path.pdf.simd_gt(0.0);
    let receivers = Receivers::new(path.ray.origin, path.receiver_normal);
    let light_pdf =
        scene.local_lights().pdf_li(&receivers, path.ray.direction, hit, point.surface.front_face, could_be_sampled);
    let radiance = scene.materials.within_range(point.material, point.emission(), hit.distance);
    path.throughput * radiance * power_heuristic(path.pdf, light_pdf)
}

/// The pictures of `--shade normal` and `--shade target`.
#[inline(always)]
fn false_color<S: Simd>(setup: Setup, point: &ShadingPoint<S>, sampler: Sampler<S>) -> Color<S> {
    let simd = point.simd();
    let mut vector = point.surface.shading_normal;
    if setup.shot.settings.shade == Shade::Target {
        let space = setup.scene.space;
        let position = point
            .surface
            .position
            .fma(float(simd, (1.0 / space.scale) as f32), Vec3::splat(simd, space.origin.as_vec3()));
        vector += position + warp::cube_direction(sampler.draw(Decision::Scatter, uint(simd, 0)));
    }
    (Color::from_columns(&vector.to_columns(), 0) + Color::white(simd)) * float(simd, 0.5)
}

struct SurfaceVertex<'a, S: Simd> {
    materials: &'a Materials,
    kind: MaterialKind,
    lobes: Lobes,
    point: &'a ShadingPoint<'a, S>,
    incidence: Incidence<S>,
}

impl<S: Simd> Vertex<S> for SurfaceVertex<'_, S> {
    #[inline(always)]
    fn takes_light_samples(&self) -> bool {
        self.lobes.are_non_specular()
    }

    #[inline(always)]
    fn receiver(&self) -> (Vec3<S>, Vec3<S>) {
        let normal = self.incidence.normal.only(!self.point.material.have(MaterialFlags::TRANSMITS));
        (self.point.surface.ray_origin(self.point.active), normal)
    }

    #[inline(always)]
    fn needs_more_numbers(&self) -> bool {
        self.lobes.are_non_specular() && self.point.has_rare(RareFlags::ROUGH_SOLID).any_true()
    }

    #[inline(always)]
    fn answer(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>) {
        self.kind.answer::<S, Radiance>(self.point, &self.incidence, query, answer);
    }

    /// A shading normal may send the ray to the wrong side of the true surface. It is then folded back, which keeps its energy.
    #[inline(always)]
    fn spawn_ray(&self, wi: Vec3<S>) -> Ray<S> {
        let surface = &self.point.surface;
        let reflects = wi.dot(self.incidence.normal).simd_gt(0.0);
        let height = wi.dot(surface.geometric_normal);
        let wrong_side = height.simd_gt(0.0) ^ reflects;
        Ray {
            origin: surface.ray_origin(reflects),
            direction: surface.geometric_normal.fma((height * -2.0).only(wrong_side), wi),
        }
    }

    /// A coarse mesh would shadow itself in steps where the light grazes it, so there the ray starts from the curved surface.
    /// It still ends at the point that was sampled.
    #[inline(always)]
    fn spawn_shadow_ray(&self, &LightSample { wi, t_max, .. }: &LightSample<S>) -> (Ray<S>, Float<S>) {
        let surface = &self.point.surface;
        let reflects = wi.dot(self.incidence.normal).simd_gt(0.0);
        let lift = wi.dot(surface.geometric_normal).fma(-1.0 / GRAZING, 1.0).saturate();
        let origin = surface.terminator_offset.fma(lift.only(reflects), surface.ray_origin(reflects));
        let shift = surface.ray_origin(self.point.active) - origin;
        let moved = shift.abs().max_component().simd_gt(t_max * ROUNDING);
        if !moved.any_true() {
            return (Ray { origin, direction: wi }, t_max);
        }
        let span = wi.fma(t_max, shift);
        (Ray { origin, direction: Vec3::select(moved, span.normalize(), wi) }, moved.select(span.length(), t_max))
    }

    #[inline(always)]
    fn medium_along(&self, direction: Vec3<S>, before: MediumIds<S>) -> MediumIds<S> {
        if !self.materials.any_has_rare(RareFlags::BOUNDS_MEDIA) {
            return before;
        }
        let surface = &self.point.surface;
        let crosses = direction.dot(surface.geometric_normal).simd_lt(0.0);
        self.materials.medium_after(self.point.material, surface.front_face ^ crosses, before)
    }
}
