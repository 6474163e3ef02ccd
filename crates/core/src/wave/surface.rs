//! Shades a block of paths at surfaces of one kind.

use super::Setup;
use super::deposit::{self, Chunk};
use super::endings::Surroundings;
use super::path::Path;
use super::roulette::Roulette;
use super::scatter::{Shading, Site, Vertex, scatter};
use super::sort::Block;
use crate::bsdf::{BsdfAnswer, BsdfQuery, BsdfSample, Importance, Lobes, Radiance};
use crate::bvh::RayQuery;
use crate::compiled::CompiledScene;
use crate::film::Pass;
use crate::geometry::SurfacePoint;
use crate::interior::InteriorIds;
use crate::light::{LightSample, Receivers};
use crate::material::{MaterialFlags, MaterialKind, RareFlags, ShadingPoint};
use crate::ray::{Hit, Ray};
use crate::sampling::{Decision, Sampler, camera_share, power_heuristic, warp};
use crate::scene::Shade;
use crate::simd::*;

/// Few paths that will get out by themselves make more total reflections in a row than this.
const LONG_RUN: u32 = 6;

/// A ray starts from the curved surface once its cosine with the flat one is 0, and from the flat one above this.
const GRAZING: f32 = 0.1;
/// It gets there along `wo`, as if that had at least this cosine.
const LEAST_RISE: f32 = 0.25;

/// Shades a block of camera paths. `point` is room for the shading point.
#[inline(always)]
pub fn shade<S: Simd>(shading: &mut Shading<S>, kind: MaterialKind, point: &mut ShadingPoint<S>, block: &mut Block<S>) {
    let Shading { setup, ref passes, .. } = *shading;
    let path = &mut block.path;
    point.move_to(&setup.scene.geometry, &path.ray, &block.hit, block.material, block.active);
    let in_view = passes.in_view(path, block.active);
    if setup.shot.settings.shade == Shade::Path {
        let glowing = point.has(MaterialFlags::EMITS);
        if glowing.any_true() {
            path.add_light(outlined!(point.simd(), weighted_emission(setup, path, point, block.hit)), glowing);
        }
        if !kind.lobes::<S>().is_empty() {
            let vertex = SurfaceVertex::new(shading, kind, point, block);
            scatter(shading, &vertex, Roulette::on_surface(&block.path), block);
        }
    } else {
        path.add_light(outlined!(point.simd(), false_color(setup, point, path.sampler)), block.active);
    }
    if let Some(lanes) = in_view {
        let looks_on = block.continues & block.path.is_sharp();
        shading.passes.add(Pass::Normal, &block.path, point.surface.shading_normal.to_columns(), lanes & !looks_on);
    }
}

/// The same, for light paths.
#[inline(never)]
pub fn shade_for_light<S: Simd>(
    shading: &mut Shading<S>,
    chunk: &mut Chunk,
    kind: MaterialKind,
    point: &mut ShadingPoint<S>,
    block: &mut Block<S>,
) {
    outlined!(point.simd(), {
        let CompiledScene { geometry, materials, .. } = shading.setup.scene;
        point.move_to(geometry, &block.path.ray, &block.hit, block.material, block.active);
        let vertex = SurfaceVertex::new(shading, kind, point, block);
        // A camera path may find the other part of a mix here.
        if vertex.takes_light_samples() || materials.any_has_rare(RareFlags::MIX) {
            let transparent = vertex.point.has(MaterialFlags::TRANSPARENT);
            let mut opacity = float(transparent.token(), 1.0);
            if transparent.any_true() {
                opacity = vertex.point.opacity().only_or(transparent, 1.0).at_least(TINY);
            }
            let photons = chunk.leave_photons(&vertex.site(), &block.path, opacity, block.active);
            shading.count_photons(photons);
        }
        if !vertex.lobes.is_empty() {
            deposit::scatter(shading, chunk, &vertex, Roulette::on_surface(&block.path), block);
        }
    })
}

/// Light that got into a real solid can get out again, but shading normals may reflect it totally for ever, which would darken
/// the solid. So a long run of such reflections goes by the geometric normal half of the time.
#[inline(always)]
fn free_trapped_light<S: Simd>(kind: MaterialKind, point: &mut ShadingPoint<S>, path: &mut Path<S>) {
    let is_trapped = path.history.count_total_reflections(point.may_trap_light(kind)).simd_gt(LONG_RUN);
    if is_trapped.any_true() {
        outlined!(point.simd(), {
            let [u] = path.sampler.draw(Decision::Facet, path.depth);
            point.shade_flat(is_trapped & u.simd_lt(0.5));
        });
    }
}

