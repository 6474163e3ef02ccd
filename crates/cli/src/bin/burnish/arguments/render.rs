//! The flags of `render` and `slurm`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use burnish_core::scene::{Scene, Settings};
use burnish_formats::film::{Label, Split};
use burnish_formats::{Format, Loaded};
use clap::{Args, value_parser};

use super::images::{Images, Look};
use super::scene::{Overrides, Source, Work};
use super::{LONG, WORK, values};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Render {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    pub images: Images,
    /// Show the picture in the tev viewer as it converges
    #[arg(long, value_name = "HOST:PORT", num_args = 0..=1, default_missing_value = "127.0.0.1:14158", value_parser = values::address)]
    pub tev: Option<String>,
    /// Write counts and timings to this JSON file
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Show no progress, notes or summary
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    pub look: Look,

    /// Stop within this time, such as 90s, 10m or 8h; lifts the scene's sample count, but not --samples
    #[arg(long, value_name = "TIME", help_heading = LONG, value_parser = values::duration)]
    pub time: Option<Duration>,
    /// Stop at this estimated relative RMS error, such as 0.01; lifts the scene's sample count, but not --samples
    #[arg(long, value_name = "ERROR", help_heading = LONG, value_parser = values::noise)]
    pub noise: Option<f64>,
    /// Keep the exact sums in this file; if it exists, continue from it
    #[arg(long, value_name = "FILE", help_heading = LONG)]
    pub film: Option<PathBuf>,
    /// Save the film and the images this often [default: after 1m, and then every 5m]
    #[arg(long, value_name = "TIME", help_heading = LONG, value_parser = values::duration)]
    pub checkpoint_every: Option<Duration>,
    /// Render the I-th of N ranges of the samples, I from 0, into a film for `burnish merge`
    #[arg(long, value_name = "I/N", help_heading = LONG, value_parser = values::shard)]
    pub shard: Option<(u32, u32)>,
    /// Share out among the shards only the samples that this finished film lacks
    #[arg(long, value_name = "FILM", help_heading = LONG, requires = "shard")]
    pub extend: Option<PathBuf>,
    /// Continue a film whose samples are from another version's estimator
    #[arg(long, help_heading = LONG)]
    pub mix_versions: bool,

    /// [default: the cores that affinity and cgroup quotas grant]
    #[arg(long, value_name = "N", help_heading = WORK, value_parser = values::threads())]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub work: Work,
}

impl Render {
    pub fn conflict(&self) -> Option<String> {
        if self.shard.is_some() && self.noise.is_some() {
            return Some("--shard cannot go with --noise, since no shard sees the whole picture's noise".into());
        }
        self.overrides
            .size
            .and_then(|(width, height)| self.overrides.apply(&Settings { width, height, ..Settings::default() }).err())
            .map(|cause| format!("{cause:#}"))
            .or_else(|| self.images.conflict(self.film.is_some() || self.shard.is_some()))
    }

    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = self.overrides.load(&self.source)?;
        let settings = &mut loaded.scene.settings;
        settings.view = self.look.view(settings.view);
        settings.exposure = self.look.exposure(settings.exposure, settings.automatic_exposure);
        Ok(loaded)
    }

    pub fn label(&self, scene: &Scene) -> Label {
        let label = Label { passes: self.images.passes(), ..Label::of(scene) };
        if self.time.is_some() || self.noise.is_some() {
            Label { samples: self.overrides.samples, ..label }
        } else {
            label
        }
    }

    /// Shards write no image unless they are asked to, since all would write the same one.
    pub fn outputs(&self) -> Vec<(PathBuf, Format)> {
        match &self.images.output[..] {
            [] if self.shard.is_none() => self.images.usual(&self.first_output(), !self.images.passes().is_empty()),
            named => named.into(),
        }
    }

    /// By default, the scene's name and `.png`, in the current folder.
    pub fn first_output(&self) -> PathBuf {
        let scene = &self.source.scene;
        let is_packed = scene.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        let name = if is_packed { scene.file_stem() } else { scene.file_name() };
        let usual = || Path::new(name.unwrap_or("scene".as_ref())).with_extension("png");
        self.images.output.first().map_or_else(usual, |(path, _)| path.clone())
    }
}

#[derive(Args)]
#[command(mut_args(|flag| if ["shard", "extend", "noise"].contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }))]
#[command(mut_arg("film", |film| film.help("Keep the merged film in this file; if it exists, extend it")))]
pub struct Slurm {
    /// The number of tasks in the job array
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Split::MAX_SHARDS)))]
    pub shards: u32,
    /// Run at most this many tasks at a time
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub throttle: Option<u32>,
    /// Print the scripts, and submit nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub render: Render,
    /// Options for sbatch, such as --partition=long --cpus-per-task=32
    #[arg(last = true, value_name = "SBATCH_OPTIONS", help_heading = None)]
    pub sbatch: Vec<OsString>,
}

impl Slurm {
    pub fn conflict(&self) -> Option<&'static str> {
        let sets_array = |option: &OsString| {
            ["--array", "-a"].iter().any(|name| option.as_encoded_bytes().starts_with(name.as_bytes()))
        };
        let conflicts = [
            (self.render.shard.is_some(), "--shard is set for each task; give only --shards"),
            (
                self.render.noise.is_some(),
                "--shards cannot go with --noise, since no shard sees the whole picture's noise",
            ),
            (
                self.render.time.is_some() && self.render.film.is_some(),
                "with --time, the shards' films are kept in place of a merged --film",
            ),
            (self.sbatch.iter().any(sets_array), "sbatch's --array is set from --shards and --throttle"),
        ];
        conflicts.into_iter().find_map(|(is_so, cause)| is_so.then_some(cause))
    }
}
