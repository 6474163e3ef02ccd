//! The flags that say which images are written, and how.

use std::path::{Path, PathBuf};

use burnish_cli::{Denoiser, OutputError, OutputOptions, Outputs};
use burnish_core::film::Pass;
use burnish_core::scene::{Settings, View};
use burnish_formats::Format;
use clap::Args;

use super::{OVERRIDES, values};

#[derive(Args)]
pub struct Images {
    /// A .png, .jpg, .ppm, .exr, .hdr or .pfm file to write; may be repeated [default: the input's name + .png]
    #[arg(short, long, value_name = "FILE", value_parser = values::image())]
    pub output: Vec<(PathBuf, Format)>,
    /// Add these passes to EXR files, as layers
    #[arg(long, value_name = "PASS,PASS,…", value_delimiter = ',', value_parser = values::pass())]
    aov: Vec<Pass>,
    /// Denoise the finished images with Intel Open Image Denoise; films stay as they are
    #[arg(long)]
    pub denoise: bool,
    /// Keep the colours of EXR files in 16 bits
    #[arg(long)]
    pub half: bool,
}

impl Images {
    /// In the order that films have them.
    pub fn passes(&self) -> Vec<Pass> {
        Pass::OPTIONAL.into_iter().filter(|pass| self.aov.contains(pass)).collect()
    }

    /// What is written if no output is named: a PNG file of this name, and an EXR file if there is need of one.
    pub fn usual(&self, name: &Path, has_passes: bool) -> Vec<(PathBuf, Format)> {
        let exr = (has_passes || self.half).then(|| (name.with_extension("exr"), Format::Exr));
        [(name.with_extension("png"), Format::Png)].into_iter().chain(exr).collect()
    }

    /// Finds out now whether these files can be written.
    pub fn prepare(&self, images: &[(PathBuf, Format)], stats: Option<&Path>) -> Result<Outputs, OutputError> {
        Outputs::prepare(&OutputOptions {
            images,
            stats,
            passes: &self.passes(),
            denoise: self.denoise,
            half: self.half,
        })
    }

    pub fn conflict(&self, keeps_film: bool) -> Option<String> {
        let has_a_use = keeps_film
            || self.denoise && self.aov.iter().all(|pass| Denoiser::GUIDES.contains(pass))
            || self.output.iter().any(|&(_, format)| format == Format::Exr);
        let would_be_lost = !(self.aov.is_empty() || self.output.is_empty() || has_a_use);
        would_be_lost.then(|| "--aov needs an .exr output or a --film, since no other file holds passes".into())
    }
}

#[derive(Args)]
#[command(next_help_heading = OVERRIDES)]
pub struct Look {
    /// How PNG, JPEG and PPM files show radiance
    #[arg(long, value_name = "NAME", value_parser = values::named::<View>())]
    view: Option<View>,
    /// Brighten PNG, JPEG and PPM files by this many stops, on top of an automatic exposure
    #[arg(long, value_name = "STOPS", value_parser = values::exposure, allow_negative_numbers = true)]
    pub exposure: Option<f32>,
}

impl Look {
    pub fn view(&self, usual: View) -> View {
        self.view.unwrap_or(usual)
    }

    /// The flag replaces what a user asked for in the `usual` exposure, and adds to its `automatic` part.
    pub fn exposure(&self, usual: f32, automatic: f32) -> f32 {
        self.exposure.map_or(usual, |stops| Settings::total_exposure(automatic, stops))
    }
}
