//! The command line. A value that makes no sense is refused here, with exit status 2.

use std::path::PathBuf;

use burnish_cli::Options;
use burnish_core::SimdLevel;
use burnish_core::film::Film;
use burnish_core::scene::{Filter, Named, Settings, Shade, View};
use burnish_formats::Format;
use burnish_scenes::Example;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, value_parser};

const MOST_THREADS: i64 = 4096;
const OVERRIDES: &str = "Settings that override the scene's";
const SPLIT: &str = "How the work is split (never changes the output)";

/// A multicore CPU path tracer.
#[derive(Parser)]
#[command(name = "burnish", version, after_help = "Try: burnish render cornell")]
pub enum Command {
    /// Render a scene to one or more images
    Render(Box<Render>),
    /// Show a scene's counts, bounds, lights, camera and memory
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

#[derive(Args)]
pub struct Source {
    /// A .toml scene, an .obj, .ply or .stl model, or the name of a built-in scene
    pub scene: PathBuf,
    /// Light the scene with this equirectangular image, in place of its own environment
    #[arg(long, value_name = "FILE")]
    pub env: Option<PathBuf>,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Render {
    #[command(flatten)]
    pub source: Source,
    /// A .png, .jpg, .ppm, .exr, .hdr or .pfm file to write; may be repeated [default: the scene's name + .png]
    #[arg(short, long, value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| Format::of(&path).map(|format| (path, format))))]
    pub output: Vec<(PathBuf, Format)>,
    /// Write counts and timings to this JSON file
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Show no progress, notes or summary
    #[arg(short, long)]
    pub quiet: bool,

    /// Samples for each pixel
    #[arg(long, value_name = "N", help_heading = OVERRIDES, value_parser = value_parser!(u64).range(1..=Settings::MAX_SAMPLES))]
    samples: Option<u64>,
    /// The picture's size in pixels, such as 1920x1080
    #[arg(long, value_name = "WxH", help_heading = OVERRIDES, value_parser = size)]
    size: Option<(u32, u32)>,
    /// Another seed gives independent noise
    #[arg(long, value_name = "N", help_heading = OVERRIDES)]
    seed: Option<u64>,
    /// Scattering events on a path: 0 shows emitters only, 1 adds direct light
    #[arg(long, value_name = "N", help_heading = OVERRIDES, value_parser = value_parser!(u32).range(..=i64::from(Settings::MAX_BOUNCES)))]
    max_bounces: Option<u32>,
    /// The pixel filter
    #[arg(long, value_name = "NAME", help_heading = OVERRIDES, value_parser = named::<Filter>())]
    filter: Option<Filter>,
    /// How PNG, JPEG and PPM files show radiance
    #[arg(long, value_name = "NAME", help_heading = OVERRIDES, value_parser = named::<View>())]
    view: Option<View>,
    /// Brighten PNG, JPEG and PPM files by this many stops
    #[arg(long, value_name = "STOPS", help_heading = OVERRIDES, value_parser = exposure, allow_negative_numbers = true)]
    exposure: Option<f32>,
    /// What a hit shows: light, its normal, or the point that a diffuse bounce aims at
    #[arg(long, value_name = "NAME", help_heading = OVERRIDES, value_parser = named::<Shade>())]
    shade: Option<Shade>,

    /// [default: the cores that affinity and cgroup quotas grant]
    #[arg(long, value_name = "N", help_heading = SPLIT, value_parser = value_parser!(u16).range(1..=MOST_THREADS))]
    pub threads: Option<u16>,
    /// The side of a tile in pixels; rounded up to a multiple of 8, and at most 256
    #[arg(long, value_name = "N", help_heading = SPLIT, default_value_t = Options::TILE, value_parser = value_parser!(u32).range(1..))]
    pub tile: u32,
    /// The instruction set
    #[arg(long, value_name = "LEVEL", help_heading = SPLIT, default_value = "auto", value_parser = simd_level())]
    pub simd: SimdLevel,
}

impl Render {
    pub fn settings(&self, scene: &Settings) -> Settings {
        let (width, height) = self.size.unwrap_or((scene.width, scene.height));
        Settings {
            width,
            height,
            samples: self.samples.unwrap_or(scene.samples),
            max_bounces: self.max_bounces.unwrap_or(scene.max_bounces),
            seed: self.seed.unwrap_or(scene.seed),
            filter: self.filter.unwrap_or(scene.filter),
            shade: self.shade.unwrap_or(scene.shade),
            view: self.view.unwrap_or(scene.view),
            exposure: self.exposure.unwrap_or(scene.exposure),
        }
    }
}

fn named<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::names()).map(|name| T::from_name(&name).expect("the name is one of them"))
}

fn simd_level() -> impl TypedValueParser<Value = SimdLevel> {
    PossibleValuesParser::new(["auto"].into_iter().chain(SimdLevel::names())).try_map(|name| {
        let level = SimdLevel::from_name(&name).unwrap_or_else(SimdLevel::best);
        level.check().map(|()| level)
    })
}

fn size(text: &str) -> Result<(u32, u32), String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=Settings::MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    let (width, height) = sides.ok_or(format!("expected WIDTHxHEIGHT, each from 1 to {}", Settings::MAX_SIDE))?;
    Film::check_size(width, height).map(|()| (width, height)).map_err(|cause| cause.to_string())
}

fn exposure(text: &str) -> Result<f32, String> {
    let stops = text.parse().ok().filter(|stops: &f32| stops.abs() <= Settings::MAX_EXPOSURE);
    stops.ok_or(format!("expected a number from -{0} to {0}", Settings::MAX_EXPOSURE))
}
