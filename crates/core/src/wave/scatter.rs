//! One bounce, on a surface or in a medium: sample the lights, ask the BSDF, queue the shadow rays, and turn the path.

use super::Setup;
use super::direct::{self, ShadowRays};
use super::endings::Endings;
use super::passes::Passes;
use super::path::RayPayload;
use super::roulette::Roulette;
use super::sort::Block;
use crate::bsdf::{BsdfAnswer, BsdfNumbers, BsdfQuery, BsdfSample};
use crate::bvh::RayQuery;
use crate::film::Pass;
use crate::interior::{InteriorIds, Interiors};
use crate::light::{LightSample, Receivers};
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

    /// The ray along a sampled direction, and what it starts in.
    fn spawn_ray(&self, sample: &BsdfSample<S>) -> (Ray<S>, InteriorIds<S>);

    /// The same, for the ray to a light.
    fn spawn_shadow_ray(&self, sample: &LightSample<S>) -> (RayQuery<S>, InteriorIds<S>);
}

/// What shading needs of the rest of the wave.
pub struct Shading<'w, 'a, S: Simd> {
    pub setup: Setup<'a>,
    pub interiors: &'w Interiors<'a>,
    pub endings: &'w Endings,
    pub shadow_rays: &'w mut ShadowRays<'a, S>,
    pub passes: &'w mut Passes<'a>,
    pub scratch: &'w mut Scratch<S>,
}

/// Room for what a BSDF is given and what it answers, which would be slow to clear for each block.
pub struct Scratch<S: Simd> {
    numbers: BsdfNumbers<S>,
    answer: BsdfAnswer<S>,
}

impl<S: Simd> Scratch<S> {
    pub fn new(simd: S) -> Self {
        let zero = float(simd, 0.0);
        Self {
            numbers: BsdfNumbers { u: zero, v: zero, choice: zero, more: [zero; 4] },
            answer: BsdfAnswer::black(simd),
        }
    }
}

#[inline(always)]
pub fn scatter<S: Simd>(
    shading: &mut Shading<S>,
    vertex: &impl Vertex<S>,
    roulette: Roulette<S>,
    block: &mut Block<S>,
) {
    let Shading { setup, interiors, shadow_rays, passes, scratch: Scratch { numbers, answer }, .. } = shading;
    let Block { path, active, continues, direct_light, first_slot, .. } = block;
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

    [numbers.u, numbers.v, numbers.choice] = path.sampler.draw(Decision::Scatter, path.depth);
    if vertex.needs_more_numbers() {
        outlined!(position.simd, numbers.more = path.sampler.draw(Decision::MoreScatter, path.depth));
    }
    let query = BsdfQuery {
        directions: [light_samples[0].map(|sample| &sample.wi), light_samples[1].map(|sample| &sample.wi)],
        numbers,
        wants_albedo: passes.wants_first_hits(path, *active),
    };
    vertex.answer(&query, answer);
    if query.wants_albedo {
        passes.add(Pass::Albedo, path, (path.throughput * answer.albedo).to_columns(), *active);
    }

    for class in [direct::LOCAL, direct::DISTANT] {
        let Some(sample) = light_samples[class] else { continue };
        let bsdf = &answer.values[class];
        let light = path.throughput * bsdf.f_cos * sample.weight * power_heuristic(sample.pdf, bsdf.pdf);
        let has_ray = scatters & light.is_lit();
        if has_ray.any_true() {
            let (query, interior) = vertex.spawn_shadow_ray(sample);
            let payload = RayPayload { interior, ..path.payload(light) };
            direct_light[class] = shadow_rays.submit(interiors, (class, *first_slot), query, payload, has_ray);
        }
    }

    let sample = &answer.sample;
    (path.ray, path.interior) = vertex.spawn_ray(sample);
    path.throughput *= sample.weight;
    path.eta *= sample.eta;
    path.pdf = sample.pdf;
    *continues = roulette.play(path, scatters);
    path.depth += 1;
}
