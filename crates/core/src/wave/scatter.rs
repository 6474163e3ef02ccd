//! One bounce, on a surface or in a medium: sample the lights, ask the BSDF, queue the shadow rays, and turn the path.

use std::sync::Arc;

use super::Setup;
use super::direct::{self, ShadowRays};
use super::endings::Endings;
use super::guiding::Guidance;
use super::journal::Journal;
use super::meeting::Approach;
use super::merge::Merge;
use super::passes::Passes;
use super::path::{History, Path, RayPayload};
use super::roulette::Roulette;
use super::sort::Block;
use crate::batch::Batch;
use crate::bsdf::{BsdfAnswer, BsdfNumbers, BsdfQuery, BsdfSample};
use crate::bvh::RayQuery;
use crate::film::Pass;
use crate::guide::site_class;
use crate::interior::{InteriorIds, Interiors};
use crate::light::{LightSample, Receivers, distant_odds};
use crate::medium::MediumIds;
use crate::plan::{LightPlan, Plan};
use crate::ray::Ray;
use crate::sampling::{Decision, camera_share, power_heuristic};
use crate::simd::*;

/// The place of the guide's direction in a query. The others are those of the shadow rays.
const GUIDED: usize = 3;

/// What light paths and camera paths must know of a vertex to meet there.
pub struct Site<S: Simd> {
    pub position: Vec3<S>,
    /// The geometric normal on the side that the path has come from. It is zero in a medium.
    pub normal: Vec3<S>,
    pub clearance: Float<S>,
    /// Whether it scatters light from behind too.
    pub transmits: Mask<S>,
    /// It is `None` on a surface.
    pub medium: Option<MediumIds<S>>,
}

/// Where a block of paths scatters.
pub trait Vertex<S: Simd> {
    fn site(&self) -> Site<S>;

    /// It does not if all its lobes are specular.
    fn takes_light_samples(&self) -> bool;

    /// Whether it has a lobe that is wide enough for a guide to be of use.
    fn takes_guide(&self) -> bool;

    /// The point from which lights are sampled, and its normal. That is zero if it takes light from all sides.
    fn receiver(&self) -> (Vec3<S>, Vec3<S>);

    /// Whether any lane uses [`BsdfNumbers::more`].
    fn needs_more_numbers(&self) -> bool;

    fn answer(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>);

    /// The same, for a path that comes from a light.
    fn answer_for_light(&self, query: &BsdfQuery<S>, answer: &mut BsdfAnswer<S>);

    /// Whether a light path can take the ways through it that a camera path can.
    fn is_reversible(&self) -> bool;

    /// Whether any lane may have a shading normal that is not its geometric one.
    fn may_be_tilted(&self) -> bool;

    /// The lanes in which a camera that lies in this direction sees through the vertex.
    fn is_culled_from(&self, direction: Vec3<S>) -> Mask<S>;

    /// Where a ray along `direction` starts if shading normals are ignored, and what it starts in.
    fn leave_true_surface(&self, direction: Vec3<S>) -> (Vec3<S>, InteriorIds<S>);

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
    /// Those of the samples that are under way, if they meet light paths.
    pub batches: &'w [Arc<Batch>],
    pub journal: &'w mut Option<Journal>,
}

impl<S: Simd> Shading<'_, '_, S> {
    #[inline(always)]
    pub fn count_photons(&mut self, photons: u32) {
        if let Some(journal) = self.journal {
            journal.photons += u64::from(photons);
        }
    }
}

/// Room for what a BSDF is given and what it answers, which would be slow to clear for each block.
pub struct Scratch<S: Simd> {
    pub numbers: BsdfNumbers<S>,
    pub answer: BsdfAnswer<S>,
}

