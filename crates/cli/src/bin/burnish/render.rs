//! `burnish render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use burnish_cli::{
    BaseFilm, CheckpointOptions, Checkpointer, Denoiser, Effort, Ending, Goal, Opened, Options, Outputs, Reel,
    ResumeOptions, Sources,
};
use burnish_core::World;
use burnish_core::film::Pass;
use burnish_core::scene::Named;
use burnish_formats::film::{Label, Split};
use burnish_formats::{Error, Loaded};

use crate::arguments::Render;
use crate::console::{Console, fail_if_any, tell};
use crate::process::{release_freed_memory, start_threads, timed};
use crate::progress::Progress;
use crate::signals::Signals;
use crate::tev::Viewer;
use crate::words;

pub fn run(arguments: &Render) -> Result<ExitCode> {
    let start = Instant::now();
    let signals = Signals::catch()?;
    let console = Console::new(arguments.quiet);
    let threads = start_threads(arguments.threads)?;
    let outputs = arguments.images.prepare(&arguments.outputs(), arguments.stats.as_deref())?;
    let Prepared { world, label, passes, sources, load_time, build_time } = prepare(arguments, &console)?;

    signals.defer();
    let goal = Goal {
        samples: label.share(),
        deadline: arguments.time.and_then(|time| start.checked_add(time)),
        noise: arguments.noise,
    };
    let Opened { checkpointer, reel, notes, warnings } = open_film(arguments, &world, label, &passes, start)?;
    let region = world.settings().region();
    outputs.check(region, checkpointer.output(), Sources::of_scene(&sources))?;
    outputs.check_memory(&reel)?;
    notes.iter().map(String::as_str).chain(outputs.note()).for_each(|text| console.note(text));
    warnings.into_iter().chain(outputs.warnings(&reel)).for_each(|text| console.warn(text));

    let session = Session { arguments, console: &console, outputs, checkpointer, reel: Arc::new(reel) };
    session.tell_of_earlier_work(&goal);
    let show = |address| Viewer::start(address, session.names(), session.reel.clone(), arguments.quiet);
    let mut viewer = arguments.tev.clone().map(show).transpose()?;
    let (outcome, render_time) = timed(|| session.render(&world, &goal, &signals));
    viewer.iter_mut().for_each(Viewer::end);
    let (ending, effort) = outcome?;

    let samples = session.reel.film.samples();
    let noise = session.reel.noise();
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
    console.warn_of_dropped(&session.reel.film);
    let mut failures =
        if ending == Ending::Stopped { session.save_unfinished() } else { session.save_finished(effort) };
    let Session { outputs, checkpointer, reel, .. } = session;
    if ending != Ending::Stopped {
        let is_complete = ending == Ending::Samples && failures.is_empty();
        close_film(checkpointer, is_complete, &console);
    }

    failures.extend(outputs.write_stats(&serde_json::json!({
        "width": region.width,
        "height": region.height,
        "samples": samples,
        "seed": world.settings().seed,
        "integrator": world.settings().integrator.name(),
        "light_paths": world.light_paths().map_or(0, |paths| paths.per_sample),
        "guided_regions": world.trainings().last().map_or(0, |training| training.guided_regions),
        "paths_per_sample": world.trainings().last().map_or(1.0, |training| training.paths_per_sample),
        "threads": threads,
        "simd": arguments.work.simd.name(),
        "rays": effort.rays,
        "traced_samples": effort.samples,
        "dropped_samples": reel.film.dropped().count,
        "stopped_by": words::ending(ending),
        "noise": noise,
        "fingerprint": reel.label.subject.fingerprint(),
        "warnings": *console.warnings(),
        "load_seconds": load_time.as_secs_f64(),
        "build_seconds": build_time.as_secs_f64(),
        "render_seconds": render_time.as_secs_f64(),
    })));
    fail_if_any(&failures)?;
    console.summary(summary);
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

fn prepare(arguments: &Render, console: &Console) -> Result<Prepared> {
    let (loaded, load_time) = timed(|| arguments.load());
    let Loaded { scene, notes, warnings, sources } = loaded?;
    let ((world, mut label), build_time) = timed(|| rayon::join(|| World::new(&scene), || arguments.label(&scene)));
    let world = world.with_context(|| arguments.source.scene.display().to_string())?;
    drop(scene);
    release_freed_memory();
    console.tell_of_scene(&notes, &warnings, &world);
    let guides = Denoiser::GUIDES.into_iter().filter(|_| arguments.images.denoise);
    let mut passes: Vec<Pass> = label.passes.iter().copied().chain(guides).collect();
    if let Some((index, shards)) = arguments.shard {
        let mut from = 0;
        if let Some(path) = &arguments.extend {
            let base = BaseFilm::read(path, &label, &world, arguments.mix_versions)?;
            base.warning.iter().for_each(|text| console.warn(text));
            from = base.samples.min(label.goal());
            passes = base.passes;
        }
        label.split = Some(Split { shards, from, index: Some(index) });
    }
    Ok(Prepared { world, label, passes, sources, load_time, build_time })
}

fn open_film(arguments: &Render, world: &World, label: Label, passes: &[Pass], start: Instant) -> Result<Opened> {
    let file_name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let outputs = Vec::from_iter(arguments.outputs().iter().map(|(path, _)| file_name(path)));
    let shown = Vec::from_iter(label.passes.iter().map(|pass| pass.name()));
    let options = CheckpointOptions {
        film: arguments.film.as_deref(),
        first_output: &arguments.first_output(),
        tag: &burnish_cli::tag((outputs, shown, label.samples, arguments.time, arguments.noise)),
        passes,
        interval: arguments.checkpoint_every,
        start,
        resume: ResumeOptions { mix_versions: arguments.mix_versions, with_gauge: arguments.noise.is_some() },
    };
    Ok(Checkpointer::open(world, label, &options)?)
}

/// Tells of an automatic film that stays. A render `is_complete` if it has reached its count and written its images.
fn close_film(checkpointer: Checkpointer, is_complete: bool, console: &Console) {
    let path = checkpointer.path().to_owned();
    let is_automatic = checkpointer.is_automatic();
    if is_complete {
        checkpointer.finish();
    }
    if is_automatic && path.exists() {
        let uses = "the next render of this picture continues from it, and `burnish merge` makes images of it";
        console.note(format_args!("{} stays until you delete it; {uses}", path.display()));
    }
}

/// A film, and the files that it goes to.
struct Session<'a> {
    arguments: &'a Render,
    console: &'a Console,
    outputs: Outputs,
    checkpointer: Checkpointer,
    reel: Arc<Reel>,
}

