//! Keeps the results of benchmark runs, a file for each, and shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use plotters::prelude::*;
use serde::{Deserialize, Serialize};

use super::suite::Suite;
use crate::shell::{command, output};

const FOLDER: &str = "bench-history";
/// The table shows this many of the latest runs, and the plot all.
const COLUMNS: usize = 6;
const PANEL: (u32, u32) = (300, 190);
const PANELS_ACROSS: usize = 4;

#[derive(Serialize, Deserialize)]
struct Record {
    /// With a `+` if there were changes beyond it.
    commit: String,
    subject: String,
    machine: String,
    compiler: String,
    time: String,
    /// Median elements a second.
    rates: BTreeMap<String, f64>,
}

fn this_machine() -> Result<String> {
    output(&mut command("uname", "-n"))
}

pub fn record(filter: &str) -> Result<()> {
    let git = |arguments| output(&mut command("git", arguments));
    let commit = git("rev-parse --short=10 HEAD")? + if git("status --porcelain")?.is_empty() { "" } else { "+" };
    let subject = git("log -1 --format=%s")?;
    let machine = this_machine()?;
    let compiler = output(&mut command("rustc", "--version"))?;
    let rates: BTreeMap<_, _> = Suite::of_working_tree()?
        .measure(filter)?
        .into_iter()
        .map(|(name, rates)| (name, rates[rates.len() / 2]))
        .collect();
    ensure!(!rates.is_empty(), "no benchmark matches `{filter}`");
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let path = Path::new(FOLDER).join(&machine).join(format!("{}-{commit}.json", time.replace(':', "")));
    std::fs::create_dir_all(path.with_file_name(""))?;
    std::fs::write(&path, serde_json::to_string_pretty(&Record { commit, subject, machine, compiler, time, rates })?)?;
    println!("recorded {}", path.display());
    Ok(())
}

pub fn show(filter: &str, machine: Option<String>, plot: &Path) -> Result<()> {
    let folder = Path::new(FOLDER).join(machine.map_or_else(this_machine, Ok)?);
    let entries = folder
        .read_dir()
        .with_context(|| format!("nothing is recorded in {}; run `cargo xtask bench record`", folder.display()))?;
    let paths: BTreeSet<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| path.extension() == Some("json".as_ref())).collect();
    let read = |path: &PathBuf| -> Result<Record> { Ok(serde_json::from_slice(&std::fs::read(path)?)?) };
    let mut records =
        paths.iter().map(|path| read(path).with_context(|| path.display().to_string())).collect::<Result<Vec<_>>>()?;
    records.iter_mut().for_each(|record| record.rates.retain(|name, _| name.contains(filter)));
    records.retain(|record| !record.rates.is_empty());
    let names: BTreeSet<&String> = records.iter().flat_map(|record| record.rates.keys()).collect();
    ensure!(!names.is_empty(), "no recorded benchmark has `{filter}` in its name");

    let latest = &records[records.len().saturating_sub(COLUMNS)..];
    latest.iter().for_each(|Record { commit, time, subject, .. }| println!("{commit:<13}{time}  {subject}"));
    let row = |title: &str, cell: &dyn Fn(&Record) -> String| {
        format!("{title:<30}") + &latest.iter().map(|record| format!("{:>13}", cell(record))).collect::<String>()
    };
    println!("\n{}  last step", row("millions a second", &|record| record.commit.clone()));
    for &name in &names {
        let rates: Vec<f64> = records.iter().filter_map(|record| record.rates.get(name).copied()).collect();
        let step = rates
            .last_chunk()
            .map_or(String::new(), |[before, after]| format!("{:+.1}%", 100.0 * (after / before - 1.0)));
        println!(
            "{}{step:>11}",
            row(name, &|record| record.rates.get(name).map_or("-".into(), |rate| format!("{:.3}", rate / 1e6)))
        );
    }
    draw(&records, &names, plot).with_context(|| plot.display().to_string())?;
    println!("\ndrew {}", plot.display());
    Ok(())
}

/// A small panel for each benchmark, from zero, so that a step looks as large as it is.
fn draw(records: &[Record], names: &BTreeSet<&String>, path: &Path) -> Result<()> {
    let (rows, columns) = (names.len().div_ceil(PANELS_ACROSS), names.len().min(PANELS_ACROSS));
    let page = SVGBackend::new(path, (PANEL.0 * columns as u32, PANEL.1 * rows as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    for (&name, panel) in names.iter().zip(page.split_evenly((rows, columns))) {
        let points: Vec<(i32, f64)> =
            (0..).zip(records).filter_map(|(run, record)| Some((run, record.rates.get(name)? / 1e6))).collect();
        let top = points.iter().map(|point| point.1).fold(0.0, f64::max) * 1.15;
        let mut chart = ChartBuilder::on(&panel)
            .caption(format!("{name}, M/s"), ("sans-serif", 15))
            .margin(8)
            .x_label_area_size(20)
            .y_label_area_size(44)
            .build_cartesian_2d(-1..records.len() as i32, 0.0..top)?;
        let commit = |&run: &i32| {
            records.get(run as usize).map_or(String::new(), |record| record.commit.chars().take(7).collect())
        };
        let grid = RGBColor(230, 230, 230);
        let line = RGBColor(0, 114, 178);
        chart
            .configure_mesh()
            .x_labels(5)
            .y_labels(5)
            .x_max_light_lines(1)
            .y_max_light_lines(0)
            .bold_line_style(grid)
            .x_label_formatter(&commit)
            .draw()?;
        chart.draw_series(LineSeries::new(points, line.filled().stroke_width(2)).point_size(3))?;
    }
    Ok(page.present()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plot_has_a_point_for_each_run() {
        let folder = tempfile::tempdir().unwrap();
        let name = String::from("samples/cover");
        let record = |run: u32| {
            let [subject, machine, compiler, time] = Default::default();
            let rates = [(name.clone(), 1e6 + f64::from(run))].into();
            Record { commit: format!("c0ffee{run}"), subject, machine, compiler, time, rates }
        };
        for runs in [1, 2, 40] {
            let path = folder.path().join("plot.svg");
            draw(&(0..runs).map(record).collect::<Vec<_>>(), &[&name].into(), &path).unwrap();
            let plot = std::fs::read_to_string(path).unwrap();
            assert!(plot.matches("<circle").count() == runs as usize && plot.contains("c0ffee0"));
        }
    }
}
