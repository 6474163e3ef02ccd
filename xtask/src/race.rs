//! Runs the referee in `benches/race`, and draws how each renderer converges.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use plotters::prelude::*;
use serde::Deserialize;

use crate::existing;
use crate::shell::{release_binary, run};

const SOURCE: &str = "benches/race";
const WORK: &str = "target/race";
const PANEL: (u32, u32) = (330, 250);
const PANELS_ACROSS: usize = 3;
const PEERS: [(&str, RGBColor); 3] =
    [("mitsuba", RGBColor(213, 94, 0)), ("cycles", RGBColor(0, 158, 115)), ("ospray", RGBColor(204, 121, 167))];
const OWN: RGBColor = RGBColor(0, 114, 178);

#[derive(Args)]
pub struct Race {
    /// The names of the scenes to race on [default: all]
    scenes: Vec<String>,
    /// The public meshes and skies that docs/race.md lists. Without it, scenes that need them are left out.
    #[arg(long, value_name = "FOLDER", value_parser = existing)]
    data: Option<PathBuf>,
    /// Where the peers are, or are to be installed
    #[arg(long, value_name = "FOLDER", env = "BURNISH_PEERS", value_parser = |path: &str| std::path::absolute(path))]
    peers_folder: PathBuf,
    /// Options for the referee, such as --seconds 10 --peers mitsuba
    #[arg(last = true)]
    referee: Vec<OsString>,
}

#[derive(Deserialize)]
struct Report {
    scenes: BTreeMap<String, Results>,
    worst: Option<f64>,
}

#[derive(Deserialize)]
struct Results {
    peers: Vec<Row>,
    burnish: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    renderer: String,
    seconds: f64,
    error: f64,
}

impl Race {
    pub fn run(self) -> Result<()> {
        run(Command::new(Path::new(SOURCE).join("setup.sh")).arg(&self.peers_folder))?;
        let burnish = release_binary()?;
        let work = Path::new(WORK);
        let mut results = BTreeMap::new();
        let mut speedups = Vec::new();
        // A scene at a time, so that a peer which crashes costs only that one.
        for scene in self.staged_scenes(work)? {
            let json = scene.with_extension("json");
            let mut referee = Command::new(Path::new(SOURCE).join("race.py"));
            referee.env("BURNISH_PEERS", &self.peers_folder).arg("--burnish").arg(&burnish).arg("--json").arg(&json);
            match run(referee.args(&self.referee).arg(&scene)) {
                Ok(()) => {
                    let report: Report = serde_json::from_slice(&std::fs::read(json)?)?;
                    results.extend(report.scenes);
                    speedups.push(report.worst);
                }
                Err(_) => speedups.push(None),
            }
        }
        let speedups: Vec<f64> =
            speedups.into_iter().collect::<Option<_>>().context("not every scene gave a result")?;
        let mean = libm::exp(speedups.iter().copied().map(libm::log).sum::<f64>() / speedups.len() as f64);
        draw(&results, &work.join("convergence.svg"))?;
        println!(
            "over all {} scenes: {mean:.2}x the best peer. The figures and convergence.svg are in {WORK}.",
            speedups.len()
        );
        Ok(())
    }

    /// Copies the scenes beside a link to the data. The referee writes its tuning there too.
    fn staged_scenes(&self, work: &Path) -> Result<Vec<PathBuf>> {
        std::fs::create_dir_all(work)?;
        let _ = std::fs::remove_file(work.join("data"));
        self.data.iter().try_for_each(|data| run(Command::new("ln").arg("-s").arg(data).arg(work.join("data"))))?;
        let mut scenes = BTreeMap::new();
        for entry in Path::new(SOURCE).join("scenes").read_dir()? {
            let source = entry?.path();
            let copy = work.join(source.file_name().unwrap_or_default());
            let text = std::fs::read_to_string(&source)?;
            let is_scene = source.extension() == Some("toml".as_ref());
            if is_scene || !copy.exists() {
                std::fs::write(&copy, &text)?;
            }
            if is_scene && (self.data.is_some() || !text.contains("\"data/")) {
                scenes.insert(source.file_stem().unwrap_or_default().to_string_lossy().into_owned(), copy);
            }
        }
        let names: Vec<&String> = scenes.keys().collect();
        ensure!(
            self.scenes.iter().all(|name| scenes.contains_key(name)),
            "the scenes are {names:?}; those with meshes need --data"
        );
        Ok(scenes
            .iter()
            .filter(|(name, _)| self.scenes.is_empty() || self.scenes.contains(name))
            .map(|(_, path)| path.clone())
            .collect())
    }
}

fn draw(scenes: &BTreeMap<String, Results>, path: &Path) -> Result<()> {
    let (rows, columns) = (scenes.len().div_ceil(PANELS_ACROSS), scenes.len().min(PANELS_ACROSS));
    let page = SVGBackend::new(path, (PANEL.0 * columns as u32, PANEL.1 * rows as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    for (index, ((name, Results { peers, burnish }), panel)) in
        scenes.iter().zip(page.split_evenly((rows, columns))).enumerate()
    {
        let own: Vec<&Row> = burnish.iter().filter(|row| row.seconds > 0.03).collect();
        let axis = |value: fn(&Row) -> f64| {
            let values = || own.iter().copied().chain(peers).map(value);
            (values().fold(f64::MAX, f64::min) / 1.5..values().fold(0.0, f64::max) * 1.5).log_scale()
        };
        let mut chart = ChartBuilder::on(&panel)
            .caption(name, ("sans-serif", 17))
            .margin(8)
            .x_label_area_size(34)
            .y_label_area_size(54)
            .build_cartesian_2d(axis(|row| row.seconds), axis(|row| row.error))?;
        let mut mesh = chart.configure_mesh();
        mesh.x_desc("seconds").y_desc("relative squared error").x_labels(5).y_labels(5).max_light_lines(0);
        mesh.bold_line_style(RGBColor(230, 230, 230)).y_label_formatter(&|error| format!("{error:.0e}")).draw()?;
        let key = |color: RGBColor| move |place| Circle::new(place, 4, color.filled());
        let line = LineSeries::new(own.iter().map(|row| (row.seconds, row.error)), OWN.filled().stroke_width(2));
        chart.draw_series(line.point_size(2))?.label("burnish").legend(key(OWN));
        for (peer, color) in PEERS {
            let rows = peers.iter().filter(|row| row.renderer == peer);
            chart
                .draw_series(rows.map(|row| Circle::new((row.seconds, row.error), 5, color.filled())))?
                .label(peer)
                .legend(key(color));
        }
        if index == 0 {
            chart.configure_series_labels().position(SeriesLabelPosition::LowerLeft).legend_area_size(10).draw()?;
        }
    }
    Ok(page.present()?)
}
