//! Makes the plans for a shot from a few short renders. None of them depends on the seed, the crop or the sample count.

mod allot;
mod blur;
mod clock;
mod fit;
mod light_side;
mod pilot;
mod probe;
mod regions;
mod resampling;
mod stages;
mod targets;
mod training;

use light_side::LightSide;
pub use pilot::Pilot;
use probe::Probe;
pub use stages::{Stages, Training};
use targets::Targets;

use crate::compiled::CompiledScene;
use crate::plan::{LightPlan, Plan};
use crate::scene::{Integrator, Shade};
use crate::shot::Shot;

/// The sample indices of each probe, and by how much a better aim may yet lower the noise of its light paths. Each probe is aimed
/// by what the one before it has found.
const PROBES: [(u64, f64); 3] = [(2, 8.0), (8, 2.0), (16, 1.5)];
/// Light paths must promise to be this many times as efficient. The promise is rough, and rests on fireflies that
/// only a long render would see.
const LEAST_GAIN: f64 = 2.0;
/// Weighing against light paths makes each camera path this much dearer.
const OVERHEAD: f64 = 1.1;
/// The light paths for each pixel are 2 to one of these powers.
const DOUBLINGS: std::ops::RangeInclusive<i32> = -5..=2;
/// These bound the memory of one sample index.
const MOST_PATHS: f64 = (1 << 21) as f64;
const MOST_PHOTONS: f64 = (1 << 21) as f64;

pub fn plan(scene: &CompiledScene, shot: &Shot, pilot: &Pilot) -> Stages {
    let settings = &shot.settings;
    let may_have_light_paths =
        settings.integrator == Integrator::Auto && settings.shade == Shade::Path && settings.max_bounces > 1;
    let plain =
        || (Plan::untrained(pilot.roulette_threshold(pilot.relative_variance(&[])), None), LightSide::default());
    let (first, light_side) =
        may_have_light_paths.then(|| with_light_paths(scene, shot, pilot)).flatten().unwrap_or_else(plain);
    Stages::new(shot, first, light_side, pilot)
}

/// It is `None` if they would not pay.
fn with_light_paths(scene: &CompiledScene, shot: &Shot, plain: &Pilot) -> Option<(Plan, LightSide)> {
    let mut targets = Targets::new(scene)?;
    let mut probe = Probe::look_around(scene, shot, targets.aim());
    targets.add_sharp_places(&probe.journal.sharp_places);
    let widest_footprint = probe.widest_footprint();
    let pixels = f64::from(shot.settings.width) * f64::from(shot.settings.height);
    let plain_variance = plain.relative_variance(&[]);
    for (number, (indices, room)) in PROBES.into_iter().enumerate() {
        probe = Probe::render(scene, shot, targets.aim(), widest_footprint, (number, indices));
        let beyond_reach = (plain_variance - probe.camera_variance(0.0)).max(plain_variance / 4.0);
        Forecast { probe: &probe, plain_variance, beyond_reach, camera_rays: plain.rays_per_sample(), room }
            .best(pixels)?;
        targets.learn(&probe.rated_first_hits());
    }

    let plan_for = |paths_per_pixel: f64, roulette_threshold| {
        let paths = (paths_per_pixel * pixels).ceil() as u32;
        let widest_footprint = widest_footprint * Probe::pixel_scale(shot);
        Plan::untrained(roulette_threshold, Some(LightPlan { paths, aim: targets.aim(), widest_footprint }))
    };
    // What is left once light paths have taken their share is measured with pixels of the real size.
    let pilot = Pilot::render(scene, shot, &plan_for(1.0, Plan::CAUTIOUS.roulette_threshold));
    let light = probe.light_in_steps(shot);
    let left = pilot.relative_variance(&light);
    let beyond_reach = (left - probe.camera_variance(1.0)).max(left / 2.0);
    let forecast =
        Forecast { probe: &probe, plain_variance, beyond_reach, camera_rays: pilot.rays_per_sample(), room: 1.0 };
    let best = forecast.best(pixels)?;
    let light_side = LightSide {
        light: light.iter().map(|steps| (steps * shot.radiance_step()) as f32).collect(),
        variance: (probe.variance(best) - probe.camera_variance(best)) as f32,
        rays: (best * probe.cost_per_path()) as f32,
    };
    Some((plan_for(best, pilot.roulette_threshold(forecast.variance(best))), light_side))
}

/// How efficient a render will be, by its number of light paths.
struct Forecast<'a> {
    probe: &'a Probe,
    /// What a pilot has measured without light paths.
    plain_variance: f64,
    /// The relative variance that light paths cannot lower.
    beyond_reach: f64,
    /// For each sample.
    camera_rays: f64,
    /// Each light path is taken to be worth this many of the probe's.
    room: f64,
}

impl Forecast<'_> {
    fn variance(&self, paths_per_pixel: f64) -> f64 {
        self.beyond_reach + self.probe.variance(paths_per_pixel * self.room)
    }

    /// The best number of light paths for each pixel, unless that is none.
    fn best(&self, pixels: f64) -> Option<f64> {
        let most_paths = MOST_PATHS.min(MOST_PHOTONS / self.probe.photons_per_path());
        let choices = DOUBLINGS.map(|doublings| libm::scalbn(1.0, doublings).min(most_paths / pixels));
        let cost = |paths_per_pixel: f64| OVERHEAD * self.camera_rays + paths_per_pixel * self.probe.cost_per_path();
        let (effort, best) =
            choices.map(|choice| (self.variance(choice) * cost(choice), choice)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        // The probe overrates common noise, since it knows nothing of stratification. The pilot misses what is rare.
        let without = self.variance(0.0).min(self.plain_variance + self.probe.rare_variance);
        (without * self.camera_rays > LEAST_GAIN * effort).then_some(best)
    }
}
