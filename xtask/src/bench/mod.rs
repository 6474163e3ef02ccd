//! Follows the benchmarks from commit to commit.

mod compare;
mod history;
mod suite;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Subcommand, value_parser};

#[derive(Subcommand)]
pub enum Bench {
    /// Run the benchmarks, and keep the results in bench-history/ under this commit and machine
    Record {
        /// A regular expression for the benchmarks' names
        #[arg(default_value = "")]
        filter: String,
    },
    /// Show the recorded results as a table, and draw them
    History {
        /// Only the benchmarks whose names contain this
        #[arg(default_value = "")]
        filter: String,
        /// [default: this one]
        #[arg(long, value_name = "NAME")]
        machine: Option<String>,
        #[arg(long, value_name = "FILE.svg", default_value = "bench-history/plot.svg")]
        plot: PathBuf,
    },
    /// Time two commits in turn, and fail if the second is really slower
    Compare {
        before: String,
        /// [default: the files as they are now]
        after: Option<String>,
        /// A regular expression for the benchmarks' names
        #[arg(long, default_value = "")]
        filter: String,
        /// A smaller loss, in percent, is no regression
        #[arg(long, value_name = "PERCENT", default_value_t = 5, value_parser = value_parser!(u8).range(1..100))]
        tolerance: u8,
    },
}

impl Bench {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Record { filter } => history::record(&filter),
            Self::History { filter, machine, plot } => history::show(&filter, machine, &plot),
            Self::Compare { before, after, filter, tolerance } => {
                compare::run(&before, after.as_deref(), &filter, f64::from(tolerance) / 100.0)
            }
        }
    }
}
