//! Tells how a training would go on more cores. No plan depends on it.

use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Clock {
    start: Instant,
    /// What the parts took that were not cut into jobs, on the threads that there were.
    serial: Duration,
    /// For each other part: its jobs, and what they took together.
    parallel: Vec<(usize, Duration)>,
}

impl Clock {
    pub fn start() -> Self {
        Self { start: Instant::now(), serial: Duration::ZERO, parallel: Vec::new() }
    }

    /// Counts the time since it last looked as serial.
    pub fn lap(&mut self) {
        self.serial += std::mem::replace(&mut self.start, Instant::now()).elapsed();
    }

    pub fn in_parallel<T>(&mut self, jobs: usize, work: impl FnOnce() -> T) -> T {
        self.lap();
        let result = work();
        let time = std::mem::replace(&mut self.start, Instant::now()).elapsed();
        self.parallel.push((jobs.max(1), time * rayon::current_num_threads().min(jobs) as u32));
        result
    }

    pub fn time_on(&self, cores: usize) -> Duration {
        let of_part = |&(jobs, time): &(usize, Duration)| time.mul_f64(jobs.div_ceil(cores) as f64 / jobs as f64);
        self.serial + self.parallel.iter().map(of_part).sum()
    }
}
