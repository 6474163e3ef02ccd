//! The results of `burnish scaling`, as its JSON has them.

use std::collections::BTreeMap;
use std::time::Duration;

use burnish_cli::{Effort, Projection};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub struct Timing {
    pub threads: usize,
    pub time: Duration,
    pub effort: Effort,
}

/// What a file lacks is left at zero, so that the results of other versions can be laid over these.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub label: String,
    pub scene: String,
    pub fingerprint: String,
    pub version: String,
    pub estimator: u32,
    pub width: u32,
    pub height: u32,
    pub samples: u64,
    pub weak: bool,
    pub repeats: u32,
    pub simd: String,
    pub tile: u32,
    pub cores: usize,
    pub load_seconds: f64,
    pub build_seconds: f64,
    pub encode_seconds: BTreeMap<String, f64>,
    pub same_image: bool,
    pub runs: Vec<Run>,
    pub projections: Vec<Projected>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub threads: usize,
    pub beyond_cores: bool,
    pub samples: u64,
    /// The median, whose run the other figures are of.
    pub seconds: f64,
    pub least_seconds: f64,
    pub most_seconds: f64,
    pub samples_per_second: f64,
    pub rays_per_second: f64,
    pub speedup: f64,
    pub efficiency: f64,
    pub karp_flatt: Option<f64>,
    /// Shares of all the threads' time. With the efficiency, they add up to about 1.
    pub lost_idle: f64,
    pub lost_merging: f64,
    pub lost_serial: f64,
    pub lost_slower_tracing: f64,
    pub same_image: bool,
}

impl Run {
    /// Both lists are sorted by time. `fewest` is that of the fewest threads, which are taken to scale perfectly.
    pub fn new(timings: &[Timing], fewest: &[Timing], cores: usize, samples: u64, same_image: bool) -> Self {
        let [own, base] = [timings, fewest].map(|timings| timings[(timings.len() - 1) / 2]);
        let Timing { threads, time, effort } = own;
        let rate = |count: u64, time: Duration| count as f64 / time.as_secs_f64();
        let speedup = rate(effort.samples, time) / rate(base.effort.samples, base.time) * base.threads as f64;
        let share = |part: Duration| part.div_duration_f64(time) / threads as f64;
        let base_tracing = base.effort.tracing.mul_f64(effort.samples as f64 / base.effort.samples as f64);
        Self {
            threads,
            beyond_cores: threads > cores,
            samples,
            seconds: time.as_secs_f64(),
            least_seconds: timings[0].time.as_secs_f64(),
            most_seconds: timings[timings.len() - 1].time.as_secs_f64(),
            samples_per_second: rate(effort.samples, time),
            rays_per_second: rate(effort.rays, time),
            speedup,
            efficiency: speedup / threads as f64,
            karp_flatt: (threads > base.threads).then(|| karp_flatt(speedup, threads as f64)),
            lost_idle: share(effort.idle),
            lost_merging: share(effort.merging),
            lost_serial: (1.0 - share(effort.tracing + effort.merging + effort.idle)).max(0.0),
            lost_slower_tracing: share(effort.tracing) - share(base_tracing),
            same_image,
        }
    }
}

/// The serial fraction that would explain a speed-up (Karp and Flatt 1990, "Measuring Parallel Processor Performance").
fn karp_flatt(speedup: f64, threads: f64) -> f64 {
    (1.0 / speedup - 1.0 / threads) / (1.0 - 1.0 / threads)
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Projected {
    pub cores: usize,
    pub seconds: f64,
    pub speedup: f64,
    pub efficiency: f64,
    pub lost_idle: f64,
    pub lost_waiting: f64,
    pub lost_serial: f64,
}

impl Projected {
    pub fn new(&Projection { cores, time, waiting, idle, serial }: &Projection, on_one: &Projection) -> Self {
        let speedup = on_one.time.div_duration_f64(time);
        let share = |part: Duration| part.div_duration_f64(time);
        Self {
            cores,
            seconds: time.as_secs_f64(),
            speedup,
            efficiency: speedup / cores as f64,
            lost_idle: share(idle) / cores as f64,
            lost_waiting: share(waiting) / cores as f64,
            lost_serial: share(serial),
        }
    }
}

/// A run or a projection, as the plot needs it.
#[derive(Clone, Copy)]
pub struct Point {
    pub threads: usize,
    pub speedup: f64,
    /// Samples a second.
    pub rate: f64,
    pub beyond_cores: bool,
}

impl Report {
    pub fn points(&self) -> impl Iterator<Item = Point> {
        let total = f64::from(self.width) * f64::from(self.height) * self.samples as f64;
        let measured = |&Run { threads, speedup, samples_per_second: rate, beyond_cores, .. }| Point {
            threads,
            speedup,
            rate,
            beyond_cores,
        };
        let projected = move |&Projected { cores, speedup, seconds, .. }| Point {
            threads: cores,
            speedup,
            rate: total / seconds,
            beyond_cores: false,
        };
        self.runs.iter().map(measured).chain(self.projections.iter().map(projected))
    }

    /// The label without anything that a terminal would obey, or that XML forbids.
    pub fn name(&self) -> String {
        let label: String = self
            .label
            .chars()
            .filter(|letter| !letter.is_control() && !matches!(letter, '\u{fffe}' | '\u{ffff}'))
            .take(60)
            .collect();
        if self.projections.is_empty() { label } else { label + " (projected)" }
    }
}
