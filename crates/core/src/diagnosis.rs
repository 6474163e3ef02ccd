//! Tells before a render why its picture will be black or empty.

use std::collections::BTreeMap;

use crate::bvh::{Hit, Query, Tracer};
use crate::camera::{Lens, sighting};
use crate::enclosure::rays_around_camera;
use crate::film::{Pass, Tile};
use crate::geometry::Bounds;
use crate::light::FAR;
use crate::material::{EMITS, Site, VEILED, has};
use crate::sampling::{Decision, Sampler};
use crate::scene::{Camera, Filter, Settings, Shade};
use crate::shape::Ray;
use crate::simd::*;
use crate::{Renderer, World};

/// A thumbnail of this many pixels square shows whether anything is wrong.
const SIDE: u32 = 64;
const SAMPLES: u64 = 4;
const MOST_BOUNCES: u32 = 64;
/// After the exposure, this is 2 of sRGB's 255 steps.
const DARKEST_VISIBLE: f32 = 6e-4;
/// An object that spans less than this share of the frame can slip between the thumbnail's rays.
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

/// Whether a radiance shows as more than black at the scene's exposure.
pub fn is_visible(radiance: f32, settings: &Settings) -> bool {
    radiance * libm::exp2f(settings.exposure) >= DARKEST_VISIBLE
}

/// `objects` are the bounds of the scene's objects. `world` is left as it was.
pub fn diagnose(world: &mut World, objects: &[Bounds]) -> Option<Diagnosis> {
    let Settings { width, height, max_bounces, transparent, shade, .. } = world.settings;
    let aspect = f64::from(width) / f64::from(height);
    let camera = world.summary().camera.clone();
    let squeezed = Camera { pixel_aspect: camera.pixel_aspect * aspect, ..camera.clone() };
    let settings = Settings {
        width: SIDE,
        height: SIDE,
        crop: None,
        seed: 0,
        filter: Filter::Box,
        filter_radius: None,
        max_bounces: max_bounces.min(MOST_BOUNCES),
        clamp: None,
        ..world.settings
    };
    let lens = |camera: &Camera| Lens::new(camera, &settings, world.space, world.summary().bounds);
    let unclipped = lens(&Camera { near: 0.0, far: f64::INFINITY, ..squeezed.clone() });
    let lens = lens(&squeezed);
    world.with_view(settings, lens, |world| {
        world.settings.transparent = true;
        let (mut brightest, has_objects) = thumbnail(world);
        if !transparent {
            world.settings.transparent = false;
            brightest = thumbnail(world).0;
        }
        let is_black = shade == Shade::Path && !is_visible(brightest, &world.settings);
        if !has_objects && !objects.is_empty() {
            let may_be_missed = |bounds: &Bounds| {
                let span = sighting(&camera, aspect, *bounds).map(|seen| bounds.size().length() / seen.frame_height);
                span.is_some_and(|span| (1.0 / f64::from(height)..EASILY_MISSED).contains(&span))
            };
            return if Survey::of(world, &world.lens).hits > 0 {
                Some(Diagnosis::Invisible)
            } else if Survey::of(world, &unclipped).hits > 0 {
                Some(Diagnosis::Clipped)
            } else {
                (!objects.iter().any(may_be_missed)).then_some(Diagnosis::NothingInView)
            };
        }
        is_black.then(|| why_black(world, brightest)).flatten()
    })
}

/// The brightest radiance, and whether there is any alpha.
fn thumbnail(world: &World) -> (f32, bool) {
    let mut renderer = Renderer::new(world, SimdLevel::best()).expect("the best level is available");
    let sums = renderer.render(Tile { x: 0, y: 0, width: SIDE, height: SIDE }, 0..SAMPLES);
    let has_alpha = world.layers(&[]).iter().skip(1).zip(&sums.passes).any(|(layer, sums)| {
        layer.pass == Pass::Alpha && sums.iter().step_by(Pass::Alpha.sums()).any(|&covered| covered > 0)
    });
    (world.brightest(&sums), has_alpha)
}

