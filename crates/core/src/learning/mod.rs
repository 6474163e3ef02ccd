//! Makes the plan for a shot from a few short renders. None of them depends on the seed, the crop or the sample count.

mod pilot;
mod probe;
mod targets;

pub use pilot::Pilot;
use probe::Probe;
use targets::Targets;

use crate::compiled::CompiledScene;
use crate::plan::{LightPlan, Plan};
use crate::scene::{Integrator, Shade};
use crate::shot::Shot;

/// The sample indices of each probe. Each is aimed by what the one before it has found.
const PROBES: [u64; 3] = [4, 16, 32];
/// Light paths must promise to be this many times as efficient. The promise is rough.
const LEAST_GAIN: f64 = 1.25;
/// Weighing against light paths makes each camera path this much dearer.
const OVERHEAD: f64 = 1.15;
/// The light paths for each pixel are 2 to one of these powers.
const DOUBLINGS: std::ops::RangeInclusive<i32> = -5..=3;
/// These bound the memory of one sample index.
const MOST_PATHS: f64 = (1 << 21) as f64;
const MOST_PHOTONS: f64 = (1 << 21) as f64;

pub fn plan(scene: &CompiledScene, shot: &Shot, pilot: &Pilot) -> Plan {
    let variance = pilot.relative_variance(&[]);
    let plain = Plan { roulette_threshold: pilot.roulette_threshold(variance), light_paths: None };
    let settings = &shot.settings;
    let may_have_light_paths =
        settings.integrator == Integrator::Auto && settings.shade == Shade::Path && settings.max_bounces > 1;
    may_have_light_paths.then(|| with_light_paths(scene, shot, variance)).flatten().unwrap_or(plain)
}

/// It is `None` if they would not pay. `plain_variance` is what the pilot has seen without them.
fn with_light_paths(scene: &CompiledScene, shot: &Shot, plain_variance: f64) -> Option<Plan> {
    let mut targets = Targets::new(scene)?;
    let mut probe = Probe::look_around(scene, shot, targets.aim());
    targets.add_sharp_places(&probe.journal.sharp_places);
    let widest_footprint = probe.widest_footprint();
    for (number, indices) in PROBES.into_iter().enumerate() {
        probe = Probe::render(scene, shot, targets.aim(), widest_footprint, (number, indices));
        // Even with a far better aim, there would be little to gain.
        if probe.variance(0.0) - probe.variance(64.0) < (LEAST_GAIN - 1.0) * plain_variance {
            return None;
        }
        targets.learn(&probe.useful_first_hits());
    }

    let pixels = f64::from(shot.settings.width) * f64::from(shot.settings.height);
    let most_paths = MOST_PATHS.min(MOST_PHOTONS / probe.photons_per_path());
    let plan_for = |paths_per_pixel: f64, roulette_threshold| {
        let paths = (paths_per_pixel * pixels).ceil() as u32;
        let widest_footprint = widest_footprint * Probe::pixel_scale(shot);
        Plan { roulette_threshold, light_paths: Some(LightPlan { paths, aim: targets.aim(), widest_footprint }) }
    };
    // What is left once light paths have taken their share is measured with pixels of the real size.
    let pilot = Pilot::render(scene, shot, &plan_for(1.0, Plan::CAUTIOUS.roulette_threshold));
    let left = pilot.relative_variance(&probe.light_in_steps(shot));
    let beyond_reach = (left - probe.camera_variance(1.0)).max(left / 2.0);
    let variance = |paths_per_pixel| beyond_reach + probe.variance(paths_per_pixel);
    let effort = |&paths_per_pixel: &f64| {
        variance(paths_per_pixel) * (OVERHEAD * pilot.rays_per_sample() + paths_per_pixel * probe.cost_per_path())
    };
    let choices = DOUBLINGS.map(|doublings| libm::scalbn(1.0, doublings).min(most_paths / pixels));
    let best = choices.min_by(|a, b| effort(a).total_cmp(&effort(b)))?;
    let pays = variance(0.0) * pilot.rays_per_sample() > LEAST_GAIN * effort(&best);
    pays.then(|| plan_for(best, pilot.roulette_threshold(variance(best))))
}
