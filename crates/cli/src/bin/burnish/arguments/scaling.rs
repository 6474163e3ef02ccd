//! The flags of `scaling`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::scene::{Overrides, Source, Work};
use super::values;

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
