//! Runs the referee in `benches/race`, and draws how each renderer converges.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;
use plotters::prelude::*;
use serde::Deserialize;

use crate::existing;
use crate::shell::{release_binary, run};

const SOURCE: &str = "benches/race";
const WORK: &str = "target/race";
const PANEL: (u32, u32) = (330, 250);
const PANELS_ACROSS: usize = 3;
/// The folders of the plain race and of the hard one.
const RACES: [&str; 2] = ["scenes", "hard"];
const PEERS: [(&str, RGBColor); 4] = [
    ("mitsuba", RGBColor(213, 94, 0)),
    ("cycles", RGBColor(0, 158, 115)),
    ("ospray", RGBColor(204, 121, 167)),
    ("luxcore", RGBColor(230, 159, 0)),
];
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
    worst: f64,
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
        let races = [self.staged_scenes(RACES[0])?, self.staged_scenes(RACES[1])?];
        let names: Vec<&String> = races.iter().flat_map(BTreeMap::keys).collect();
        ensure!(
            self.scenes.iter().all(|name| names.contains(&name)),
            "the scenes are {names:?}; those with meshes need --data"
        );
        run(Command::new(Path::new(SOURCE).join("setup.sh")).arg(&self.peers_folder))?;
        let burnish = release_binary()?;
        let mut results = Vec::new();
        let mut failed = Vec::new();
        for (race, scenes) in RACES.into_iter().zip(&races) {
            let mut speedups = Vec::new();
            // A scene at a time, so that a peer which crashes costs only that one.
            for (name, scene) in scenes.iter().filter(|(name, _)| self.scenes.is_empty() || self.scenes.contains(name))
            {
                match self.referee(&burnish, scene) {
                    Ok(report) => {
                        results.extend(report.scenes);
                        speedups.push(report.worst);
                    }
                    Err(_) => failed.push(name),
                }
            }
            if !speedups.is_empty() {
                let mean = libm::exp(speedups.iter().copied().map(libm::log).sum::<f64>() / speedups.len() as f64);
                println!("over {} of {SOURCE}/{race}: {mean:.2}x the best peer", speedups.len());
            }
        }
        ensure!(failed.is_empty(), "these scenes gave no result: {failed:?}");
        draw(&results, &Path::new(WORK).join("convergence.svg"))?;
        println!("The figures, the pictures and convergence.svg are in {WORK}.");
        Ok(())
    }

    fn referee(&self, burnish: &Path, scene: &Path) -> Result<Report> {
        let json = scene.with_extension("json");
        let mut referee = Command::new(Path::new(SOURCE).join("race.py"));
        referee.env("BURNISH_PEERS", &self.peers_folder).arg("--burnish").arg(burnish).arg("--json").arg(&json);
        run(referee.args(["--pictures", WORK]).args(&self.referee).arg(scene))?;
        Ok(serde_json::from_slice(&std::fs::read(json)?)?)
    }

    /// Copies the scenes of one race beside links to their files. The referee writes its tuning there too.
    fn staged_scenes(&self, race: &str) -> Result<BTreeMap<String, PathBuf>> {
        let work = Path::new(WORK).join(race);
        std::fs::create_dir_all(&work)?;
        let link = |source: &Path, link: &Path| {
            run(Command::new("ln").arg("-sfn").arg(std::path::absolute(source)?).arg(link))
        };
        self.data.iter().try_for_each(|data| link(data, &work.join("data")))?;
        let mut scenes = BTreeMap::new();
        for entry in Path::new(SOURCE).join(race).read_dir()? {
            let source = entry?.path();
            let copy = work.join(source.file_name().unwrap_or_default());
            if source.is_dir() {
                link(&source, &copy)?;
            } else if source.extension() != Some("json".as_ref()) || !copy.exists() {
                std::fs::copy(&source, &copy)?;
            }
            let is_scene = source.extension() == Some("toml".as_ref());
            if is_scene && (self.data.is_some() || !std::fs::read_to_string(&source)?.contains("\"data/")) {
                scenes.insert(source.file_stem().unwrap_or_default().to_string_lossy().into_owned(), copy);
            }
        }
        Ok(scenes)
    }
}

fn draw(scenes: &[(String, Results)], path: &Path) -> Result<()> {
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
