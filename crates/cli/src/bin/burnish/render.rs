//! `burnish render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use burnish_cli::{Options, Outcome};
use burnish_core::World;
use burnish_core::film::SampleId;
use burnish_core::scene::{Named, Settings};
use burnish_formats::{Format, Loaded, Output, Picture};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::arguments::Render;
use crate::progress::Progress;
use crate::{start_threads, tell, words};

pub const GLASS_NOTE: &str = "light from a point or a sun without size cannot be found through smooth, solid glass; \
                              give the light a `radius` or an `angle`";

pub fn run(arguments: &Render) -> Result<ExitCode> {
    let destinations = Destinations::prepare(arguments)?;
    let threads = start_threads(arguments.threads)?;
    let note = |note: &str| (!arguments.quiet).then(|| tell(format_args!("note: {note}")));

    let source = &arguments.source;
    let (loaded, load_time) = timed(|| burnish_cli::load(&source.scene, source.env.as_deref()));
    let Loaded { mut scene, notes, sources } = loaded?;
    scene.settings = arguments.settings(&scene.settings);
    destinations.check(&scene.settings, &sources)?;
    notes.iter().for_each(|text| _ = note(text));
    let (world, build_time) = timed(|| World::new(&scene));
    let world = world.with_context(|| source.scene.display().to_string())?;
    drop(scene);
    release_freed_memory();
    if world.summary().glass_hides_a_light {
        note(GLASS_NOTE);
    }

    let settings = world.settings();
    let (outcome, render_time) = timed(|| render_until_signal(&world, arguments));
    let (Outcome { film, samples, rays }, signal) = outcome?;
    let (held, dropped) = (film.samples(), film.dropped());
    let status = if held < settings.samples { ExitCode::from(128 + signal) } else { ExitCode::SUCCESS };
    if held == 0 {
        tell("stopped before every pixel had a sample; nothing was written");
        return Ok(status);
    }
    let stats = serde_json::json!({
        "width": settings.width,
        "height": settings.height,
        "samples": held,
        "seed": settings.seed,
        "threads": threads,
        "simd": arguments.simd.name(),
        "rays": rays,
        "dropped_samples": dropped.count,
        "load_seconds": load_time.as_secs_f64(),
        "build_seconds": build_time.as_secs_f64(),
        "render_seconds": render_time.as_secs_f64(),
    });
    let pixels = film.picture();
    drop(film);
    let Settings { width, height, view, exposure, .. } = *settings;
    destinations.write(Picture { width, height, pixels: &pixels, view, exposure }, &stats)?;

    if let Some(SampleId { x, y, index }) = dropped.first {
        let count = words::count(dropped.count, "sample");
        tell(format_args!(
            "warning: dropped {count} as too bright or not a number, first sample {index} of pixel ({x}, {y})"
        ));
    }
    if !arguments.quiet {
        let names: Vec<_> = destinations.images.iter().map(|(output, _)| output.path().to_string_lossy()).collect();
        tell(format_args!(
            "{}: {width}x{height}, {}{} in {} ({} samples/s, {} rays/s, {}, {})",
            names.join(", "),
            if held < settings.samples { "stopped at " } else { "" },
            words::count(held, "sample"),
            words::duration(render_time),
            words::rate(samples, render_time),
            words::rate(rays, render_time),
            words::count(threads, "thread"),
            arguments.simd.name(),
        ));
    }
    Ok(status)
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

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Also returns the number of the signal that came, or 0. The handlers stay, so a second signal cannot end the save.
fn render_until_signal(world: &World, arguments: &Render) -> Result<(Outcome, u8)> {
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
    }
    let Settings { width, height, samples, .. } = *world.settings();
    let progress = (!arguments.quiet).then(|| Progress::new(u64::from(width) * u64::from(height) * samples));
    let options = Options {
        tile: arguments.tile,
        simd: arguments.simd,
        progress: &|samples| progress.iter().for_each(|progress| progress.advance(samples)),
        should_stop: &|| caught.load(Ordering::Relaxed) != 0,
    };
    Ok((burnish_cli::render(world, &options)?, caught.load(Ordering::Relaxed) as u8))
}

/// The files that a render writes.
struct Destinations {
    images: Vec<(Output, Format)>,
    stats: Option<Output>,
}

impl Destinations {
    fn prepare(arguments: &Render) -> Result<Self> {
        let usual = [(usual_output(&arguments.source.scene), Format::Png)];
        let images = if arguments.output.is_empty() { &usual } else { &arguments.output[..] };
        if let Some((path, _)) = images.iter().find(|(path, _)| Some(path) == arguments.stats.as_ref()) {
            bail!("{} cannot be both an image and the statistics", path.display());
        }
        Ok(Self {
            images: images.iter().map(|(path, format)| Ok((Output::prepare(path)?, *format))).collect::<Result<_>>()?,
            stats: arguments.stats.as_deref().map(Output::prepare).transpose()?,
        })
    }

    fn check(&self, settings: &Settings, sources: &[PathBuf]) -> Result<()> {
        for output in self.images.iter().map(|(output, _)| output).chain(&self.stats) {
            let is_source = sources.iter().any(|source| output.replaces(source));
            ensure!(
                !is_source,
                "{} is one of the scene's own files; name another output with -o",
                output.path().display()
            );
        }
        Ok(self
            .images
            .iter()
            .try_for_each(|(output, format)| format.check_size(output.path(), settings.width, settings.height))?)
    }

    /// One file's failure must not cost the others.
    fn write(&self, picture: Picture, stats: &serde_json::Value) -> Result<()> {
        let images = self.images.iter().map(|(output, format)| output.write_picture(*format, picture));
        let stats = self.stats.iter().map(|output| output.write(|file| writeln!(file, "{stats:#}")));
        let failures: Vec<String> =
            images.chain(stats).filter_map(Result::err).map(|error| error.to_string()).collect();
        ensure!(failures.is_empty(), failures.join("\n"));
        Ok(())
    }
}

/// The scene's name and `.png`, in the current folder.
fn usual_output(scene: &Path) -> PathBuf {
    let is_packed = scene.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let name = if is_packed { scene.file_stem() } else { scene.file_name() };
    Path::new(name.unwrap_or("scene".as_ref())).with_extension("png")
}