impl<S: Simd> Scratch<S> {
    pub fn new(simd: S) -> Self {
        let zero = float(simd, 0.0);
        Self {
            numbers: BsdfNumbers { u: zero, v: zero, choice: zero, more: [zero; 4], wide: [zero; 3] },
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
    let Shading {
        setup, interiors, shadow_rays, passes, batches, journal, scratch: Scratch { numbers, answer }, ..
    } = shading;
    let Block { path, hit, active, continues, direct_light, notes, first_slot, .. } = block;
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

    let (site, approach, merge);
    let mut meeting = None;
    let mut photon = None;
    if let Some(plan) = &setup.plan.light_paths {
        site = vertex.site();
        approach = outlined!(position.simd, Approach::new(*setup, plan, &site, path, hit.distance, scatters));
        meeting = Some((plan, &site, &approach));
        if vertex.takes_light_samples() && !batches.is_empty() && approach.merges.any_true() {
            merge = outlined!(position.simd, Merge::find(*setup, plan, batches, &site, &approach, path));
            photon = merge.found.any_true().then_some(&merge);
        }
    }

    [numbers.u, numbers.v, numbers.choice] = path.sampler.draw(Decision::Scatter, path.depth);
    if vertex.needs_more_numbers() {
        outlined!(position.simd, numbers.more = path.sampler.draw(Decision::MoreScatter, path.depth));
    }
    let guidance;
    let mut guide = None;
    if let Some(plan) = &setup.plan.guide {
        let class = site_class(vertex.site().normal, vertex.takes_guide());
        guidance = outlined!(position.simd, Guidance::new(plan, position, class, numbers, scatters));
        guide = Some(&guidance);
    }
    let in_view = passes.in_view(path, *active);
    let query = BsdfQuery {
        directions: [
            light_samples[0].map(|sample| &sample.wi),
            light_samples[1].map(|sample| &sample.wi),
            photon.map(|photon| &photon.wi),
            guide.and_then(Guidance::direction),
        ],
        numbers,
        wants_albedo: in_view.is_some(),
    };
    vertex.answer(&query, answer);
    let mut factor = float(position.simd, 1.0);
    if let Some(guide) = guide {
        factor = outlined!(position.simd, guide.steer(&answer.values[GUIDED], &mut answer.sample));
    }
    if let Some(lanes) = in_view {
        let looks_on = scatters & answer.sample.is_specular() & answer.sample.weight.is_lit();
        passes.add(Pass::Albedo, path, (path.tint() * answer.albedo).to_columns(), lanes & !looks_on);
    }

    for class in [direct::LOCAL, direct::DISTANT] {
        let Some(sample) = light_samples[class] else { continue };
        let bsdf = &answer.values[class];
        let mut light = path.throughput * bsdf.f_cos * sample.weight * power_heuristic(sample.pdf, bsdf.pdf);
        let has_ray = scatters & light.is_lit();
        if has_ray.any_true() {
            if let Some((plan, ..)) = meeting {
                weigh_against_light_paths(
                    (*setup, plan),
                    path,
                    (class, sample, &position),
                    &bsdf.pdf,
                    &mut light,
                    has_ray,
                );
            }
            let (query, interior) = vertex.spawn_shadow_ray(sample);
            let payload = RayPayload { interior, ..path.payload(light) };
            direct_light[class] = shadow_rays.submit(interiors, (class, *first_slot), query, payload, has_ray);
        }
    }

    let sample = &answer.sample;
    if let Some((plan, site, approach)) = meeting {
        outlined!(position.simd, {
            if let Some(photon) = photon {
                let (light, advantage) = photon.light(*setup, plan, site, approach, &answer.values[direct::MEETING]);
                let payload = path.payload(path.throughput * light);
                let query = photon.shadow_ray(site, approach);
                let has_ray = payload.light.is_lit() & photon.found;
                direct_light[direct::MEETING] =
                    shadow_rays.submit(interiors, (direct::MEETING, *first_slot), query, payload, has_ray);
                *notes = [photon.path.bitcast(), photon.multiplicity, advantage];
            }
            if let Some(journal @ Journal { training: None, .. }) = journal {
                approach.record(journal, *setup, site, sample, scatters);
            }
            approach.leave(plan, site, path, sample, vertex.is_reversible());
        });
    }
    (path.ray, path.interior) = vertex.spawn_ray(sample);
    path.throughput *= sample.weight;
    path.eta *= sample.eta;
    path.pdf = sample.pdf;
    path.history.set(History::<S>::HAS_SPREAD, !sample.is_specular());
    let mut threshold = float(position.simd, setup.plan.roulette_threshold);
    if setup.plan.guide.is_some() || setup.plan.splitting.is_some() {
        let learned = if let Some(guide) = guide { guide.threshold(factor) } else { threshold };
        let learned = learned / path.weight_in_sample();
        // What is seen in a mirror should be as clean as what is seen directly.
        threshold = path.is_sharp().select(learned.at_most(Plan::CAUTIOUS.roulette_threshold), learned);
    }
    *continues = roulette.play(path, threshold, scatters);
    if let Some(Journal { training: Some(training), .. }) = journal {
        let class = site_class(vertex.site().normal, vertex.takes_guide());
        outlined!(position.simd, training.note_bounces(path, class, factor, *continues));
    }
    path.depth += 1;
}

/// Takes the light paths' share from the light of a sample that was drawn from `origin`.
#[inline(never)]
fn weigh_against_light_paths<S: Simd>(
    (setup, plan): (Setup, &LightPlan),
    path: &Path<S>,
    (class, sample, origin): (usize, &LightSample<S>, &Vec3<S>),
    bsdf_pdf: &Float<S>,
    light: &mut Color<S>,
    lanes: Mask<S>,
) {
    outlined!(origin.simd, {
        let strength = path.strength().only(lanes);
        let has_met = strength.simd_gt(0.0);
        if !has_met.any_true() {
            return;
        }
        let emitter = setup.scene.emitter(&plan.aim);
        let ray = Ray { origin: *origin, direction: sample.wi };
        let share = if class == direct::LOCAL {
            camera_share(emitter.local_odds(&ray, &sample.source, *bsdf_pdf, has_met), strength)
        } else {
            camera_share(distant_odds(sample.pdf).total(*bsdf_pdf), emitter.distant_strength(ray, strength))
        };
        *light = *light * share;
    })
}
