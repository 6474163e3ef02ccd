//! What happens to a block of paths at surfaces of one kind: emission, light sampling, scattering and roulette.

use super::sight::Sight;
use super::{Arrival, Path};
use crate::World;
use crate::light::{LightSample, share};
use crate::material::{Bsdf, EMITS, Kind, Response, Scatter, Site, TRANSMITS, WithBsdf, has};
use crate::sampling::{Decision, Sampler, warp};
use crate::scene::Shade;
use crate::shape::Ray;
use crate::simd::*;

/// A path plays roulette once its throughput is below this, and survivors are raised to it.
const ROULETTE_BELOW: f32 = 0.25;

pub struct Shaded<S: Simd> {
    pub path: Path<S>,
    /// For each kind of light, what it adds if its shadow ray is clear, and the lanes that have one.
    pub lights: [(Vec3<S>, Mask<S>); 2],
    pub goes_on: Mask<S>,
    pub ends: Mask<S>,
}

/// The shadow rays go to the slots from `slot`.
#[inline(always)]
pub fn shade<S: Simd>(
    world: &World,
    kind: Kind,
    Arrival { mut path, hit, material }: Arrival<S>,
    active: Mask<S>,
    (shadows, slot): (&mut [Option<Sight<S>>; 2], usize),
) -> Shaded<S> {
    let World { geometry, materials, settings, .. } = world;
    let (simd, nowhere) = (material.simd, Mask::splat(material.simd, false));
    let mut lights = [(Vec3::zero(simd), nowhere); 2];
    let mut site = Site::new(geometry, materials, path.ray, hit, material, active);
    if settings.shade != Shade::Path {
        path.radiance = outlined!(simd, false_color(world, &site, path.sampler));
        return Shaded { path, lights, goes_on: nowhere, ends: active };
    }

    let glowing = has(material, EMITS) & active;
    if glowing.any_true() {
        path.radiance += outlined!(simd, {
            let shared = glowing & path.density.simd_gt(0.0);
            let light_density = world.local.density(geometry, path.ray, path.receiver_normal, hit, shared);
            (path.throughput * site.emission() * share(path.density, light_density)).only(glowing)
        });
    }

    let scatters = active & path.depth.simd_lt(settings.max_bounces);
    if !kind.is_diffuse() {
        site.keep_reflection_outside();
    }
    let receiver_normal = site.surface.normal.only(!has(material, TRANSMITS));
    let mut samples = [None; 2];
    if kind.takes_light_samples() {
        samples = sample_lights(world, &site, &path, receiver_normal, scatters);
    }
    let Some((scatter, responses)) = kind.apply(&site, Scattering { path: &path, samples: &samples }) else {
        return Shaded { path, lights, goes_on: nowhere, ends: active };
    };

    for class in 0..2 {
        if let (Some(sample), Some(shadows)) = (&samples[class], &mut shadows[class]) {
            let Response { value, density } = responses[class];
            let light = path.throughput * value * sample.weight * share(sample.density, density);
            let asked = scatters & light.largest().simd_gt(0.0);
            lights[class] = (light, asked);
            let (ray, reach) = shadow_ray(&site, sample);
            shadows.submit(slot, ray, reach, (path.sampler, path.depth), asked);
        }
    }

    let mut path = Path {
        ray: site.surface.leave(scatter.direction),
        throughput: path.throughput * scatter.weight,
        depth: path.depth + 1,
        density: scatter.density,
        receiver_normal,
        index_ratio: path.index_ratio * scatter.index_ratio,
        ..path
    };
    let goes_on = roulette(&mut path, scatters);
    Shaded { path, lights, goes_on, ends: active & !goes_on }
}

#[inline(always)]
fn sample_lights<S: Simd>(
    world: &World,
    site: &Site<S>,
    path: &Path<S>,
    normal: Vec3<S>,
    active: Mask<S>,
) -> [Option<LightSample<S>>; 2] {
    let (simd, mut samples) = (site.simd(), [None; 2]);
    if world.local.is_sampled() {
        samples[0] = Some(outlined!(simd, {
            let (from, point) = (site.surface.origin(active), path.sampler.draw(Decision::LocalLight, path.depth));
            world.local.sample((&world.geometry, &world.materials), from, normal, point, active)
        }));
    }
    if world.distant.is_sampled() {
        samples[1] =
            Some(outlined!(simd, world.distant.sample(path.sampler.draw(Decision::DistantLight, path.depth), active)));
    }
    samples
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

struct Scattering<'a, S: Simd> {
    path: &'a Path<S>,
    samples: &'a [Option<LightSample<S>>; 2],
}

impl<S: Simd> WithBsdf<S> for Scattering<'_, S> {
    type Output = (Scatter<S>, [Response<S>; 2]);

    #[inline(always)]
    fn with<B: Bsdf<S>>(self, bsdf: B) -> Self::Output {
        let mut responses = [Response::none(self.path.depth.simd); 2];
        for class in 0..2 {
            if let Some(sample) = &self.samples[class] {
                responses[class] = bsdf.evaluate(sample.direction);
            }
        }
        (bsdf.sample(self.path.sampler.draw(Decision::Scatter, self.path.depth)), responses)
    }
}

/// Returns the paths that go on. The chance has no cap below 1, which would give a bright room unbounded variance.
#[inline(always)]
fn roulette<S: Simd>(path: &mut Path<S>, active: Mask<S>) -> Mask<S> {
    // The dimming on entering glass is undone on leaving it, so it does not count.
    let chance = (path.throughput.largest() * path.index_ratio.squared() * (1.0 / ROULETTE_BELOW)).at_most(1.0);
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
