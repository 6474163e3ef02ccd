//! Tells before a render why its picture will be black or empty.

use std::collections::BTreeMap;

use crate::bvh::{RayQuery, Tracer};
use crate::compiled::CompiledScene;
use crate::film::{Pass, Tile};
use crate::learning::Pilot;
use crate::light::Receivers;
use crate::material::{MaterialFlags, ShadingPoint};
use crate::plan::Plan;
use crate::ray::{Ray, UNLIMITED};
use crate::sampling::{Decision, Sampler};
use crate::scene::{Bounds, Camera, Settings, Shade};
use crate::shot::{Shot, rays_around_camera};
use crate::simd::*;
use crate::wave::{Setup, render_quickly};

/// A thumbnail of this many pixels square shows whether anything is wrong.
const SIDE: u32 = 64;
const SAMPLES: u64 = 4;
const MOST_BOUNCES: u32 = 64;
/// After the exposure, this is 2 of sRGB's 255 steps.
const DARKEST_VISIBLE: f32 = 6e-4;
/// An object that spans less than this fraction of the frame can slip between the thumbnail's rays.
const EASILY_MISSED: f64 = 1.0 / 32.0;
/// The light is followed back from this many blocks of points in view.
const BLOCKS: u32 = 32;

/// The likely cause of a picture that is black or shows no object. Objects are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Diagnosis {
    #[error("the picture is black, since the scene has no light; add a lamp, a sun or an environment")]
    NoLight,
    #[error("the picture is black, since no lamp is in view and `max_bounces` is 0")]
    NoBounces,
    #[error("the picture is black: the camera is inside object {0}, and no light reaches it; move the camera out")]
    CameraInside(u32),
    #[error("the picture is black: the camera is shut in, and the light is outside; put a lamp in the room")]
    CameraShutIn,
    #[error("the picture is black: the lamps face away from all that is in view, or do not reach it; turn them round")]
    LampsFaceAway,
    #[error("the picture is black: the light is inside or behind object {0}, and so reaches nothing in view")]
    LightBlocked(u32),
    #[error(
        "the picture is black: all that is in view is black, or is a mirror or glass with nothing lit to show; \
         add an environment"
    )]
    NothingToMirror,
    #[error("the picture is nearly black, since its light is dim; try `--exposure {0}`")]
    TooDim(i32),
    #[error("the picture shows no object: the camera looks away from them, or they are smaller than a pixel")]
    NothingInView,
    #[error("the picture shows no object: all in view are outside the camera's `near` and `far` planes")]
    Clipped,
    #[error("the picture shows no object: all in view are fully transparent, or single-sided and seen from behind")]
    Invisible,
}

/// Whether a radiance shows as more than black at the shot's exposure.
fn is_visible(radiance: f32, settings: &Settings) -> bool {
    radiance * libm::exp2f(settings.exposure) >= DARKEST_VISIBLE
}

/// Nearly every pilot shows that all is well, and then this costs nothing.
pub fn diagnose(scene: &CompiledScene, shot: &Shot, pilot: &Pilot) -> Option<Diagnosis> {
    let has_scattered = pilot.rays_per_sample() > 1.0;
    if has_scattered && is_visible(shot.brightest(&pilot.halves[0]), &shot.settings) {
        return None;
    }
    let mut thumbnail = thumbnail_of(scene, shot, &shot.view);
    let (mut brightest, has_objects) = render(scene, &thumbnail);
    if !has_objects && !scene.object_bounds.is_empty() {
        return why_empty(scene, shot, &thumbnail);
    }
    if !shot.settings.transparent {
        thumbnail.settings.transparent = false;
        brightest = render(scene, &thumbnail).0;
    }
    let is_black = shot.settings.shade == Shade::Path && !is_visible(brightest, &shot.settings);
    is_black.then(|| why_black(scene, &thumbnail, brightest)).flatten()
}

/// A shot of the whole frame with few pixels, and with alpha.
fn thumbnail_of(scene: &CompiledScene, shot: &Shot, view: &Camera) -> Shot {
    let mut thumbnail = shot.thumbnail(scene, view, SIDE);
    let max_bounces = shot.settings.max_bounces.min(MOST_BOUNCES);
    thumbnail.settings = Settings { max_bounces, transparent: true, ..thumbnail.settings };
    thumbnail
}

/// The brightest radiance, and whether there is any alpha.
fn render(scene: &CompiledScene, thumbnail: &Shot) -> (f32, bool) {
    let setup = Setup { scene, shot: thumbnail, plan: &Plan::CAUTIOUS };
    let sums = render_quickly(setup, Tile { x: 0, y: 0, width: SIDE, height: SIDE }, 0..SAMPLES);
    let mut covered = sums.passes.first().into_iter().flat_map(|alpha| alpha.iter().step_by(Pass::Alpha.sums()));
    (thumbnail.brightest(&sums), covered.any(|&sum| sum > 0))
}

