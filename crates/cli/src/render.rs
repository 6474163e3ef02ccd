//! Runs the jobs of a render on rayon's threads, and merges their sums.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use burnish_core::film::{Film, FilmTooLarge};
use burnish_core::{Renderer, SimdLevel, SimdUnavailable, World};

use crate::plan::Plan;

/// How the work is done. None of it changes the picture.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The side of a tile, which is rounded up to whole blocks of the film, and is at most 256.
    pub tile: u32,
    pub simd: SimdLevel,
    /// Told after each job how many samples that was, from any thread.
    pub progress: &'a (dyn Fn(u64) + Sync),
    /// Asked before each job.
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Options<'_> {
    pub const TILE: u32 = 32;
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { tile: Self::TILE, simd: SimdLevel::best(), progress: &|_| {}, should_stop: &|| false }
    }
}

pub struct Outcome {
    pub film: Film,
    /// Over all pixels.
    pub samples: u64,
    /// Closest-hit and shadow rays.
    pub rays: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error(transparent)]
    Film(#[from] FilmTooLarge),
    #[error(transparent)]
    Simd(#[from] SimdUnavailable),
}

/// Renders the world's samples on every thread of rayon's current pool.
pub fn render(world: &World, options: &Options) -> Result<Outcome, RenderError> {
    let outcome = Mutex::new(Outcome { film: world.film()?, samples: 0, rays: 0 });
    let (plan, next) = (Plan::new(world.settings(), options.tile, rayon::current_num_threads()), AtomicU64::new(0));
    let take_job = || if (options.should_stop)() { None } else { plan.job(next.fetch_add(1, Ordering::Relaxed)) };
    let work = |_: rayon::BroadcastContext| {
        let mut renderer = Renderer::new(world, options.simd)?;
        while let Some((tile, range)) = take_job() {
            let samples = tile.pixels() as u64 * (range.end - range.start);
            let sums = renderer.render(tile, range);
            // The sums are integers, so the order of the merges cannot matter.
            if let Ok(mut outcome) = outcome.lock() {
                outcome.film.add(&sums);
                outcome.samples += samples;
                outcome.rays += sums.rays;
            }
            (options.progress)(samples);
        }
        Ok(())
    };
    rayon::broadcast(work).into_iter().collect::<Result<(), SimdUnavailable>>()?;
    Ok(outcome.into_inner().expect("rayon passes on a panic before this"))
}
