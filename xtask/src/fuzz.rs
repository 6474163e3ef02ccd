//! Runs cargo-fuzz on one reader, from the seeds in `fuzz/seeds` and what earlier runs have found.

use anyhow::Result;
use clap::Args;

use crate::shell::cargo;

#[derive(Args)]
pub struct Fuzz {
    #[arg(value_parser = ["scene", "pbrt", "gltf", "image", "film"])]
    reader: String,
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

impl Fuzz {
    pub fn run(self) -> Result<()> {
        let Self { reader, seconds } = self;
        let [found, seeds] = ["corpus", "seeds"].map(|folder| format!("fuzz/{folder}/{reader}"));
        std::fs::create_dir_all(&found)?;
        // Safe Rust needs no sanitiser, and without one, no nightly compiler.
        cargo(&format!(
            "fuzz run --sanitizer=none --codegen-units=16 {reader} {found} {seeds} -- \
             -timeout=20 -rss_limit_mb=4096 -max_total_time={seconds}"
        ))
    }
}
