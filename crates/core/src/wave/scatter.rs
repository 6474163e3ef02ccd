//! One bounce, on a surface or in a medium: sample the lights, ask the BSDF, queue the shadow rays, and turn the path.

use super::Setup;
use super::direct::{self, ShadowSlots};
use super::passes::Passes;
use super::roulette::Roulette;
use super::sort::Block;
use crate::bsdf::{BsdfAnswer, BsdfNumbers, BsdfQuery};
use crate::film::Pass;
use crate::light::{LightSample, Receivers};
use crate::medium::MediumIds;
use crate::ray::Ray;
use crate::sampling::{Decision, power_heuristic};
use crate::simd::*;

/// Where a block of paths scatters.
pub trait Vertex<S: Simd> {
    /// It does not if all its lobes are specular.
    fn takes_light_samples(&self) -> bool;

    /// The point from which lights are sampled, and its normal. That is zero if it takes light from all sides.
    fn receiver(&self) -> (Vec3<S>, Vec3<S>);

    /// Whether any lane uses [`BsdfNumbers::more`].
    fn needs_more_numbers(&self) -> bool;

    fn answer(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>);

    fn spawn_ray(&self, wi: Vec3<S>) -> Ray<S>;

    /// The ray to a light, and its `t_max`.
    fn spawn_shadow_ray(&self, sample: &LightSample<S>) -> (Ray<S>, Float<S>);

    /// The medium of a ray that leaves along `direction`, for a path that came in `before`.
    fn medium_along(&self, direction: Vec3<S>, before: MediumIds<S>) -> MediumIds<S>;
}

#[inline(always)]
pub fn scatter<S: Simd>(
    setup: Setup,
    vertex: &impl Vertex<S>,
    roulette: Roulette<S>,
    block: &mut Block<S>,
    mut shadow_rays: ShadowSlots<S>,
    passes: &mut Passes,
) {
    let Block { path, active, continues, direct_light, .. } = block;
    let scatters = *active & path.depth.simd_lt(setup.shot.settings.max_bounces);
    let (position, normal) = vertex.receiver();
    path.receiver_normal = normal;

    // The samples are large, so they stay where they are made.
    let (local, distant);
    let mut light_samples = [None; 2];
    if vertex.takes_light_samples() && setup.scene.light_hierarchy.is_sampled() {
        let numbers = path.sampler.draw(Decision::LocalLight, path.depth);
        local = setup.scene.local_lights().sample_li(&Receivers::new(position, normal), numbers, scatters);
        light_samples[direct::LOCAL] = Some(&local);
    }
    if vertex.takes_light_samples() && setup.scene.distant_lights.is_sampled() {
        distant = setup.scene.distant_lights.sample_li(path.sampler.draw(Decision::DistantLight, path.depth), scatters);
        light_samples[direct::DISTANT] = Some(&distant);
    }

    let [u, v, choice] = path.sampler.draw(Decision::Scatter, path.depth);
    let more = if vertex.needs_more_numbers() {
        outlined!(u.simd, path.sampler.draw(Decision::MoreScatter, path.depth))
    } else {
        [float(u.simd, 0.0); 4]
    };
    let query = BsdfQuery {
        directions: [light_samples[0].map(|sample| &sample.wi), light_samples[1].map(|sample| &sample.wi)],
        numbers: BsdfNumbers { u, v, choice, more },
        wants_albedo: passes.wants_first_hits(path, *active),
    };
    let mut answer = BsdfAnswer::black(u.simd);
    vertex.answer(&query, &mut answer);
    if query.wants_albedo {
        passes.add(Pass::Albedo, path, (path.throughput * answer.albedo).to_columns(), *active);
    }

    for class in [direct::LOCAL, direct::DISTANT] {
        let Some(sample) = light_samples[class] else { continue };
        let bsdf = &answer.values[class];
        let light = path.throughput * bsdf.f_cos * sample.weight * power_heuristic(sample.pdf, bsdf.pdf);
        let has_ray = scatters & light.is_lit();
        if has_ray.any_true() {
            let (ray, t_max) = vertex.spawn_shadow_ray(sample);
            let mut payload = path.payload(light);
            payload.medium = vertex.medium_along(ray.direction, path.medium);
            direct_light[class] = shadow_rays.submit(class, ray, t_max, payload, has_ray);
        }
    }

    let sample = &answer.sample;
    path.ray = vertex.spawn_ray(sample.wi);
    path.medium = vertex.medium_along(path.ray.direction, path.medium);
    path.throughput *= sample.weight;
    path.eta *= sample.eta;
    path.pdf = sample.pdf;
    *continues = roulette.play(path, scatters);
    path.depth += 1;
}
