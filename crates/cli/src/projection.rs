//! Projects a render onto more cores than there are, by replaying measured costs through the real work list.
//!
//! It leaves out memory bandwidth, NUMA, and clocks that drop as more cores work.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;
use std::time::{Duration, Instant};

use burnish_core::film::{BLOCK, Tile};
use burnish_core::{LightBatches, Renderer, World};
use rayon::prelude::*;

use crate::{Options, RenderError, Schedule};

/// How a render would go on some number of cores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Projection {
    pub cores: usize,
    pub time: Duration,
    /// Added up over the cores: waiting for a band of the film, and for the last job to end.
    pub waiting: Duration,
    pub idle: Duration,
    /// Before the first job and after the last, with the part of the training that the cores cannot share.
    pub serial: Duration,
}

#[derive(Clone, Copy)]
struct Cost {
    tracing: Duration,
    merging: Duration,
}

/// Jobs of one tile and as many samples cost alike, so one of each kind is timed.
fn kind((tile, samples): &(Tile, Range<u64>)) -> (u32, u32, u64) {
    (tile.x, tile.y, samples.end - samples.start)
}

/// Times the jobs on rayon's current pool, which should have no more threads than there are cores.
pub fn project(world: &World, options: &Options, core_counts: &[usize]) -> Result<Vec<Projection>, RenderError> {
    options.simd.check()?;
    let region = world.settings().region();
    let samples = (0..world.settings().samples).into();
    let schedule =
        |cores| Schedule::new((region.width, region.height), &samples, options.tile, cores, world.light_paths());
    let schedules: Vec<Schedule> = core_counts.iter().map(|&cores| schedule(cores)).collect();
    let kinds: HashMap<_, _> = schedules.iter().flat_map(Schedule::jobs).map(|job| (kind(&job), job)).collect();
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_unstable_by_key(|&((x, y, count), _)| (count, y, x));

    // Most samples are in the last stage, so all jobs are timed as if they were.
    let count = world.settings().samples;
    let stages = std::iter::successors(Some(0), |&start| Some(world.end_of_stage(start)));
    let first = stages.take_while(|&start| start < count).last().unwrap_or(0);
    let longest = kinds
        .last()
        .map_or(0, |&((.., length), _)| length)
        .max(world.light_paths().map_or(0, |paths| paths.samples_at_once));
    world.train(first + longest, &|| false);
    let training =
        |cores| world.trainings().filter(|own| own.start < count).map(|own| own.time_on(cores)).sum::<Duration>();

    let start = Instant::now();
    let film = world.film()?;
    let clearing = start.elapsed() * rayon::current_num_threads() as u32;
    let batches = LightBatches::new(world);
    let renderer = || batches.renderer(options.simd, &[]).expect("the level was checked");
    // All threads share the light paths, in small chunks. These are timed once, and then serve every job.
    let light_time = world.light_paths().map_or_default(|paths| {
        let mut renderer = renderer();
        let start = Instant::now();
        renderer.render(Tile { x: 0, y: 0, width: 1, height: 1 }, first..first + paths.samples_at_once);
        start.elapsed().mul_f64(world.settings().samples as f64 / paths.samples_at_once as f64)
    });
    let measure = |renderer: &mut Renderer, (number, (kind, (tile, samples))): (usize, (_, (Tile, Range<u64>)))| {
        let start = Instant::now();
        let mut sums = renderer.render(tile, first..first + samples.end - samples.start);
        let tracing = start.elapsed();
        // The kinds overlap, and this film is only there to be timed.
        sums.samples = number as u64..number as u64 + 1;
        film.add(&sums).expect("each job has samples of its own");
        (kind, Cost { tracing, merging: start.elapsed() - tracing })
    };
    let costs: HashMap<_, _> = kinds.into_par_iter().enumerate().map_init(renderer, measure).collect();

    let film = world.film()?;
    let project = |&cores: &usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build().ok();
        let start = Instant::now();
        // All of these count as serial, although most are not. Threads wake more slowly here than on their own cores.
        let schedule = schedule(cores);
        std::hint::black_box((renderer(), film.coverage(), film.coverage()));
        if let Some(pool) = &pool {
            pool.broadcast(|_| ());
        }
        let serial = start.elapsed() + clearing / cores.min(film.band_count()) as u32;
        let replayed = replay(schedule.jobs().map(|job| (job.0, costs[&kind(&job)])), cores);
        let shared = (light_time + training(1)) / cores as u32;
        let serial = serial + training(cores).saturating_sub(training(1) / cores as u32);
        Projection { time: replayed.time + shared + serial, serial, ..replayed }
    };
    Ok(core_counts.iter().map(project).collect())
}

/// Each core takes the next job when it is free, and then the lock of each band that the job adds to.
fn replay(mut jobs: impl Iterator<Item = (Tile, Cost)>, cores: usize) -> Projection {
    let mut start = |now: Duration| {
        let (Tile { y, height, .. }, Cost { tracing, merging }) = jobs.next()?;
        Some(Reverse((now + tracing, merging, y / BLOCK, (y + height).div_ceil(BLOCK))))
    };
    let mut tracing: BinaryHeap<_> = (0..cores).map_while(|_| start(Duration::ZERO)).collect();
    let mut band_free = HashMap::new();
    let mut waiting = Duration::ZERO;
    let mut ends = Vec::new();
    while let Some(Reverse((mut now, merging, first, end))) = tracing.pop() {
        for band in first..end {
            let free: &mut Duration = band_free.entry(band).or_default();
            waiting += free.saturating_sub(now);
            now = now.max(*free) + merging / (end - first);
            *free = now;
        }
        match start(now) {
            Some(job) => tracing.push(job),
            None => ends.push(now),
        }
    }
    let time = ends.iter().copied().max().unwrap_or_default();
    Projection { cores, time, waiting, idle: time * cores as u32 - ends.iter().sum(), serial: Duration::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_on_paper_is_reproduced() {
        let seconds = Duration::from_secs;
        let job = |y, tracing, merging| {
            (Tile { x: 0, y, width: 8, height: 8 }, Cost { tracing: seconds(tracing), merging: seconds(merging) })
        };
        // The second job waits a second for the first one's band, and the third then runs from 5 to 12.
        let jobs = [job(0, 3, 2), job(0, 4, 2), job(8, 6, 1)];
        let times = |cores| {
            let Projection { time, waiting, idle, .. } = replay(jobs.into_iter(), cores);
            [time, waiting, idle].map(|time| time.as_secs())
        };
        assert_eq!([times(1), times(2), times(4)], [[18, 0, 0], [12, 1, 5], [7, 1, 9]]);
    }
}
