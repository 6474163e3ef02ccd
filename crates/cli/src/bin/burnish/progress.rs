//! Shows how far a render is: a bar on a terminal, and otherwise plain lines.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use burnish_cli::{Goal, Reel};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::tell;
use crate::words;

const REDRAW: Duration = Duration::from_millis(100);
/// Lines come at doubling intervals between these, so that a night's log stays short.
const FIRST_LINE: Duration = Duration::from_secs(1);
const RAREST_LINES: Duration = Duration::from_secs(60);
const BAR_STEPS: f64 = 1000.0;

pub struct Progress<'a> {
    reel: &'a Reel,
    goal: &'a Goal,
    start: Instant,
    bar: Option<ProgressBar>,
    /// Samples over all pixels: from earlier runs, and from this one.
    earlier: u64,
    done: AtomicU64,
    /// When to show them next. Whoever holds this is showing them.
    next: Mutex<Duration>,
}

impl<'a> Progress<'a> {
    pub fn new(reel: &'a Reel, goal: &'a Goal) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is valid");
        let bar = Some(ProgressBar::new(BAR_STEPS as u64).with_style(style)).filter(|bar| !bar.is_hidden());
        let next = Mutex::new(if bar.is_some() { REDRAW } else { FIRST_LINE });
        Self {
            reel,
            goal,
            start: Instant::now(),
            bar,
            earlier: reel.film.total_samples(),
            done: AtomicU64::new(0),
            next,
        }
    }

    pub fn advance(&self, samples: u64) {
        let done = self.done.fetch_add(samples, Ordering::Relaxed) + samples;
        let elapsed = self.start.elapsed();
        let Some(mut next) = self.next.try_lock().ok().filter(|next| elapsed >= **next) else { return };
        let rate = words::rate(done, elapsed);
        let (share, line) = match self.seconds_left(done, elapsed) {
            None => (0.0, format!("measuring the noise, {rate} samples/s")),
            Some(left) => {
                let spent = elapsed.as_secs_f64() * (self.earlier + done) as f64 / done as f64;
                let share = spent / (spent + left);
                let left = Duration::from_secs(left.ceil().min(1e15) as u64);
                (
                    share,
                    format!(
                        "{:3.0}%, {} left, {rate} samples/s",
                        (100.0 * share).floor(),
                        humantime::format_duration(left)
                    ),
                )
            }
        };
        if let Some(bar) = &self.bar {
            *next = elapsed + REDRAW;
            bar.set_position((share * BAR_STEPS) as u64);
            bar.set_message(format!("{line:<42}"));
        } else {
            *next = elapsed + elapsed.min(RAREST_LINES);
            tell(line);
        }
    }

    /// Until the first limit is likely to be reached.
    fn seconds_left(&self, done: u64, elapsed: Duration) -> Option<f64> {
        let Goal { samples, deadline, noise } = self.goal;
        let film = &self.reel.film;
        let most = samples.end - samples.start;
        let count = noise.map_or(Some(most), |target| Some(self.reel.gauge().samples_for(target)?.min(most)));
        let to_do = |count: u64| {
            (count * u64::from(film.width()) * u64::from(film.height())).saturating_sub(self.earlier + done)
        };
        let by_count = count.map(|count| elapsed.as_secs_f64() * to_do(count) as f64 / done as f64);
        let by_time = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).as_secs_f64());
        by_count.into_iter().chain(by_time).reduce(f64::min)
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
