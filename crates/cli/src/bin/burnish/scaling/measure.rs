//! Times one render on each number of threads.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use burnish_cli::{Effort, Options};
use burnish_core::World;
use burnish_core::film::Film;
use burnish_core::scene::{Named, Settings};
use burnish_formats::{Format, Picture};

use super::report::{Run, Timing};
use crate::arguments::Scaling;
use crate::console::tell;
use crate::process::timed;
use crate::words;

/// The sample count is chosen so that the slowest run takes the first of these, and the fastest at least the second.
const SLOWEST_SECONDS: f64 = 2.0;
const FASTEST_SECONDS: f64 = 0.25;
/// A rate is trusted once it was measured over this long.
const CALIBRATION: Duration = Duration::from_millis(150);

pub struct Bench<'a> {
    pub world: &'a World,
    pub options: Options<'a>,
    pub quiet: bool,
}

impl Bench<'_> {
    /// The time runs from making the film to the last sample.
    fn render(&self, threads: usize, samples: u64) -> Result<(Film, Timing)> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.with_context(|| format!("cannot start {threads} threads"))?;
        pool.broadcast(|_| ());
        let world = self.world.anew();
        let render = || -> Result<(Film, Effort)> {
            let film = world.film()?;
            let effort = burnish_cli::fill(&world, &film, &(0..samples).into(), &self.options)?;
            Ok((film, effort))
        };
        let (outcome, time) = timed(|| pool.install(render));
        outcome.map(|(film, effort)| (film, Timing { threads, time, effort }))
    }

    /// The sample count for the fewest threads.
    pub fn calibrate(&self, counts: &[usize], cores: usize, weak: bool) -> Result<u64> {
        let fewest = counts[0];
        let most = counts[counts.len() - 1];
        let gain = if weak { 1.0 } else { most.min(cores) as f64 / fewest.min(cores) as f64 };
        let seconds = SLOWEST_SECONDS.max(FASTEST_SECONDS * gain);
        let mut samples = 1;
        let limit = Settings::MAX_SAMPLES / if weak { most as u64 } else { 1 };
        loop {
            let time = self.render(fewest, samples)?.1.time;
            if time >= CALIBRATION || samples * 4 > limit {
                return Ok(((samples as f64 * seconds / time.as_secs_f64()) as u64).clamp(1, limit));
            }
            samples *= 4;
        }
    }

    pub fn measure(&self, counts: &[usize], cores: usize, samples: u64, arguments: &Scaling) -> Result<Vec<Run>> {
        let samples_of =
            |threads: usize| if arguments.weak { samples * threads as u64 / counts[0] as u64 } else { samples };
        let most = samples_of(counts[counts.len() - 1]);
        ensure!(
            most <= Settings::MAX_SAMPLES,
            "weak scaling would take {most} samples, and the limit is {}",
            Settings::MAX_SAMPLES
        );
        // The first film of each sample count, which all later ones must equal.
        let mut firsts = BTreeMap::new();
        let mut same_image = vec![true; counts.len()];
        let mut timings = vec![Vec::new(); counts.len()];
        for round in 0..=arguments.repeats {
            if !self.quiet {
                let what =
                    if round == 0 { "warming up".into() } else { format!("round {round} of {}", arguments.repeats) };
                tell(format_args!("{what}, at {}", words::count(samples, "sample")));
            }
            // Going up and down in turn cancels a steady drift.
            for index in (0..counts.len()).map(|step| if round % 2 == 0 { step } else { counts.len() - 1 - step }) {
                // The warm-up is the same render for all, so that even weak scaling compares their images.
                let samples = if round == 0 { samples.div_ceil(4) } else { samples_of(counts[index]) };
                let (film, timing) = self.render(counts[index], samples)?;
                let hash = hash(&film);
                same_image[index] &= *firsts.entry(samples).or_insert(hash) == hash;
                timings[index].extend((round > 0).then_some(timing));
            }
        }
        timings.iter_mut().for_each(|timings| timings.sort_by_key(|timing| timing.time));
        let run =
            |index: usize| Run::new(&timings[index], &timings[0], cores, samples_of(counts[index]), same_image[index]);
        Ok((0..counts.len()).map(run).collect())
    }

    /// From a film to the bytes of a file, on all cores.
    pub fn encoding_times(&self) -> Result<BTreeMap<String, f64>> {
        let (film, _) = self.render(rayon::current_num_threads(), 1)?;
        let Settings { view, exposure, .. } = *self.world.settings();
        let time = |format: Format| {
            let (encoded, time) =
                timed(|| format.encode(&Picture { view, exposure, ..Picture::of(&film, &[]) }, &mut std::io::sink()));
            Ok(encoded.map(|()| (format.name().into(), time.as_secs_f64()))?)
        };
        [Format::Png, Format::Exr].into_iter().map(time).collect()
    }
}

/// Of the exact sums.
fn hash(film: &Film) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for sums in (0..film.band_count()).flat_map(|index| film.band(index).sums) {
        hasher.update(bytemuck::cast_slice(&sums));
    }
    hasher.finalize()
}
