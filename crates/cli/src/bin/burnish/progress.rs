//! Shows how far a render is: a bar on a terminal, and otherwise plain lines.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{tell, words};

const REDRAW: Duration = Duration::from_millis(100);
/// Lines come at doubling intervals between these, so that a night's log stays short.
const FIRST_LINE: Duration = Duration::from_secs(1);
const RAREST_LINES: Duration = Duration::from_secs(60);

pub struct Progress {
    total: u64,
    start: Instant,
    bar: Option<ProgressBar>,
    /// The samples done, and when to show them next.
    state: Mutex<(u64, Duration)>,
}

impl Progress {
    pub fn new(total: u64) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is valid");
        let bar = Some(ProgressBar::new(total).with_style(style))
            .filter(|bar| io::stderr().is_terminal() && !bar.is_hidden());
        let first = if bar.is_some() { REDRAW } else { FIRST_LINE };
        Self { total, start: Instant::now(), bar, state: Mutex::new((0, first)) }
    }

    pub fn advance(&self, samples: u64) {
        let Ok(mut state) = self.state.lock() else { return };
        let (done, elapsed) = (state.0 + samples, self.start.elapsed());
        state.0 = done;
        if elapsed < state.1 {
            return;
        }
        let share = done as f64 / self.total as f64;
        let left = humantime::format_duration(Duration::from_secs(
            (elapsed.as_secs_f64() * (1.0 / share - 1.0)).ceil().min(1e15) as u64,
        ));
        let line = format!("{:3.0}%, {left} left, {} samples/s", (100.0 * share).floor(), words::rate(done, elapsed));
        if let Some(bar) = &self.bar {
            state.1 = elapsed + REDRAW;
            bar.set_position(done);
            bar.set_message(format!("{line:<42}"));
        } else {
            state.1 = elapsed + elapsed.min(RAREST_LINES);
            tell(line);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
