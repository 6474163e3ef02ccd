//! The command line. What makes no sense is refused here, with exit status 2.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use burnish_cli::Options;
use burnish_core::SimdLevel;
use burnish_core::film::{Film, Tile};
use burnish_core::scene::{Filter, Scene, Settings, Shade, View};
use burnish_formats::film::{Label, Split};
use burnish_formats::{Format, Loaded, Wishes};
use burnish_scenes::Example;
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, value_parser};

use crate::{tell, values};

const OVERRIDES: &str = "Settings that override the scene's";
const LONG: &str = "Long renders";
const WORK: &str = "How the work is split (never changes the output)";

/// A multicore CPU path tracer.
#[derive(Parser)]
#[command(name = "burnish", version, after_help = "Try: burnish render cornell")]
pub enum Command {
    /// Render a scene to one or more images
    Render(Box<Render>),
    /// Add the films of shards together, or make images of one film
    Merge(Merge),
    /// Render a scene in shards on a Slurm cluster, and merge them
    Slurm(Box<Slurm>),
    /// Measure how a render speeds up with more threads
    Scaling(Box<Scaling>),
    /// Show what is in a scene, or what a film holds
    #[command(mut_arg("scene", |scene| scene.value_name("SCENE|FILM").help("A scene, as for `render`, or a film")))]
    Info(Source),
    /// List the built-in scenes, or print one
    Scenes {
        #[arg(value_parser = PossibleValuesParser::new(Example::all().map(|example| example.name)), hide_possible_values = true)]
        name: Option<String>,
        /// Copy them all, with their meshes and images, into this new folder
        #[arg(long, value_name = "FOLDER", conflicts_with = "name")]
        export: Option<PathBuf>,
    },
}

impl Command {
    /// What is wrong with the flags together, that is not wrong with any one.
    pub fn conflict(&self) -> Option<String> {
        match self {
            Self::Render(render) => render.conflict(),
            Self::Slurm(slurm) => slurm.conflict().map(String::from).or_else(|| slurm.render.conflict()),
            _ => None,
        }
    }
}

#[derive(Args)]
pub struct Source {
    /// A .toml or .pbrt scene, a .gltf, .glb, .obj, .ply or .stl model, or the name of a built-in scene
    pub scene: PathBuf,
    /// Light the scene with this equirectangular image, in place of its own environment
    #[arg(long, value_name = "FILE")]
    pub env: Option<PathBuf>,
    /// Look through this camera of a glTF file, counted from 0 [default: the first in its scene]
    #[arg(long, value_name = "NAME|INDEX")]
    camera: Option<String>,
    /// What one candela or lux of a glTF file's lights is worth [default: chosen so that they expose the model well]
    #[arg(long, value_name = "FACTOR", value_parser = values::factor)]
    light_scale: Option<f64>,
    /// Render with stand-ins for what Burnish cannot render faithfully, and list them
    #[arg(long)]
    approximate: bool,
}

impl Source {
    pub fn load(&self, size: Option<(u32, u32)>) -> Result<Loaded> {
        let Self { light_scale, approximate, .. } = *self;
        let wishes =
            Wishes { environment: self.env.as_deref(), camera: self.camera.as_deref(), size, light_scale, approximate };
        Ok(burnish_cli::load_with(&self.scene, wishes)?)
    }
}

#[derive(Args)]
pub struct Images {
    /// A .png, .jpg, .ppm, .exr, .hdr or .pfm file to write; may be repeated [default: the input's name + .png]
    #[arg(short, long, value_name = "FILE", value_parser = values::image())]
    pub output: Vec<(PathBuf, Format)>,
}

#[derive(Args)]
#[command(next_help_heading = OVERRIDES)]
pub struct Look {
    /// How PNG, JPEG and PPM files show radiance
    #[arg(long, value_name = "NAME", value_parser = values::named::<View>())]
    view: Option<View>,
    /// Brighten PNG, JPEG and PPM files by this many stops
    #[arg(long, value_name = "STOPS", value_parser = values::exposure, allow_negative_numbers = true)]
    exposure: Option<f32>,
}

impl Look {
    pub fn or(&self, view: View, exposure: f32) -> (View, f32) {
        (self.view.unwrap_or(view), self.exposure.unwrap_or(exposure))
    }
}

#[derive(Args)]
#[command(next_help_heading = OVERRIDES)]
pub struct Overrides {
    /// Samples for each pixel
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=Settings::MAX_SAMPLES))]
    pub samples: Option<u64>,
    /// The frame's size in pixels, such as 1920x1080
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<(u32, u32)>,
    /// Render only these pixels of the frame, counted from the top left
    #[arg(long, value_name = "X,Y,W,H", value_parser = values::crop)]
    crop: Option<Tile>,
    /// Another seed gives independent noise
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Scattering events on a path: 0 shows emitters only, 1 adds direct light
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(Settings::MAX_BOUNCES)))]
    max_bounces: Option<u32>,
    /// The pixel filter
    #[arg(long, value_name = "NAME", value_parser = values::named::<Filter>())]
    filter: Option<Filter>,
    /// What a hit shows: light, its normal, or the point that a diffuse bounce aims at
    #[arg(long, value_name = "NAME", value_parser = values::named::<Shade>())]
    shade: Option<Shade>,
}

impl Overrides {
    pub fn load(&self, source: &Source) -> Result<Loaded> {
        let mut loaded = source.load(self.size)?;
        loaded.scene.settings =
            self.apply(&loaded.scene.settings).with_context(|| source.scene.display().to_string())?;
        Ok(loaded)
    }

