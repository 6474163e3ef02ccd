//! What happens to a block of paths at surfaces of one kind: emission, light sampling, scattering and roulette.

use super::passes::Passes;
use super::sight::{Cargo, Sight};
use super::{Arrival, Path};
use crate::World;
use crate::bvh::Hit;
use crate::film::Pass;
use crate::geometry::Surface;
use crate::light::{LightSample, share};
use crate::material::{BOUNDS_MEDIA, Bsdf, EMITS, Kind, Response, Site, TRANSMITS, WithBsdf, has};
use crate::sampling::{Decision, Sampler, warp};
use crate::scene::Shade;
use crate::shape::Ray;
use crate::simd::*;

/// Total reflection can trap a path inside glass for good, which would darken it: by the shading normals in a smooth
/// mesh, or by the true ones in a bumpy ball. So paths inside change from one to the other after this many bounces.
/// It is tested as a bit of the depth, so it must be a power of two.
const LINGERING: u32 = 16;
/// The scene's own medium may have no end, and then a path that it does not absorb wanders off for good. So past this many
/// bounces, its chance of being alive there falls as one over their number.
const WANDERING: f32 = 8.0;
/// Where nothing absorbs, roulette on the throughput ends no path. So from this depth on, paths are thinned out at each
/// power of two, which bounds their mean length and darkens nothing.
const LONG_PATH: u32 = 1024;
/// The share that goes on then in a medium. Much of the light of milk has come a long way, so it is the most that keeps
/// the cost of each doubling the same: the chance of still being inside falls with the square root of the depth.
const SURVIVAL_IN_MEDIA: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// That elsewhere.
const SURVIVAL: f32 = 0.25;

#[derive(Clone, Copy)]
pub struct Shaded<S: Simd> {
    pub path: Path<S>,
    kind: Kind,
    arrival: Arrival<S>,
    /// For each kind of light, what it adds if its shadow ray is clear, and the lanes that have one.
    pub lights: [(Vec3<S>, Mask<S>); 2],
    pub goes_on: Mask<S>,
    pub ends: Mask<S>,
}

impl<S: Simd> Shaded<S> {
    /// The paths end unless shading sends them on.
    #[inline(always)]
    pub fn start(&mut self, kind: Kind, arrival: Arrival<S>, active: Mask<S>) {
        (self.kind, self.arrival) = (kind, arrival);
        let nowhere = Mask::splat(active.token(), false);
        (self.lights[0].1, self.lights[1].1, self.goes_on, self.ends) = (nowhere, nowhere, nowhere, active);
    }

    pub fn new(path: Path<S>) -> Self {
        let (nowhere, zero) = (Mask::splat(path.depth.simd, false), Vec3::zero(path.depth.simd));
        let arrival = Arrival {
            hit: Hit { distance: zero.x, primitive: path.depth, instance: path.depth },
            material: path.depth,
        };
        Self { path, kind: Kind::Sky, arrival, lights: [(zero, nowhere); 2], goes_on: nowhere, ends: nowhere }
    }
}

