//! The flags of `diff`.

use std::path::PathBuf;

use burnish_formats::Format;
use clap::{Args, ValueEnum};

use super::values;

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Diff {
    /// An image or a film
    pub image: PathBuf,
    /// The image or the film to measure it against
    pub reference: PathBuf,
    /// Draw each pixel's error into this image
    #[arg(short, long, value_name = "FILE", value_parser = values::image())]
    pub output: Option<(PathBuf, Format)>,
    /// Write the figures to this file
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Exit with status 3 if the metric is worse than this
    #[arg(long, value_name = "NUMBER", value_parser = values::finite, allow_negative_numbers = true)]
    pub threshold: Option<f64>,
    /// What the threshold and the heat map go by
    #[arg(long, value_name = "NAME", default_value = "rmse")]
    pub metric: Metric,
    /// Print no figures
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Metric {
    Rmse,
    RelativeMse,
    Psnr,
}
