//! Chores of the workspace: `cargo xtask --help`.

mod aarch64;
mod assets;
mod bench;
mod fuzz;
mod gallery;
mod layers;
mod orders;
mod package;
mod race;
mod scenes;
mod shell;
mod slurm;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use shell::cargo;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Run CI's checks beside the tests: formatting, clippy with warnings denied, rustdoc, the layers and the generated files
    Ci,
    /// Check that no module uses one of a higher layer
    Layers,
    /// Write the generated scenes, their assets, and the sampler's table
    Generate {
        /// Only tell whether they are up to date
        #[arg(long)]
        check: bool,
    },
    /// Render the pictures in the docs
    Gallery {
        /// Only those whose names contain this
        filter: Option<String>,
    },
    /// Fuzz a reader; this needs `cargo install --locked cargo-fuzz`
    Fuzz(fuzz::Fuzz),
    /// Package the crates, install them and the last commit outside the checkout, and render with both
    Package,
    /// Record the benchmarks, show their history, or compare two commits
    #[command(subcommand)]
    Bench(bench::Bench),
    /// Race against Mitsuba 3, Cycles and OSPRay; docs/race.md has the rules
    Race(race::Race),
    /// Start a private Slurm on this machine, and test `burnish slurm` on it with a task that is requeued
    Slurm,
    /// Render the examples on 64-bit Arm under qemu, and compare the bytes with this machine's
    Aarch64 {
        /// A folder whose bin/cargo and bin/rustc can build for that target [default: the usual toolchain]
        #[arg(long, value_name = "FOLDER", value_parser = existing)]
        toolchain: Option<PathBuf>,
    },
}

fn main() -> Result<()> {
    let chore = Chore::parse();
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match chore {
        Chore::Ci => {
            layers::check()?;
            cargo("fmt --all --check")?;
            cargo("clippy --workspace --all-targets --all-features --locked -- -D warnings")?;
            cargo("fmt --manifest-path fuzz/Cargo.toml --check")?;
            cargo("clippy --manifest-path fuzz/Cargo.toml --target-dir target --locked -- -D warnings")?;
            cargo("doc --workspace --lib --no-deps --config build.rustdocflags=['-Dwarnings']")?;
            generate(true)
        }
        Chore::Layers => layers::check(),
        Chore::Generate { check } => generate(check),
        Chore::Bench(bench) => bench.run(),
        Chore::Race(race) => race.run(),
        Chore::Slurm => slurm::test(),
        Chore::Aarch64 { toolchain } => aarch64::compare(toolchain.as_deref()),
        Chore::Gallery { filter } => gallery::render(filter.unwrap_or_default()),
        Chore::Fuzz(fuzz) => fuzz.run(),
        Chore::Package => package::test(),
    }
}

/// Chores run in the workspace's root, so a path from the command line is made absolute first.
fn existing(path: &str) -> std::io::Result<PathBuf> {
    Path::new(path).canonicalize()
}

fn generate(check: bool) -> Result<()> {
    let files = [
        ("crates/core/src/sampling/orders.rs", orders::source().into()),
        ("scenes/cover.toml", scenes::cover().into()),
        ("scenes/instances.toml", scenes::instances().into()),
        ("scenes/many-lights.toml", scenes::many_lights().into()),
        ("scenes/assets/vase.obj", assets::vase().into()),
        ("scenes/assets/ring.obj", assets::ring().into()),
        ("scenes/assets/gem.obj", assets::gem().into()),
        ("scenes/assets/water.ply", assets::water()),
        ("scenes/assets/tumbler.obj", assets::tumbler().into()),
        ("scenes/assets/liquid.obj", assets::liquid().into()),
        ("scenes/assets/ice.obj", assets::ice().into()),
        ("scenes/assets/knot.ply", assets::knot()),
        ("scenes/assets/tiles.png", assets::png(assets::tiles)?),
        ("scenes/assets/studs.png", assets::png(assets::studs)?),
        ("scenes/assets/holes.png", assets::png(assets::holes)?),
        ("scenes/assets/sky.hdr", assets::sky()?),
    ];
    for (path, bytes) in files {
        if check {
            ensure!(
                std::fs::read(path).is_ok_and(|old| old == bytes),
                "{path} is out of date; run `cargo xtask generate`"
            );
        } else {
            std::fs::write(path, bytes).context(path)?;
        }
    }
    Ok(())
}