    fn apply(&self, scene: &Settings) -> Result<Settings> {
        let (width, height) = self.size.unwrap_or((scene.width, scene.height));
        let settings = Settings {
            width,
            height,
            crop: self.crop.or(scene.crop),
            samples: self.samples.unwrap_or(scene.samples),
            max_bounces: self.max_bounces.unwrap_or(scene.max_bounces),
            seed: self.seed.unwrap_or(scene.seed),
            filter: self.filter.unwrap_or(scene.filter),
            filter_radius: scene.filter_radius.filter(|_| self.filter.is_none()),
            shade: self.shade.unwrap_or(scene.shade),
            ..*scene
        };
        let region = settings.region();
        ensure!(region.is_within(width, height), "--crop reaches outside the frame of {width}x{height} pixels");
        Film::check_size(region.width, region.height).context("give a smaller --size, or --crop a part")?;
        Ok(settings)
    }
}

#[derive(Args)]
#[command(next_help_heading = WORK)]
pub struct Work {
    /// The side of a tile in pixels; rounded up to a multiple of 8, and at most 256
    #[arg(long, value_name = "N", default_value_t = Options::TILE, value_parser = value_parser!(u32).range(1..))]
    pub tile: u32,
    /// The instruction set
    #[arg(long, value_name = "LEVEL", default_value = "auto", value_parser = values::simd_level())]
    pub simd: SimdLevel,
}

impl Work {
    pub fn options(&self) -> Options<'static> {
        Options { tile: self.tile, simd: self.simd, ..Options::default() }
    }
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Render {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    images: Images,
    /// Write counts and timings to this JSON file
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Show no progress, notes or summary
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    look: Look,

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
    fn conflict(&self) -> Option<String> {
        if self.shard.is_some() && self.noise.is_some() {
            return Some("--shard cannot go with --noise, since no shard sees the whole picture's noise".into());
        }
        self.overrides
            .size
            .and_then(|_| self.overrides.apply(&Settings::default()).err())
            .map(|cause| format!("{cause:#}"))
    }

    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = self.overrides.load(&self.source)?;
        let settings = &mut loaded.scene.settings;
        (settings.view, settings.exposure) = self.look.or(settings.view, settings.exposure);
        Ok(loaded)
    }

    pub fn label(&self, scene: &Scene) -> Label {
        let label = Label::of(scene);
        if self.time.is_some() || self.noise.is_some() {
            Label { samples: self.overrides.samples, ..label }
        } else {
            label
        }
    }

    /// Shards write no image unless they are asked to, since all would write the same one.
    pub fn images(&self) -> Vec<(PathBuf, Format)> {
        match &self.images.output[..] {
            [] if self.shard.is_none() => vec![(self.first_output(), Format::Png)],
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

    pub fn note(&self, note: impl Display) {
        if !self.quiet {
            tell(format_args!("note: {note}"));
        }
    }
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Merge {
    /// The films, in any order
    #[arg(required = true, value_name = "FILM")]
    pub films: Vec<PathBuf>,
    #[command(flatten)]
    pub images: Images,
    /// Write the merged film to this file
    #[arg(long, value_name = "FILE")]
    pub film: Option<PathBuf>,
    /// Merge even though shards are missing or unfinished
    #[arg(long)]
    pub partial: bool,
    /// Merge films whose samples are from another version's estimator
    #[arg(long)]
    pub mix_versions: bool,
    /// [default: the cores that affinity and cgroup quotas grant]
    #[arg(long, value_name = "N", value_parser = values::threads())]
    pub threads: Option<u16>,
    /// Show no notes or summary
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub look: Look,
}

#[derive(Args)]
#[command(mut_args(|flag| if ["shard", "extend", "noise"].contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }))]
#[command(mut_arg("film", |film| film.help("Keep the merged film in this file; if it exists, extend it")))]
pub struct Slurm {
    /// The number of tasks in the job array
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Split::MAX_SHARDS)))]
    pub shards: u32,
    /// Print the two scripts, and submit nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub render: Render,
    /// Options for sbatch, such as --partition=long --cpus-per-task=32
    #[arg(last = true, value_name = "SBATCH_OPTIONS", help_heading = None)]
    pub sbatch: Vec<OsString>,
}

impl Slurm {
    fn conflict(&self) -> Option<&'static str> {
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
            (self.sbatch.iter().any(sets_array), "sbatch's --array is set from --shards"),
        ];
        conflicts.into_iter().find_map(|(is_so, cause)| is_so.then_some(cause))
    }
}

#[derive(Args)]
#[command(mut_arg("samples", |samples| samples.help("Samples for each pixel [default: enough for about two seconds on the fewest threads]")))]
pub struct Scaling {
    #[command(flatten)]
    pub source: Source,
    /// The thread counts to time [default: powers of two, up to all granted cores]
    #[arg(long, value_name = "N,N,…", value_delimiter = ',', value_parser = values::threads())]
    pub threads: Vec<u16>,
    /// How often each count is timed
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..=1000))]
    pub repeats: u32,
    /// Raise the sample count along with the threads
    #[arg(long)]
    pub weak: bool,
    /// Time single jobs instead, and project the scene's whole render onto these numbers of cores
    #[arg(long, value_name = "N,N,…", value_delimiter = ',', value_parser = values::threads(), conflicts_with_all = ["threads", "weak", "repeats"])]
    pub project: Vec<u16>,
    /// Write the results to this file, for programs and for --overlay
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the table to this file
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Draw speed-up and throughput into this SVG file
    #[arg(long, value_name = "FILE.svg", value_parser = values::svg())]
    pub plot: Option<PathBuf>,
    /// Compare with an earlier --json file, in the table and the plot; may be repeated
    #[arg(long, value_name = "FILE")]
    pub overlay: Vec<PathBuf>,
    /// What to call these results, such as the machine or the commit
    #[arg(long, value_name = "TEXT")]
    pub label: Option<String>,
    /// Show no progress
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    pub work: Work,
}