/// A coarse mesh would shadow itself in steps where light grazes it, so such rays start from the curved surface that its normals
/// describe (Hanika 2021, "Hacking the Shadow Terminator"). They get there by going this far back along the ray that came, since
/// that way is known to be free.
#[inline(always)]
fn retreat<S: Simd>(point: &ShadingPoint<S>, free_length: Float<S>) -> Float<S> {
    let rise = point.wo.dot(point.surface.geometric_normal).at_least(LEAST_RISE);
    (point.surface.bulge / rise).at_least(0.0).at_most(free_length * 0.5)
}

/// The light that a surface adds to the paths that hit it, weighed against sampling it from their last vertex, and
/// against light paths.
#[inline(always)]
fn weighted_emission<S: Simd>(setup: Setup, path: &Path<S>, point: &ShadingPoint<S>, hit: Hit<S>) -> Color<S> {
    let scene = setup.scene;
    let could_be_sampled = point.has(MaterialFlags::EMITS) & path.pdf.simd_gt(0.0);
    let receivers = Receivers::new(path.ray.origin, path.receiver_normal);
    let light_pdf =
        scene.local_lights().pdf_li(&receivers, path.ray.direction, hit, point.surface.front_face, could_be_sampled);
    let radiance = scene.materials.within_range(point.material, point.emission(), hit.distance);
    let mut weight = power_heuristic(path.pdf, light_pdf);
    let strength = path.strength_against_hits().only(point.has(MaterialFlags::EMITS));
    if let Some(plan) = &setup.plan.light_paths
        && strength.simd_gt(0.0).any_true()
    {
        weight *= camera_share(
            scene.emitter(&plan.aim).local_odds(&path.ray, &hit, path.pdf, strength.simd_gt(0.0)),
            strength,
        );
    }
    path.throughput * radiance * weight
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
    kind: MaterialKind,
    lobes: Lobes,
    point: &'a ShadingPoint<'a, S>,
    /// What is on the side of `wo`, and what is on the other.
    interior: InteriorIds<S>,
    beyond: InteriorIds<S>,
    /// It is there if any mesh is smooth.
    retreat: Option<Float<S>>,
}

impl<'a, S: Simd> SurfaceVertex<'a, S> {
    /// Completes the point with what its surroundings and its path say.
    #[inline(always)]
    fn new<'m: 'a>(
        shading: &Shading<S>,
        kind: MaterialKind,
        point: &'a mut ShadingPoint<'m, S>,
        block: &mut Block<S>,
    ) -> Self {
        let interior = block.path.interior;
        let mut surroundings = Surroundings::plain(interior, block.hit.distance);
        if block.ending.exist().any_true() {
            shading.endings.correct(block.ending, &mut surroundings);
            point.ior_scale = surroundings.ior_scale;
            point.surface.clearance = point.surface.clearance.at_least(surroundings.gap);
        }
        free_trapped_light(kind, point, &mut block.path);
        let lobes = kind.lobes::<S>();
        point.fit_to(lobes);
        let is_smooth = shading.setup.scene.geometry.has_normals;
        let retreat = if is_smooth { Some(retreat(point, surroundings.free_length)) } else { None };
        Self { kind, lobes, point, interior, beyond: surroundings.beyond, retreat }
    }

    /// Where a ray along `wi` starts. Light sampling and scattering share this, so both find the same light.
    #[inline(always)]
    fn origin(&self, wi: Vec3<S>, reflects: Mask<S>, is_specular: Mask<S>) -> Vec3<S> {
        let surface = &self.point.surface;
        let origin = surface.ray_origin(reflects);
        let Some(retreat) = self.retreat else { return origin };
        let grazing = wi.dot(surface.geometric_normal).fma(-1.0 / GRAZING, 1.0).saturate();
        self.point.wo.fma((retreat * grazing).only(reflects & !is_specular), origin)
    }
}

