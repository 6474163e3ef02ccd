//! `burnish scaling`.

mod measure;
mod plot;
mod report;
mod table;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burnish_cli::{Sources, check_apart};
use burnish_core::scene::Named;
use burnish_core::{ESTIMATOR, World};
use burnish_formats::film::Subject;
use burnish_formats::{Loaded, Output};
use measure::Bench;
use report::{Projected, Report};

use crate::arguments::Scaling;
use crate::console::{self, Console, tell};
use crate::process::{start_threads, timed};

pub fn run(arguments: &Scaling) -> Result<()> {
    let prepare = |path: &Option<PathBuf>| path.as_deref().map(Output::prepare).transpose();
    let json = prepare(&arguments.json)?;
    let csv = prepare(&arguments.csv)?;
    let plot = prepare(&arguments.plot)?;
    let earlier = arguments.overlay.iter().map(|path| read(path).with_context(|| path.display().to_string()));
    let earlier: Vec<Report> = earlier.collect::<Result<_>>()?;
    let cores = start_threads(None)?;

    let (loaded, load_time) = timed(|| arguments.overrides.load(&arguments.source));
    let Loaded { scene, notes, warnings, sources } = loaded?;
    let outputs = [(&json, "the JSON"), (&csv, "the CSV"), (&plot, "the plot")];
    check_apart(
        outputs.iter().filter_map(|&(output, role)| Some((output.as_ref()?, role))),
        Sources::of_scene(&sources),
    )?;
    let (world, build_time) = timed(|| World::new(&scene));
    let world = world.with_context(|| arguments.source.scene.display().to_string())?;
    Console::new(arguments.quiet).tell_of_scene(&notes, &warnings, &world);
    let fingerprint = Subject::of(&scene).fingerprint();
    drop(scene);

    let bench = Bench { world: &world, options: arguments.work.options(), quiet: arguments.quiet };
    let (samples, runs, projections) = if arguments.project.is_empty() {
        let counts = thread_counts(&arguments.threads, cores);
        let samples =
            arguments.overrides.samples.map_or_else(|| bench.calibrate(&counts, cores, arguments.weak), Ok)?;
        (samples, bench.measure(&counts, cores, samples, arguments)?, Vec::new())
    } else {
        let counts = thread_counts(&[&[1], &arguments.project[..]].concat(), cores);
        let projections = burnish_cli::project(&world, &bench.options, &counts)?;
        (
            world.settings().samples,
            Vec::new(),
            projections.iter().map(|own| Projected::new(own, &projections[0])).collect(),
        )
    };
    let region = world.settings().region();
    let name = &arguments.source.scene;
    let scene = name.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let own = Report {
        label: arguments
            .label
            .clone()
            .unwrap_or_else(|| format!("{scene}, {}, {cores} cores", arguments.work.simd.name())),
        scene,
        fingerprint,
        version: env!("CARGO_PKG_VERSION").into(),
        estimator: ESTIMATOR,
        width: region.width,
        height: region.height,
        samples,
        weak: arguments.weak,
        repeats: arguments.repeats,
        simd: arguments.work.simd.name().into(),
        tile: arguments.work.tile,
        cores,
        load_seconds: load_time.as_secs_f64(),
        build_seconds: build_time.as_secs_f64(),
        encode_seconds: bench.encoding_times()?,
        same_image: runs.iter().all(|run| run.same_image),
        runs,
        projections,
    };
    for other in earlier.iter().filter(|other| (&other.fingerprint, other.weak) != (&own.fingerprint, own.weak)) {
        tell(format_args!("note: {:?} is of another scene, size or kind of scaling", other.label));
    }

    let all: Vec<&Report> = [&own].into_iter().chain(&earlier).collect();
    let written = [
        json.map(|output| output.write(|file| writeln!(file, "{}", serde_json::to_string_pretty(&own)?))),
        csv.map(|output| output.write(|file| table::write_csv(&own, file))),
        plot.map(|output| output.write(|file| file.write_all(plot::svg(&all).map_err(io::Error::other)?.as_bytes()))),
    ];
    console::fail_if_any(&written.into_iter().flatten().filter_map(Result::err).collect::<Vec<_>>())?;
    let mut table = Vec::new();
    table::print(&own, &earlier, &mut table)?;
    console::print(&String::from_utf8_lossy(&table))?;
    ensure!(own.same_image, "the thread counts gave different images, which is a bug in Burnish");
    Ok(())
}

fn read(path: &Path) -> Result<Report> {
    let report: Report = serde_json::from_str(&burnish_formats::read_text(path)?)
        .context("this is not a result of `burnish scaling`")?;
    let is_sound = |point: report::Point| {
        (1..=1 << 20).contains(&point.threads)
            && (1e-6..1e9).contains(&point.speedup)
            && (1e-3..1e18).contains(&point.rate)
    };
    ensure!(report.points().next().is_some() && report.points().all(is_sound), "it has no runs, or impossible ones");
    Ok(report)
}

/// In rising order. By default, the powers of two below the number of cores, and that number.
fn thread_counts(asked: &[u16], cores: usize) -> Vec<usize> {
    let usual = (0..).map(|power| 1 << power).take_while(|&count| count < cores).chain([cores]);
    let counts: std::collections::BTreeSet<usize> =
        if asked.is_empty() { usual.collect() } else { asked.iter().map(|&count| count.into()).collect() };
    counts.into_iter().collect()
}
