//! Runs cargo-fuzz on one reader, from the seeds in `fuzz/seeds` and what earlier runs have found.

use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::shell::run;

#[derive(Args)]
pub struct Fuzz {
    #[arg(value_parser = ["scene", "pbrt", "gltf", "film"])]
    reader: String,
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

impl Fuzz {
    pub fn run(self) -> Result<()> {
        let [found, seeds] = ["corpus", "seeds"].map(|folder| format!("fuzz/{folder}/{}", self.reader));
        std::fs::create_dir_all(&found)?;
        // Safe Rust needs no sanitiser, and without one, no nightly compiler.
        let mut fuzzer = Command::new("cargo");
        fuzzer.args(["fuzz", "run", "--sanitizer=none", "--codegen-units=16", &self.reader, &found, &seeds, "--"]);
        run(fuzzer.args(["-timeout=20", "-rss_limit_mb=4096"]).arg(format!("-max_total_time={}", self.seconds)))
    }
}
