//! The results as tables: for people, and as CSV.

use std::io::{self, Write};

use super::report::{Projected, Report, Run};
use crate::words;

pub fn print(own: &Report, earlier: &[Report], out: &mut impl Write) -> io::Result<()> {
    let Report { width, height, samples, cores, tile, .. } = *own;
    let samples = words::count(samples, "sample") + if own.weak { " on the fewest threads (weak scaling)" } else { "" };
    writeln!(
        out,
        "{}: {width}x{height}, {samples}, {}, tile {tile}, {}\n",
        own.scene.escape_debug(),
        own.simd,
        words::count(cores, "core")
    )?;
    if own.projections.is_empty() { runs(own, out) } else { projections(own, out) }?;
    let encoding: Vec<_> =
        own.encode_seconds.iter().map(|(format, seconds)| format!("{} {seconds:.3}s", format.to_uppercase())).collect();
    writeln!(
        out,
        "Beside that, on {}: loading {:.3}s, building {:.3}s, encoding {}.",
        words::count(cores, "thread"),
        own.load_seconds,
        own.build_seconds,
        encoding.join(", ")
    )?;
    for other in earlier {
        writeln!(out, "\n{}\nthreads  M samples/s  speed-up  this run is", other.name())?;
        for point in other.points() {
            let ratio = own
                .points()
                .find(|own| own.threads == point.threads)
                .map(|own| format!("{:.3}x as fast", own.rate / point.rate));
            writeln!(
                out,
                "{:7}  {:11.2}  {:8.2}  {}",
                point.threads,
                point.rate / 1e6,
                point.speedup,
                ratio.unwrap_or("-".into())
            )?;
        }
    }
    Ok(())
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn runs(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{:80}time lost to", "")?;
    writeln!(
        out,
        "threads  seconds  spread  M samples/s  M rays/s  speed-up  efficiency  Karp-Flatt   idle  merging  serial  slower tracing"
    )?;
    for run @ Run { threads, seconds, speedup, .. } in &report.runs {
        writeln!(
            out,
            "{:>7}  {seconds:7.3}  {:>6}  {:11.2}  {:8.2}  {speedup:8.2}  {:>10}  {:>10}  {:>5}  {:>7}  {:>6}  {:>14}",
            format!("{}{threads}", if run.beyond_cores { "*" } else { "" }),
            format!("±{}", percent((run.most_seconds - run.least_seconds) / 2.0 / seconds)),
            run.samples_per_second / 1e6,
            run.rays_per_second / 1e6,
            percent(run.efficiency),
            run.karp_flatt.map_or("-".into(), |fraction| format!("{fraction:.4}")),
            percent(run.lost_idle),
            percent(run.lost_merging),
            percent(run.lost_serial),
            percent(run.lost_slower_tracing),
        )?;
    }
    writeln!(
        out,
        "\nEach time is the median of {}, and the spread is half their range.",
        words::count(report.repeats, "run")
    )?;
    if report.runs.iter().any(|run| run.beyond_cores) {
        writeln!(out, "* More threads than cores: they take turns, which counts as time lost.")?;
    }
    if let Some(fewest) = report.runs.first().filter(|run| run.threads > 1) {
        writeln!(out, "The speed-up on {0} threads is taken to be {0}.", fewest.threads)?;
    }
    if report.same_image { writeln!(out, "Every thread count gave the same image.") } else { Ok(()) }
}

fn projections(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{:40}time lost to\n  cores   seconds  speed-up  efficiency   idle  waiting  serial", "")?;
    for &Projected { cores, seconds, speedup, efficiency, lost_idle, lost_waiting, lost_serial } in &report.projections
    {
        let [efficiency, idle, waiting, serial] = [efficiency, lost_idle, lost_waiting, lost_serial].map(percent);
        writeln!(
            out,
            "{cores:7}  {seconds:8.3}  {speedup:8.2}  {efficiency:>10}  {idle:>5}  {waiting:>7}  {serial:>6}"
        )?;
    }
    writeln!(
        out,
        "\nThis is a projection from the costs of single jobs. It leaves out memory bandwidth, NUMA and clock speed."
    )
}

/// Only numbers, so no cell can be taken for a formula.
pub fn write_csv(report: &Report, file: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    report.runs.iter().try_for_each(|run| writer.serialize(run))?;
    report.projections.iter().try_for_each(|projected| writer.serialize(projected))?;
    writer.flush()
}
