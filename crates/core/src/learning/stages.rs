//! The plans of a shot. Each serves a fixed range of sample indices, and is trained with the help of the one before it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::allot::allot;
use super::clock::Clock;
use super::light_side::LightSide;
use super::pilot::Pilot;
use super::regions::learn_guide;
use super::training::{Task, train};
use crate::compiled::CompiledScene;
use crate::plan::Plan;
use crate::scene::{Integrator, Shade};
use crate::shot::Shot;
use crate::splitting::Splitting;

/// The first plan is untrained. It serves about this many paths, and at least one sample.
const UNTRAINED_PATHS: u64 = 1 << 17;
/// Each stage ends at this many times the index at which it starts. A training has at most as many times the last one's paths.
const GROWTH: u64 = 4;
const LEAST_PATHS: u64 = 1 << 16;
const MOST_PATHS: u64 = 1 << 22;
/// A training has a share of the paths that have come before it, which goes with the gain of the last guide.
const SHARE_PER_GAIN: f32 = 0.8;
const LEAST_SHARE: f32 = 0.02;
const MOST_SHARE: f32 = 0.4;
/// A guide must gain this much, and what it spoils of the stratification. One that is in use needs only half of that.
const LEAST_GAIN: f32 = 0.02;
/// From this index on, the paths of split samples would run out of numbers.
const END_OF_SPLITTING: u64 = 1 << (32 - Splitting::MOST_DOUBLINGS);

/// What one training has decided.
#[derive(Clone, Debug)]
pub struct Training {
    /// The first sample index that it serves.
    pub start: u64,
    /// The parts of the scene in which a guide chooses directions.
    pub guided_regions: usize,
    /// The mean number of paths from the camera in a sample.
    pub paths_per_sample: f32,
    clock: Clock,
}

impl Training {
    /// How long it would take on this many cores like those that it had.
    pub fn time_on(&self, cores: usize) -> Duration {
        self.clock.time_on(cores)
    }
}

#[derive(Clone)]
struct Stage {
    plan: Arc<Plan>,
    /// Those that it was trained on.
    paths: u64,
    /// That of its guide.
    gain: f32,
    /// The latest, which may be that of an earlier stage.
    training: Option<Training>,
}

pub struct Stages {
    untrained: Stage,
    /// The first index of each later stage.
    later: Vec<(u64, OnceLock<Stage>)>,
    light_side: Arc<LightSide>,
    /// The pilot's guess at the picture's mean.
    mean: f32,
}

impl Stages {
    pub fn new(shot: &Shot, untrained: Plan, light_side: LightSide, pilot: &Pilot) -> Self {
        let settings = &shot.settings;
        let learns =
            settings.integrator == Integrator::Auto && settings.shade == Shade::Path && settings.max_bounces > 0;
        let first = 1 << (UNTRAINED_PATHS / pixels(shot)).max(1).ilog2();
        let starts = std::iter::successors(Some(first), |start| Some(start * GROWTH));
        let starts = starts.take_while(|&start| start < END_OF_SPLITTING).chain([END_OF_SPLITTING]);
        // The pilot may have found no light at all. The film's step is some 40 bits below the dimmest source.
        let mean = (pilot.mean() * shot.radiance_step()) as f32 + light_side.mean();
        Self {
            untrained: Stage { plan: untrained.into(), paths: 0, gain: 0.0, training: None },
            later: starts.filter(|_| learns).map(|start| (start, OnceLock::new())).collect(),
            light_side: light_side.into(),
            mean: mean.max(libm::scalbn(shot.radiance_step(), 20) as f32),
        }
    }

    /// The same, with all training still to do.
    pub fn anew(&self) -> Self {
        let later = self.later.iter().map(|&(start, _)| (start, OnceLock::new())).collect();
        Self { untrained: self.untrained.clone(), later, light_side: self.light_side.clone(), mean: self.mean }
    }

    /// The plan of the first samples. All later ones have the same light paths.
    pub fn untrained(&self) -> &Plan {
        &self.untrained.plan
    }

