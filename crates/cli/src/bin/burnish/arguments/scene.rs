//! The flags that say which scene is meant, and how it is rendered.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use burnish_cli::Options;
use burnish_core::SimdLevel;
use burnish_core::film::{Film, Tile};
use burnish_core::scene::{Filter, Integrator, Settings, Shade};
use burnish_formats::{LoadOptions, Loaded};
use clap::{Args, value_parser};

use super::{OVERRIDES, WORK, values};

#[derive(Args)]
pub struct Source {
    /// A .toml or .pbrt scene, a .gltf, .glb, .obj, .ply or .stl model, or the name of a built-in scene
    pub scene: PathBuf,
    /// Change anything in the scene file, such as camera.fov=30 or 'objects.0.rotate=[0,45,0]'; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::change)]
    set: Vec<String>,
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
    /// Let imported files read what lies in this folder, beside what lies in their own; may be repeated
    #[arg(long, value_name = "DIR")]
    allow_folder: Vec<PathBuf>,
}

impl Source {
    pub fn load(&self, size: Option<(u32, u32)>) -> Result<Loaded> {
        let Self { light_scale, approximate, .. } = *self;
        let options = LoadOptions {
            environment: self.env.as_deref(),
            camera: self.camera.as_deref(),
            size,
            light_scale,
            approximate,
            changes: &self.set,
            allowed_folders: &self.allow_folder,
        };
        Ok(burnish_cli::load_with(&self.scene, options)?)
    }
}

#[derive(Args)]
#[command(next_help_heading = OVERRIDES)]
pub struct Overrides {
    /// Samples for each pixel
    #[arg(long, alias = "spp", value_name = "N", value_parser = value_parser!(u64).range(1..=Settings::MAX_SAMPLES))]
    pub samples: Option<u64>,
    /// The frame's size in pixels, such as 1920x1080
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub size: Option<(u32, u32)>,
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
    /// Whether paths also start at the lights where that pays, or only at the camera
    #[arg(long, value_name = "NAME", value_parser = values::named::<Integrator>())]
    integrator: Option<Integrator>,
    /// Give PNG and EXR files alpha, in place of the environment behind the objects
    #[arg(long)]
    transparent: bool,
    /// Dim each sample until no channel is above this: fewer fireflies, but a darker picture than the true one
    #[arg(long, value_name = "RADIANCE", value_parser = values::factor)]
    clamp: Option<f64>,
}

impl Overrides {
    pub fn load(&self, source: &Source) -> Result<Loaded> {
        let mut loaded = source.load(self.size)?;
        loaded.scene.settings =
            self.apply(&loaded.scene.settings).with_context(|| source.scene.display().to_string())?;
        Ok(loaded)
    }

    /// All but the size, which is applied while the scene is loaded.
    pub fn apply(&self, scene: &Settings) -> Result<Settings> {
        let Settings { width, height, .. } = *scene;
        let settings = Settings {
            crop: self.crop.or(scene.crop),
            samples: self.samples.unwrap_or(scene.samples),
            max_bounces: self.max_bounces.unwrap_or(scene.max_bounces),
            seed: self.seed.unwrap_or(scene.seed),
            filter: self.filter.unwrap_or(scene.filter),
            filter_radius: scene.filter_radius.filter(|_| self.filter.is_none()),
            shade: self.shade.unwrap_or(scene.shade),
            integrator: self.integrator.unwrap_or(scene.integrator),
            transparent: self.transparent || scene.transparent,
            clamp: self.clamp.map(|clamp| clamp as f32).or(scene.clamp),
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