fn why_empty(scene: &CompiledScene, shot: &Shot, thumbnail: &Shot) -> Option<Diagnosis> {
    if Survey::of(scene, thumbnail).hits > 0 {
        return Some(Diagnosis::Invisible);
    }
    let unclipped = Camera { near: 0.0, far: f64::INFINITY, ..shot.view.clone() };
    if Survey::of(scene, &thumbnail_of(scene, shot, &unclipped)).hits > 0 {
        return Some(Diagnosis::Clipped);
    }
    let may_be_missed = |bounds: &Bounds| {
        let seen = shot.view.view_of(*bounds, shot.settings.aspect_ratio());
        let span = seen.map(|seen| bounds.size().length() / seen.frame_height);
        span.is_some_and(|span| (1.0 / f64::from(shot.settings.height)..EASILY_MISSED).contains(&span))
    };
    (!scene.object_bounds.iter().any(may_be_missed)).then_some(Diagnosis::NothingInView)
}

fn why_black(scene: &CompiledScene, thumbnail: &Shot, brightest: f32) -> Option<Diagnosis> {
    let has_lamps = scene.materials.any_has(MaterialFlags::EMITS);
    if brightest > 0.0 {
        let stops = -libm::log2f(brightest) - thumbnail.settings.automatic_exposure;
        return Some(Diagnosis::TooDim(stops.round() as i32));
    } else if !has_lamps && scene.distant_lights.is_black() {
        return Some(Diagnosis::NoLight);
    } else if thumbnail.settings.max_bounces == 0 {
        return Some(Diagnosis::NoBounces);
    }
    let Survey { hits, shining, lit, blockers, around } = Survey::of(scene, thumbnail);
    let blocker = blockers.into_iter().max_by_key(|&(_, count)| count).map(|(object, _)| object);
    let is_enclosed = !around.contains(&0);
    match blocker {
        // A medium that hides the sky has a warning of its own.
        _ if hits == 0 || scene.summary().medium_hides_the_sky => None,
        _ if lit > 0 => Some(Diagnosis::NothingToMirror),
        _ if is_enclosed && around == [around[0]; LANES] && blocker.is_none_or(|object| object == around[0]) => {
            Some(Diagnosis::CameraInside(around[0]))
        }
        _ if is_enclosed && !has_lamps => Some(Diagnosis::CameraShutIn),
        Some(object) => Some(Diagnosis::LightBlocked(object)),
        None if shining == 0 && scene.light_hierarchy.is_sampled() => Some(Diagnosis::LampsFaceAway),
        None => Some(Diagnosis::NothingToMirror),
    }
}

/// What becomes of rays from the camera, and of rays from what they hit to the lights.
#[derive(Default)]
struct Survey {
    hits: u32,
    /// The points on lights that shine towards a hit, and those of them that nothing hides.
    shining: u32,
    lit: u32,
    /// How many each object hides.
    blockers: BTreeMap<u32, u32>,
    /// The objects that lie all ways from the camera, or 0.
    around: [u32; LANES],
}

impl Survey {
    fn of(scene: &CompiledScene, thumbnail: &Shot) -> Self {
        SimdLevel::best().run(Surveyor { scene, thumbnail })
    }
}

struct Surveyor<'a> {
    scene: &'a CompiledScene,
    thumbnail: &'a Shot,
}

impl Kernel for Surveyor<'_> {
    type Output = Survey;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Survey {
        let CompiledScene { geometry, materials, bvh, light_hierarchy, distant_lights, .. } = self.scene;
        let Shot { camera, settings, .. } = self.thumbnail;
        let all = all_lanes(simd);
        let mut tracer = Tracer::new(simd, bvh, geometry, false);
        let around =
            tracer.trace_block(&RayQuery::new(rays_around_camera(simd, camera, settings), float(simd, UNLIMITED)), all);
        let mut survey =
            Survey { around: std::array::from_fn(|lane| geometry.object_number(&around, lane)), ..Survey::default() };
        for block in 0..BLOCKS {
            let sampler = Sampler::new(uint(simd, 0), lane_numbers(simd) + block * LANES as u32);
            let [across, down, u, v] = sampler.draw(Decision::Camera, uint(simd, 0));
            let ray = camera.central_ray(across.fma(SIDE as f32, -0.5), down.fma(SIDE as f32, -0.5));
            let hit = tracer.trace_block(&RayQuery::new(ray, camera.t_max(ray.direction, all)), all);
            survey.hits += count_lanes(hit.found());

            let point = ShadingPoint::new(geometry, materials, &ray, &hit, geometry.material(hit), hit.found());
            let origin = point.surface.ray_origin(all);
            let [choice] = sampler.draw(Decision::LocalLight, uint(simd, 0));
            let sample = if light_hierarchy.is_sampled() && (block % 2 == 0 || !distant_lights.is_sampled()) {
                self.scene.local_lights().sample_li(
                    &Receivers::new(origin, Vec3::zero(simd)),
                    [u, v, choice],
                    hit.found(),
                )
            } else {
                distant_lights.sample_li([u, v, choice], hit.found())
            };
            let shining = sample.weight.is_lit() & hit.found();
            let blocker =
                tracer.trace_block(&RayQuery::new(Ray { origin, direction: sample.wi }, sample.t_max), shining);
            survey.shining += count_lanes(shining);
            survey.lit += count_lanes(shining & !blocker.found());
            let blocked = shining & blocker.found() & !geometry.material(blocker).have(MaterialFlags::TRANSPARENT);
            for lane in set_bits(blocked.to_bitmask()) {
                *survey.blockers.entry(geometry.object_number(&blocker, lane)).or_default() += 1;
            }
        }
        survey
    }
}