    /// The index at which the plan of this one is replaced.
    pub fn end_of_stage(&self, index: u64) -> u64 {
        self.later.iter().map(|&(start, _)| start).find(|&start| start > index).unwrap_or(u64::MAX)
    }

    /// Those that have been done.
    pub fn trainings(&self) -> impl Iterator<Item = &Training> {
        self.later.iter().filter_map(|(start, stage)| stage.get()?.training.as_ref().filter(|own| own.start == *start))
    }

    /// The later plans that start before `end`, with their first indices. It trains those that are not known yet.
    pub fn before(
        &self,
        (scene, shot): (&CompiledScene, &Shot),
        end: u64,
        give_up: &(dyn Fn() -> bool + Sync),
    ) -> Option<Vec<(u64, &Plan)>> {
        let mut last = &self.untrained;
        let mut plans = Vec::new();
        for (start, stage) in self.later.iter().take_while(|(start, _)| *start < end) {
            // A thread that waits in rayon takes other work, which may need this very stage. So no lock is held meanwhile.
            let next = match stage.get() {
                Some(known) => known,
                None => {
                    let trained = self.following(last, *start, (scene, shot), give_up)?;
                    stage.get_or_init(|| trained)
                }
            };
            if !Arc::ptr_eq(&next.plan, &last.plan) {
                plans.push((*start, &*next.plan));
            }
            last = next;
        }
        Some(plans)
    }

    fn following(
        &self,
        last: &Stage,
        start: u64,
        (scene, shot): (&CompiledScene, &Shot),
        give_up: &(dyn Fn() -> bool + Sync),
    ) -> Option<Stage> {
        let roulette_threshold = self.untrained.plan.roulette_threshold;
        let unsplit = Plan { splitting: None, roulette_threshold, ..Plan::clone(&last.plan) };
        if start == END_OF_SPLITTING {
            return Some(Stage { plan: unsplit.into(), ..last.clone() });
        }
        let Some(paths) = last.paths_for_training(start.saturating_mul(pixels(shot))) else {
            return Some(last.clone());
        };
        let mut clock = Clock::start();
        let task = Task {
            scene,
            shot,
            plan: &unsplit,
            paths,
            seed: u64::MAX - start,
            mean: self.mean,
            light_side: &self.light_side,
        };
        let findings = train(&task, &mut clock, give_up)?;
        let allotment = allot(&findings, &self.light_side);
        let least_gain = (LEAST_GAIN - libm::logf(allotment.left)) * if last.plan.guide.is_some() { 0.5 } else { 1.0 };
        let learned = learn_guide(findings.records, allotment.noise_per_cost, least_gain, &mut clock);
        clock.lap();

        let gain = learned.as_ref().map_or(0.0, |learned| learned.gain);
        let guided_regions = learned.as_ref().map_or(0, |learned| learned.guide.mixtures.len());
        let paths_per_sample = allotment.paths_per_sample;
        let plan = Plan {
            splitting: allotment.splitting.map(Arc::new),
            guide: learned.map(|learned| learned.guide.into()),
            roulette_threshold: roulette_threshold / paths_per_sample,
            ..unsplit
        };
        Some(Stage {
            plan: plan.into(),
            paths,
            gain,
            training: Some(Training { start, guided_regions, paths_per_sample, clock }),
        })
    }
}

impl Stage {
    /// For the next stage, once the frame has had this many samples. It is `None` if that would learn nothing new.
    fn paths_for_training(&self, samples: u64) -> Option<u64> {
        let share = (SHARE_PER_GAIN * self.gain).clamp(LEAST_SHARE, MOST_SHARE);
        let affordable = share * self.training.as_ref().map_or(1.0, |own| own.paths_per_sample) * samples as f32;
        let paths = (affordable as u64).min(GROWTH * self.paths.max(LEAST_PATHS / 2)).clamp(LEAST_PATHS, MOST_PATHS);
        // With a guide, even as many paths as before find more light.
        let is_improving = self.plan.guide.is_some() && self.paths <= MOST_PATHS / 2;
        (is_improving || paths >= 2 * self.paths).then_some(paths)
    }
}

fn pixels(shot: &Shot) -> u64 {
    u64::from(shot.settings.width) * u64::from(shot.settings.height)
}
