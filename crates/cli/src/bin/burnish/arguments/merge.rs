//! The flags of `merge`.

use std::path::PathBuf;

use clap::Args;

use super::images::{Images, Look};
use super::values;

#[derive(Args)]
#[command(args_override_self = true)]
#[command(mut_arg("aov", |aov| aov.help("Add these passes of the film to EXR files [default: those that the render asked for]")))]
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
