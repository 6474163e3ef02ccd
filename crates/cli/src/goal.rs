//! Stopping rules. A render goes in stages, and a rule only ends it between two, when all pixels have the same samples.

use std::ops::Range;
use std::time::{Duration, Instant};

use burnish_core::World;
use burnish_core::film::Samples;

use crate::{Effort, Options, Reel, RenderError, fill};

/// With a deadline, no stage is longer than this, so a machine that slows down cannot overrun it by much.
const LONGEST_STAGE: Duration = Duration::from_secs(60);
/// A stage takes half of the time that is left, or all of it once that is less than this share of the time so far.
const LAST_STAGE: f64 = 0.05;
/// A rate that was measured on a short stage is trusted for one this many times as long.
const GROWTH: f64 = 8.0;

/// The first limit that is reached ends a render.
#[derive(Clone, Debug)]
pub struct Goal {
    pub samples: Range<u64>,
    /// Every pixel gets one sample, however late that is.
    pub deadline: Option<Instant>,
    /// The estimated relative RMS error.
    pub noise: Option<f64>,
}

/// What ended a render.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Samples,
    Time,
    Noise,
    /// By [`Options::should_stop`]. Some pixels may have more samples than others.
    Stopped,
}

impl Goal {
    /// Adds samples to a film of this world until a limit is reached.
    pub fn pursue(&self, world: &World, reel: &Reel, options: &Options) -> Result<(Ending, Effort), RenderError> {
        let film = &reel.film;
        let start = Instant::now();
        let mut effort = Effort::default();
        let pixels = f64::from(film.width()) * f64::from(film.height());
        // The last stage's samples for each pixel, and its time.
        let mut pace = None;
        let ending = loop {
            let coverage = film.coverage();
            let held = coverage.everywhere.count();
            let lacking = Samples::from(self.samples.clone()).without(&coverage.everywhere);
            let mut stage = lacking.count();
            if let Some(target) = self.noise {
                let mut gauge = reel.gauge_mut();
                if coverage.is_even() {
                    gauge.observe(film);
                    if gauge.is_met(held, target) {
                        break Ending::Noise;
                    }
                }
                stage = stage.min(gauge.next_stop(coverage.somewhere.count().max(held + 1), target) - held);
            }
            if let Some(deadline) = self.deadline {
                // Training takes time too, and the samples after it may cost more.
                let next = lacking.first(1).end().saturating_sub(1);
                let trainings = world.trainings().count();
                let is_late = || (options.should_stop)() || held > 0 && Instant::now() > deadline;
                world.train(next + 1, &is_late);
                pace = pace.filter(|_| world.trainings().count() == trainings);
                stage = stage.min(world.end_of_stage(next) - next);
                stage =
                    stage.min(affordable(pace, start.elapsed(), deadline.saturating_duration_since(Instant::now())));
            }
            if lacking.is_empty() {
                break Ending::Samples;
            } else if (options.should_stop)() {
                break Ending::Stopped;
            } else if stage == 0 && held > 0 && coverage.is_even() {
                break Ending::Time;
            }
            // The samples that only some pixels have come first, wherever they lie.
            let uneven = coverage.somewhere.without(&coverage.everywhere);
            let wanted = lacking.without(&uneven).first(stage.max(1).saturating_sub(uneven.count())).union(&uneven);
            let begun = Instant::now();
            let done = fill(world, film, &wanted, options)?;
            pace = Some((done.samples as f64 / pixels, begun.elapsed()));
            effort += done;
        };
        Ok((ending, effort))
    }
}

/// How many samples for each pixel the next stage may take.
fn affordable(pace: Option<(f64, Duration)>, spent: Duration, left: Duration) -> u64 {
    let Some((samples, took)) = pace else { return u64::from(!left.is_zero()) };
    let in_time = |time: Duration| samples * time.div_duration_f64(took);
    let time = if left < spent.mul_f64(LAST_STAGE) { left } else { left / 2 };
    let at_least_one = in_time(left).min(1.0);
    in_time(time.min(LONGEST_STAGE)).min(samples * GROWTH).max(at_least_one) as u64
}