impl Session<'_> {
    fn names(&self) -> String {
        let film = (!self.checkpointer.is_automatic()).then_some(self.checkpointer.path());
        words::paths(self.outputs.paths().chain(film))
    }

    fn tell_of_earlier_work(&self, goal: &Goal) {
        let Some(film) = self.checkpointer.source().map(Path::display) else { return };
        let coverage = self.reel.film.coverage();
        let held = words::count(coverage.everywhere.count(), "sample");
        if !coverage.somewhere.without(&goal.samples.clone().into()).is_empty() {
            let most = coverage.somewhere.end();
            let held = if coverage.is_even() { held } else { format!("up to {most} samples") };
            tell(format_args!(
                "note: {film} already holds {held}, more than the {} asked for; the output has them all",
                goal.samples.end
            ));
        } else if !coverage.somewhere.is_empty() {
            self.console.note(format_args!("continuing from {film}, which holds {}", words::coverage(&coverage)));
        }
    }

    fn render(&self, world: &World, goal: &Goal, signals: &Signals) -> Result<(Ending, Effort)> {
        let progress = (!self.arguments.quiet).then(|| Progress::new(&self.reel, goal));
        let is_failing = AtomicBool::new(false);
        let checkpoint = || {
            let failures = self.save_checkpoint();
            // Once is enough, until one has worked again.
            if !is_failing.swap(!failures.is_empty(), Ordering::Relaxed) {
                for cause in failures {
                    self.console.warn(format_args!("a checkpoint failed, and the render goes on: {cause}"));
                }
            }
        };
        let after_job = |samples| {
            progress.iter().for_each(|progress| progress.advance(samples));
            if signals.status().is_none() {
                self.checkpointer.when_due(checkpoint);
            }
        };
        let options = Options {
            progress: &after_job,
            should_stop: &|| signals.status().is_some(),
            ..self.arguments.work.options()
        };
        Ok(goal.pursue(world, &self.reel, &options)?)
    }

    /// The film always comes first: the images can be made again from it, and the process may not survive making them.
    fn save_checkpoint(&self) -> Vec<Error> {
        let failure = self.checkpointer.save(&self.reel).err();
        failure.into_iter().chain(self.outputs.write_checkpoint(&self.reel)).collect()
    }

    fn save_unfinished(&self) -> Vec<Error> {
        let mut failures = Vec::new();
        if !self.checkpointer.is_worth_saving() {
            self.console.note(
                "a render of under a minute keeps no film, so the same command starts again; with --film it would continue",
            );
        } else if let Err(failure) = self.checkpointer.save(&self.reel) {
            failures.push(failure);
        } else {
            tell(format_args!("saved {}; run the same command again to continue", self.checkpointer.path().display()));
        }
        failures.extend(self.outputs.write_unfinished(&self.reel, |text| self.console.warn(text)));
        failures
    }

    fn save_finished(&self, effort: Effort) -> Vec<Error> {
        let has_news = effort.samples > 0 || self.checkpointer.source() != Some(self.checkpointer.path());
        let saved = (has_news && self.checkpointer.is_worth_saving()).then(|| self.checkpointer.save(&self.reel));
        saved.and_then(Result::err).into_iter().chain(self.outputs.write(&self.reel)).collect()
    }
}