/// Works in place, since a block of paths is slow to copy. The shadow rays go to the slots from `slot`.
#[inline(always)]
pub fn shade<S: Simd>(
    world: &World,
    block: &mut Shaded<S>,
    (shadows, slot): (&mut [Option<Sight<S>>; 2], usize),
    passes: &mut Passes,
) {
    let World { geometry, materials, settings, local, distant, .. } = world;
    let (kind, Arrival { hit, material }) = (block.kind, block.arrival);
    let (simd, path, active) = (material.simd, &mut block.path, block.ends);
    let mut site = Site::in_medium(materials, path.ray, hit.distance, material, active);
    if kind != Kind::Medium {
        site.settle(geometry, &path.ray, &hit);
    }
    let has_first_hits = passes.are_wanted() && (active & path.depth.simd_eq(0)).any_true();
    if has_first_hits && kind != Kind::Medium {
        passes.add(Pass::Normal, path, &site.surface.normal, active);
    }
    if settings.shade != Shade::Path {
        path.radiance = outlined!(simd, false_color(world, &site, path.sampler));
        return;
    }

    let glowing = has(material, EMITS) & active;
    if glowing.any_true() {
        path.radiance += outlined!(simd, {
            let shared = glowing & path.density.simd_gt(0.0);
            let light_density =
                local.density(geometry, path.ray, path.receiver_normal, hit, !site.surface.front, shared);
            let radiance = materials.within_range(material, site.emission(), hit.distance);
            (path.throughput * radiance * share(path.density, light_density)).only(glowing)
        });
    }

    let scatters = active & path.depth.simd_lt(settings.max_bounces);
    if !kind.is_diffuse() {
        let lingering = has(path.depth, LINGERING) & !site.surface.front;
        site.surface.normal = Vec3::select(lingering, site.surface.facing, site.surface.normal);
        site.keep_reflection_outside();
    }
    path.receiver_normal = site.surface.normal.only(!has(material, TRANSMITS));
    let sampled =
        [kind.takes_light_samples() && local.is_sampled(), kind.takes_light_samples() && distant.is_sampled()];
    let (near, far);
    let mut samples = [None; 2];
    if sampled[0] {
        let point = path.sampler.draw(Decision::LocalLight, path.depth);
        near = local.sample((geometry, materials), site.surface.origin(active), path.receiver_normal, point, scatters);
        samples[0] = Some(&near);
    }
    if sampled[1] {
        far = distant.sample(path.sampler.draw(Decision::DistantLight, path.depth), scatters);
        samples[1] = Some(&far);
    }

    let (sampler, depth, medium) = (path.sampler, path.depth, path.medium);
    let mut roulette_below = float(simd, world.roulette_below);
    if kind == Kind::Medium {
        let rising = (to_float(depth) * (1.0 / WANDERING))
            .only(medium.simd_eq(materials.scene_medium) & depth.simd_gt(WANDERING as u32));
        roulette_below = rising.at_least(roulette_below);
    }
    let mut survival = float(simd, 1.0);
    if depth.simd_ge(LONG_PATH).any_true() {
        survival = outlined!(simd, long_path_survival(world, kind, site.surface.position, depth));
    }
    let passes = has_first_hits.then_some(passes);
    let surface = &site.surface;
    kind.apply(&site, Scattering { block, surface, samples, scatters, roulette_below, survival, passes });

    for class in 0..2 {
        if let (Some(sample), Some(shadows)) = (samples[class], &mut shadows[class])
            && block.lights[class].1.any_true()
        {
            let (ray, reach) = shadow_ray(&site, sample);
            let ((light, asked), medium) = (block.lights[class], medium_along(world, &site, ray, medium));
            shadows.submit(slot, ray, reach, Cargo { light, sampler, depth, medium }, asked);
        }
    }
    if materials.any_has(BOUNDS_MEDIA) {
        block.path.medium = medium_along(world, &site, block.path.ray, medium);
    }
}

/// The highest chance with which paths go on: see [`LONG_PATH`].
#[inline(always)]
fn long_path_survival<S: Simd>(world: &World, kind: Kind, position: Vec3<S>, depth: Uint<S>) -> Float<S> {
    let is_thinned = depth.simd_ge(LONG_PATH) & (depth & (depth - 1)).simd_eq(0);
    // A medium that has leaked out of an open mesh has no end, and few paths come back from it.
    let is_near = position.abs().largest().simd_le(2.0 * world.extent());
    let in_medium = is_near & Mask::splat(depth.simd, kind == Kind::Medium);
    float(depth.simd, SURVIVAL_IN_MEDIA).only_or(in_medium, SURVIVAL).only_or(is_thinned, 1.0)
}

/// The medium of a ray that leaves the site, for a path that came in `before`.
#[inline(always)]
fn medium_along<S: Simd>(world: &World, site: &Site<S>, ray: Ray<S>, before: Uint<S>) -> Uint<S> {
    if !world.materials.any_has(BOUNDS_MEDIA) {
        return before;
    }
    let crosses = ray.direction.dot(site.surface.facing).simd_lt(0.0);
    world.materials.medium_after(site.handle, site.surface.front ^ crosses, before)
}

