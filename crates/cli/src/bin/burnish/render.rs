//! `burnish render`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use burnish_cli::{Denoiser, Effort, Ending, Goal, Options, Reel};
use burnish_core::World;
use burnish_core::film::Pass;
use burnish_core::scene::Named;
use burnish_formats::film::{Label, Split};
use burnish_formats::{Error, Loaded};

use crate::arguments::Render;
use crate::destinations::{Destinations, report, warn_of_dropped};
use crate::keeper::Keeper;
use crate::progress::Progress;
use crate::signals::Signals;
use crate::tev::Viewer;
use crate::{start_threads, tell, timed, words};

pub fn run(arguments: &Render) -> Result<ExitCode> {
    let (start, signals) = (Instant::now(), Signals::catch()?);
    let threads = start_threads(arguments.threads)?;
    let destinations = Destinations::prepare(&arguments.outputs(), &arguments.images, arguments.stats.as_deref())?;
    let Prepared { world, label, passes, sources, load_time, build_time } = prepare(arguments)?;

    signals.defer();
    let goal = Goal {
        samples: label.share(),
        deadline: arguments.time.and_then(|time| start.checked_add(time)),
        noise: arguments.noise,
    };
    let (keeper, reel) = Keeper::open(arguments, label, &passes, &world, start)?;
    destinations.check(world.settings().region(), keeper.output(), (&sources, "the scene's own files"))?;
    destinations.shortfalls(&reel).for_each(|text| arguments.note(text));
    let session = Session { arguments, destinations, keeper, reel: Arc::new(reel) };
    session.tell_of_earlier_work(&goal);
    let show = |address| Viewer::start(address, session.names(), session.reel.clone(), arguments.quiet);
    let mut viewer = arguments.tev.clone().map(show).transpose()?;
    let (outcome, render_time) = timed(|| session.render(&world, &goal, &signals));
    viewer.iter_mut().for_each(Viewer::end);
    let (ending, effort) = outcome?;

    let region = world.settings().region();
    let (samples, noise) = (session.reel.film.samples(), session.reel.noise());
    let stats = serde_json::json!({
        "width": region.width,
        "height": region.height,
        "samples": samples,
        "seed": world.settings().seed,
        "threads": threads,
        "simd": arguments.work.simd.name(),
        "rays": effort.rays,
        "traced_samples": effort.samples,
        "dropped_samples": session.reel.film.dropped().count,
        "stopped_by": words::ending(ending),
        "noise": noise,
        "fingerprint": session.reel.label.subject.fingerprint(),
        "load_seconds": load_time.as_secs_f64(),
        "build_seconds": build_time.as_secs_f64(),
        "render_seconds": render_time.as_secs_f64(),
    });
    let summary = format!(
        "{}: {}x{}, {}{}{} in {} ({} samples/s, {} rays/s, {}, {})",
        session.names(),
        region.width,
        region.height,
        if ending == Ending::Stopped { "stopped at " } else { "" },
        words::count(samples, "sample"),
        noise.map_or(String::new(), |noise| format!(", noise {},", words::noise(noise))),
        words::duration(render_time),
        words::rate(effort.samples, render_time),
        words::rate(effort.rays, render_time),
        words::count(threads, "thread"),
        arguments.work.simd.name(),
    );
    warn_of_dropped(&session.reel);
    match ending {
        Ending::Stopped => session.suspend(&stats)?,
        _ => session.finish(effort, &stats)?,
    }
    if !arguments.quiet {
        tell(summary);
    }
    Ok(signals.status().filter(|_| ending == Ending::Stopped).map_or(ExitCode::SUCCESS, ExitCode::from))
}

struct Prepared {
    world: World,
    label: Label,
    /// Those that a new film is to have.
    passes: Vec<Pass>,
    sources: Vec<PathBuf>,
    load_time: Duration,
    build_time: Duration,
}

fn prepare(arguments: &Render) -> Result<Prepared> {
    let (loaded, load_time) = timed(|| arguments.load());
    let Loaded { scene, notes, warnings, mut sources } = loaded?;
    warnings.iter().for_each(|text| tell(format_args!("warning: {text}")));
    notes.iter().for_each(|text| arguments.note(text));
    let ((world, mut label), build_time) = timed(|| rayon::join(|| World::new(&scene), || arguments.label(&scene)));
    let world = world.with_context(|| arguments.source.scene.display().to_string())?;
    drop(scene);
    release_freed_memory();
    words::hidden_lights(world.summary()).for_each(|text| arguments.note(text));
    let guides = Denoiser::GUIDES.into_iter().filter(|_| arguments.images.denoise);
    let mut passes: Vec<Pass> = label.passes.iter().copied().chain(guides).collect();
    if let Some((index, shards)) = arguments.shard {
        let base = arguments.extend.as_deref();
        let from;
        (from, passes) =
            base.map_or(Ok((0, passes)), |base| burnish_cli::extended_film(base, &label, arguments.mix_versions))?;
        label.split = Some(Split { shards, from: from.min(label.goal()), index: Some(index) });
        sources.extend(base.and_then(|base| base.canonicalize().ok()));
    }
    Ok(Prepared { world, label, passes, sources, load_time, build_time })
}

