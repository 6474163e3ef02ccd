//! Runs the jobs of a render on rayon's threads, and merges their sums.

use std::cell::{LazyCell, OnceCell};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use burnish_core::film::{Film, FilmTooLarge, Samples};
use burnish_core::scene::Settings;
use burnish_core::{LightBatches, SimdLevel, SimdUnavailable, World};

use crate::schedule::Schedule;

/// After a request to stop, a job has this long to finish before it is dropped.
const GRACE: Duration = Duration::from_millis(500);

/// How the work is done. None of it changes the picture.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The side of a tile, which is rounded up to whole blocks of the film, and is at most 256.
    pub tile: u32,
    pub simd: SimdLevel,
    /// Told after each job how many samples that was, from any thread. If it starts work on rayon's pool, the other
    /// threads help between their jobs.
    pub progress: &'a (dyn Fn(u64) + Sync),
    /// Asked very often, from any thread.
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Options<'_> {
    /// The usual side of a tile.
    pub const TILE: u32 = 32;
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { tile: Self::TILE, simd: SimdLevel::best(), progress: &|_| {}, should_stop: &|| false }
    }
}

/// A finished render.
pub struct Outcome {
    pub film: Film,
    /// Over all pixels.
    pub samples: u64,
    /// Closest-hit and shadow rays.
    pub rays: u64,
}

/// What was done, and where the time went. All of it is added up over the threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub samples: u64,
    pub rays: u64,
    /// With the training.
    pub tracing: Duration,
    /// Adding sums to the film, and waiting to.
    pub merging: Duration,
    /// From each thread's last job to the last of all.
    pub idle: Duration,
}

impl std::ops::AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.rays += other.rays;
        self.tracing += other.tracing;
        self.merging += other.merging;
        self.idle += other.idle;
    }
}

/// Why a render cannot start.
#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error(transparent)]
    Film(#[from] FilmTooLarge),
    #[error(transparent)]
    Simd(#[from] SimdUnavailable),
    #[error("a pixel can have no more than {} samples", Settings::MAX_SAMPLES)]
    TooManySamples,
    #[error("the film was made for another picture")]
    OtherFilm,
}

/// The cores that CPU affinity and cgroup quotas leave to this process.
pub fn granted_cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    // Both heed the two, but only the standard library sees a quota on a parent group.
    *CORES.get_or_init(|| num_cpus::get().min(std::thread::available_parallelism().map_or(usize::MAX, usize::from)))
}

/// Renders the world's samples on every thread of rayon's current pool.
pub fn render(world: &World, options: &Options) -> Result<Outcome, RenderError> {
    let film = world.film()?;
    let Effort { samples, rays, .. } = fill(world, &film, &(0..world.settings().samples).into(), options)?;
    Ok(Outcome { film, samples, rays })
}

/// Adds to a film of this world whichever of the `wanted` samples it lacks.
pub fn fill(world: &World, film: &Film, wanted: &Samples, options: &Options) -> Result<Effort, RenderError> {
    options.simd.check()?;
    if wanted.end() > Settings::MAX_SAMPLES {
        return Err(RenderError::TooManySamples);
    } else if !world.fits(film) {
        return Err(RenderError::OtherFilm);
    }
    let start = Instant::now();
    let is_trained = world.train(wanted.end(), options.should_stop);
    let training = start.elapsed() * rayon::current_num_threads() as u32;
    if !is_trained {
        return Ok(Effort { tracing: training, ..Effort::default() });
    }
    // Threads beyond the cores only take turns, and smaller jobs for their sake would be slower.
    let schedule = Schedule::new(
        (film.width(), film.height()),
        wanted,
        options.tile,
        rayon::current_num_threads().min(granted_cores()),
        world.light_paths(),
    );
    let batches = LightBatches::new(world);
    let next = AtomicU64::new(0);
    let passes = Vec::from_iter(film.passes());
    let take_job = || if (options.should_stop)() { None } else { schedule.job(next.fetch_add(1, Ordering::Relaxed)) };
    let work = |_: rayon::BroadcastContext| {
        let mut renderer = LazyCell::new(|| batches.renderer(options.simd, &passes).expect("the level was checked"));
        let mut effort = Effort::default();
        let asked_to_stop = OnceCell::new();
        let give_up = || (options.should_stop)() && asked_to_stop.get_or_init(Instant::now).elapsed() > GRACE;
        for (tile, range) in std::iter::from_fn(take_job).flat_map(|(tile, range)| film.missing(tile, range)) {
            let samples = tile.pixels() as u64 * (range.end - range.start);
            let start = Instant::now();
            let Some(sums) = renderer.render_unless(tile, range, &give_up) else { break };
            let tracing = start.elapsed();
            // The sums are integers, so the order of the merges cannot matter.
            film.add(&sums).expect("the film fits the world, and lacked these samples");
            effort +=
                Effort { samples, rays: sums.rays, tracing, merging: start.elapsed() - tracing, ..Effort::default() };
            (options.progress)(samples);
            while rayon::yield_now() == Some(rayon::Yield::Executed) {}
        }
        (effort, Instant::now())
    };
    let threads = rayon::broadcast(work);
    let last = threads.iter().map(|&(_, end)| end).max();
    let mut total = Effort { tracing: training, ..Effort::default() };
    for (effort, end) in threads {
        total += Effort { idle: last.unwrap_or(end) - end, ..effort };
    }
    Ok(total)
}