impl<S: Simd> Vertex<S> for SurfaceVertex<'_, S> {
    #[inline(always)]
    fn site(&self) -> Site<S> {
        let SurfacePoint { position, geometric_normal, clearance, .. } = self.point.surface;
        let transmits = self.point.material.have(MaterialFlags::TRANSMITS);
        Site { position, normal: geometric_normal, clearance, transmits, medium: None }
    }

    #[inline(always)]
    fn takes_light_samples(&self) -> bool {
        self.lobes.are_non_specular()
    }

    #[inline(always)]
    fn takes_guide(&self) -> bool {
        self.lobes.contains(Lobes::DIFFUSE)
    }

    #[inline(always)]
    fn receiver(&self) -> (Vec3<S>, Vec3<S>) {
        let normal = self.point.incidence().normal.only(!self.point.material.have(MaterialFlags::TRANSMITS));
        (self.point.surface.ray_origin(self.point.active), normal)
    }

    #[inline(always)]
    fn needs_more_numbers(&self) -> bool {
        self.lobes.are_non_specular() && self.point.has_rare(RareFlags::ROUGH_SOLID).any_true()
    }

    #[inline(always)]
    fn answer(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>) {
        self.kind.answer::<S, Radiance>(self.point, query, answer);
    }

    #[inline(always)]
    fn answer_for_light(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>) {
        self.kind.answer::<S, Importance>(self.point, query, answer);
    }

    /// The book's scaled metal turns every ray the same way, whichever end it comes from.
    #[inline(always)]
    fn is_reversible(&self) -> bool {
        self.kind != MaterialKind::ScaledMetal
    }

    #[inline(always)]
    fn may_be_tilted(&self) -> bool {
        self.retreat.is_some() || self.point.has(MaterialFlags::PERTURBS_NORMAL).any_true()
    }

    #[inline(always)]
    fn is_culled_from(&self, direction: Vec3<S>) -> Mask<S> {
        let surface = &self.point.surface;
        self.point.has_rare(RareFlags::CULLS_BACK)
            & (surface.front_face ^ direction.dot(surface.geometric_normal).simd_gt(0.0))
    }

    #[inline(always)]
    fn leave_true_surface(&self, direction: Vec3<S>) -> (Vec3<S>, InteriorIds<S>) {
        let reflects = direction.dot(self.point.surface.geometric_normal).simd_gt(0.0);
        (self.point.surface.ray_origin(reflects), InteriorIds::select(reflects, self.interior, self.beyond))
    }

    /// A shading normal may send a specular ray to the wrong side of the true surface. It is then folded back, which keeps its
    /// energy. Any other ray keeps the direction that its pdf describes, and may meet the surface again.
    #[inline(always)]
    fn spawn_ray(&self, sample: &BsdfSample<S>) -> (Ray<S>, InteriorIds<S>) {
        let geometric_normal = self.point.surface.geometric_normal;
        let is_specular = sample.is_specular();
        let reflects = self.point.incidence().reflects(sample.wi, is_specular);
        let height = sample.wi.dot(geometric_normal);
        let folds = is_specular & (height.simd_gt(0.0) ^ reflects);
        let direction = geometric_normal.fma((height * -2.0).only(folds), sample.wi);
        let ray = Ray { origin: self.origin(sample.wi, reflects, is_specular), direction };
        (ray, InteriorIds::select(reflects, self.interior, self.beyond))
    }

    /// The ray may start elsewhere than the light was sampled from. It still ends at the point that was sampled.
    #[inline(always)]
    fn spawn_shadow_ray(&self, &LightSample { wi, t_max, .. }: &LightSample<S>) -> (RayQuery<S>, InteriorIds<S>) {
        let reflects = self.point.incidence().reflects(wi, no_lanes(wi.simd));
        let interior = InteriorIds::select(reflects, self.interior, self.beyond);
        let origin = self.origin(wi, reflects, no_lanes(wi.simd));
        let shift = self.point.surface.ray_origin(self.point.active) - origin;
        let moved = shift.abs().max_component().simd_gt(t_max * ROUNDING);
        let mut query = RayQuery::new(Ray { origin, direction: wi }, t_max);
        if moved.any_true() {
            let span = wi.fma(t_max, shift);
            query.ray.direction = Vec3::select(moved, span.normalize(), wi);
            query.t_max = moved.select(span.length(), t_max);
        }
        (query, interior)
    }
}