/// glibc would keep what loading and building have freed, tens of bytes a triangle, for the whole render.
#[allow(unsafe_code)]
fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer, is thread-safe, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// A reel, and the files that it goes to.
struct Session<'a> {
    arguments: &'a Render,
    destinations: Destinations,
    keeper: Keeper,
    reel: Arc<Reel>,
}

impl Session<'_> {
    fn names(&self) -> String {
        let film = Some(self.keeper.path()).filter(|_| !self.keeper.is_automatic());
        words::paths(self.destinations.names().chain(film))
    }

    fn tell_of_earlier_work(&self, goal: &Goal) {
        let (coverage, film) = (self.reel.film.coverage(), self.keeper.source().display());
        let held = words::count(coverage.everywhere.count(), "sample");
        if !coverage.somewhere.without(&goal.samples.clone().into()).is_empty() {
            let most = coverage.somewhere.end();
            let held = if coverage.is_even() { held } else { format!("up to {most} samples") };
            tell(format_args!(
                "note: {film} already holds {held}, more than the {} asked for; the output has them all",
                goal.samples.end
            ));
        } else if !coverage.somewhere.is_empty() {
            self.arguments.note(format_args!("continuing from {film}, which holds {}", words::coverage(&coverage)));
        }
    }

    fn render(&self, world: &World, goal: &Goal, signals: &Signals) -> Result<(Ending, Effort)> {
        let progress = (!self.arguments.quiet).then(|| Progress::new(&self.reel, goal));
        let is_failing = AtomicBool::new(false);
        let checkpoint = || {
            let failures = self.save_so_far();
            // Once is enough, until one has worked again.
            if !is_failing.swap(!failures.is_empty(), Ordering::Relaxed) {
                failures.iter().for_each(|cause| {
                    tell(format_args!("warning: a checkpoint failed, and the render goes on: {cause}"))
                });
            }
        };
        let after_job = |samples| {
            progress.iter().for_each(|progress| progress.advance(samples));
            if signals.status().is_none() {
                self.keeper.when_due(checkpoint);
            }
        };
        let options = Options {
            progress: &after_job,
            should_stop: &|| signals.status().is_some(),
            ..self.arguments.work.options()
        };
        Ok(goal.pursue(world, &self.reel, &options)?)
    }

    /// The film comes first, since the pictures can be made again from it.
    fn save_so_far(&self) -> Vec<Error> {
        self.keeper.save(&self.reel).err().into_iter().chain(self.destinations.refresh(&self.reel)).collect()
    }

    fn suspend(self, stats: &serde_json::Value) -> Result<()> {
        let saved = self.keeper.is_worth_saving().then(|| self.keeper.save(&self.reel));
        let is_whole = self.reel.film.samples() > 0;
        let images =
            if is_whole { self.destinations.write_quickly(&self.reel) } else { self.destinations.refresh(&self.reel) };
        match saved {
            Some(Ok(())) => tell(format_args!("saved {}; run the same command again to continue", self.keeper.path().display())),
            None => self.arguments.note("a render of under a minute keeps no film, so the same command starts again; with --film it would continue"),
            Some(Err(_)) => {}
        }
        let failures =
            saved.and_then(Result::err).into_iter().chain(images).chain(self.destinations.write_stats(stats));
        report(&failures.collect::<Vec<_>>())
    }

    fn finish(self, effort: Effort, stats: &serde_json::Value) -> Result<()> {
        let has_news = effort.samples > 0 || !self.keeper.path().exists();
        let saved = (has_news && !self.keeper.is_automatic()).then(|| self.keeper.save(&self.reel));
        if self.keeper.is_automatic() && self.keeper.is_worth_saving() && self.destinations.denoises() {
            // The denoiser takes time and memory, and the process may not survive it.
            let _ = self.keeper.save(&self.reel);
        }
        let mut failures = self.destinations.write(&self.reel);
        if self.keeper.is_automatic() {
            if failures.is_empty() {
                self.keeper.discard(&self.reel);
            } else if self.keeper.is_worth_saving() && self.keeper.save(&self.reel).is_ok() {
                tell(format_args!("saved {}; `burnish merge` makes pictures of it", self.keeper.path().display()));
            }
        }
        failures.extend(saved.and_then(Result::err).into_iter().chain(self.destinations.write_stats(stats)));
        report(&failures)
    }
}