/// A ray that starts elsewhere than where the light was sampled from must still end at the same point.
#[inline(always)]
fn shadow_ray<S: Simd>(site: &Site<S>, &LightSample { direction, reach, .. }: &LightSample<S>) -> (Ray<S>, Float<S>) {
    let origin = site.surface.shadow_origin(direction);
    let shift = site.surface.origin(site.active) - origin;
    let moved = shift.abs().largest().simd_gt(reach * ROUNDING);
    if !moved.any_true() {
        return (Ray { origin, direction }, reach);
    }
    let span = direction.fma(reach, shift);
    (Ray { origin, direction: Vec3::select(moved, span.normalize(), direction) }, moved.select(span.length(), reach))
}

/// The part of shading that depends on the BSDF: weighs the light samples, and sends the paths on.
struct Scattering<'a, 'w, S: Simd> {
    block: &'a mut Shaded<S>,
    surface: &'a Surface<S>,
    samples: [Option<&'a LightSample<S>>; 2],
    scatters: Mask<S>,
    roulette_below: Float<S>,
    survival: Float<S>,
    passes: Option<&'a mut Passes<'w>>,
}

impl<S: Simd> WithBsdf<S> for Scattering<'_, '_, S> {
    #[inline(always)]
    fn with<B: Bsdf<S>>(self, bsdf: B) {
        let Shaded { path, lights, goes_on, ends, .. } = self.block;
        if let Some(passes) = self.passes {
            passes.add(Pass::Albedo, path, &(path.throughput * bsdf.albedo()), *ends);
        }
        for class in 0..2 {
            if let Some(sample) = self.samples[class] {
                let Response { value, density } = bsdf.evaluate(sample.direction);
                let light = path.throughput * value * sample.weight * share(sample.density, density);
                lights[class] = (light, self.scatters & light.largest().simd_gt(0.0));
            }
        }
        let scatter = bsdf.sample(path.sampler.draw(Decision::Scatter, path.depth));
        path.ray = self.surface.leave(scatter.direction);
        path.throughput *= scatter.weight;
        path.index_ratio *= scatter.index_ratio;
        path.density = scatter.density;
        *goes_on = roulette(path, self.roulette_below, self.survival, self.scatters);
        *ends &= !*goes_on;
        path.depth += 1;
    }
}

/// Paths whose throughput is `below` a level are ended or raised to it. Returns those that go on.
/// `survival` caps the chance. It is nearly always 1, since a lower cap gives a bright room unbounded variance.
#[inline(always)]
fn roulette<S: Simd>(path: &mut Path<S>, below: Float<S>, survival: Float<S>, active: Mask<S>) -> Mask<S> {
    // The dimming on entering glass is undone on leaving it, so it does not count.
    let chance = (path.throughput.largest() * path.index_ratio.squared() * (1.0 / below)).at_most(survival);
    if !(chance.simd_lt(1.0) & active).any_true() {
        return active;
    }
    let [u] = path.sampler.draw(Decision::Roulette, path.depth);
    path.throughput = path.throughput / chance;
    active & u.simd_lt(chance)
}

/// The pictures of `--shade normal` and `--shade target`.
#[inline(always)]
fn false_color<S: Simd>(world: &World, site: &Site<S>, sampler: Sampler<S>) -> Vec3<S> {
    let (simd, space) = (site.simd(), world.space);
    let mut vector = site.surface.normal;
    if world.settings.shade == Shade::Target {
        let origin = Vec3::splat(simd, space.origin.as_vec3().to_array());
        let position = site.surface.position.fma(float(simd, (1.0 / space.scale) as f32), origin);
        vector += position + warp::cube_direction(sampler.draw(Decision::Scatter, uint(simd, 0)));
    }
    (vector + Vec3::one(simd)) * float(simd, 0.5)
}