fn why_black(world: &World, brightest: f32) -> Option<Diagnosis> {
    let has_lamps = world.materials.flags & EMITS != 0;
    if brightest > 0.0 {
        let stops = -libm::log2f(brightest) - world.settings.exposure;
        return Some(Diagnosis::TooDim(stops.round() as i32));
    } else if !has_lamps && world.distant.is_black() {
        return Some(Diagnosis::NoLight);
    } else if world.settings.max_bounces == 0 {
        return Some(Diagnosis::NoBounces);
    }
    let Survey { hits, shining, lit, blockers, around } = Survey::of(world, &world.lens);
    let blocker = blockers.into_iter().max_by_key(|&(_, count)| count).map(|(object, _)| object);
    let is_enclosed = !around.contains(&0);
    match blocker {
        // These have warnings of their own.
        _ if hits == 0 || world.summary().medium_hides_the_sky => None,
        _ if lit > 0 => Some(Diagnosis::NothingToMirror),
        _ if is_enclosed && around == [around[0]; LANES] && blocker.is_none_or(|object| object == around[0]) => {
            Some(Diagnosis::CameraInside(around[0]))
        }
        _ if is_enclosed && !has_lamps => Some(Diagnosis::CameraShutIn),
        Some(object) => Some(Diagnosis::LightBlocked(object)),
        None if shining == 0 && world.local.is_sampled() => Some(Diagnosis::LampsFaceAway),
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
    fn of(world: &World, lens: &Lens) -> Self {
        SimdLevel::best().run(Surveyor { world, lens })
    }
}

struct Surveyor<'a> {
    world: &'a World,
    lens: &'a Lens,
}

impl Kernel for Surveyor<'_> {
    type Output = Survey;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Survey {
        let World { geometry, materials, bvh, local, distant, .. } = self.world;
        let owner = |hit: &Hit<S>, lane: usize| geometry.owner(hit.primitive[lane], hit.instance[lane]);
        let all = Mask::splat(simd, true);
        let mut tracer = Tracer::new(simd, bvh, geometry, false);
        let around = tracer.trace_block(&Query::new(rays_around_camera(simd, self.world), float(simd, FAR)), all);
        let mut survey = Survey { around: std::array::from_fn(|lane| owner(&around, lane)), ..Survey::default() };
        for block in 0..BLOCKS {
            let sampler = Sampler::new(uint(simd, 0), lane_numbers(simd) + block * LANES as u32);
            let [across, down, u, v] = sampler.draw(Decision::Camera, uint(simd, 0));
            let ray = self.lens.central_ray(across.fma(SIDE as f32, -0.5), down.fma(SIDE as f32, -0.5));
            let hit = tracer.trace_block(&Query::new(ray, self.lens.reach(ray.direction, all)), all);
            survey.hits += hit.found().to_bitmask().count_ones();
            let material = geometry.material(hit.primitive, hit.instance);
            let origin = Site::new(geometry, materials, ray, hit, material, hit.found()).surface.origin(all);
            let [choice] = sampler.draw(Decision::LocalLight, uint(simd, 0));
            let sample = if local.is_sampled() && (block % 2 == 0 || !distant.is_sampled()) {
                local.sample((geometry, materials), origin, Vec3::zero(simd), [u, v, choice], hit.found())
            } else {
                distant.sample([u, v, choice], hit.found())
            };
            let shining = sample.weight.largest().simd_gt(0.0) & hit.found();
            let shadow = Query::new(Ray { origin, direction: sample.direction }, sample.reach);
            let blocker = tracer.trace_block(&shadow, shining);
            let blocked =
                shining & blocker.found() & !has(geometry.material(blocker.primitive, blocker.instance), VEILED);
            survey.shining += shining.to_bitmask().count_ones();
            survey.lit += (shining & !blocker.found()).to_bitmask().count_ones();
            for lane in set_bits(blocked.to_bitmask()) {
                *survey.blockers.entry(owner(&blocker, lane)).or_default() += 1;
            }
        }
        survey
    }
}
