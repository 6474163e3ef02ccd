//! The command line. What makes no sense is refused here, with exit status 2.

mod diff;
mod images;
mod merge;
mod render;
mod scaling;
mod scene;
mod values;

use std::path::PathBuf;

use burnish_scenes::Example;
use clap::Parser;
use clap::builder::PossibleValuesParser;
pub use diff::{Diff, Metric};
pub use merge::Merge;
pub use render::{Render, Slurm};
pub use scaling::Scaling;
pub use scene::Source;

const OVERRIDES: &str = "Settings that override the scene's";
const LONG: &str = "Long renders";
const WORK: &str = "How the work is split (never changes the output)";

/// A multicore CPU path tracer.
#[derive(Parser)]
#[command(name = "burnish", version, after_help = "Try: burnish render cornell")]
pub enum Command {
    /// Render a scene to one or more images
    Render(Box<Render>),
    /// Add the films of shards together, or make images of one film
    Merge(Merge),
    /// Render a scene in shards on a Slurm cluster, and merge them
    Slurm(Box<Slurm>),
    /// Measure how a render speeds up with more threads
    Scaling(Box<Scaling>),
    /// Measure how far an image is from a reference
    Diff(Diff),
    /// Show what is in a scene, what a film holds, or how an image was made
    #[command(mut_arg("scene", |scene| scene.value_name("SCENE|FILM|IMAGE").help("A scene, as for `render`, a film or an image")))]
    Info(Source),
    /// List the built-in scenes, or print one
    Scenes {
        #[arg(value_parser = PossibleValuesParser::new(Example::all().map(|example| example.name)), hide_possible_values = true)]
        name: Option<String>,
        /// Copy them all, with their meshes and images, into this new folder
        #[arg(long, value_name = "FOLDER", conflicts_with = "name")]
        export: Option<PathBuf>,
    },
    /// Print the JSON Schema of scene files, for editors
    Schema,
    /// Print a shell's script that completes these commands
    Completions { shell: clap_complete::Shell },
    /// Print a manual page
    Man {
        /// Such as `render` [default: the page of `burnish` itself]
        command: Option<String>,
        /// Write the pages of all commands into this folder, such as ~/.local/share/man/man1
        #[arg(long, value_name = "FOLDER", conflicts_with = "command")]
        export: Option<PathBuf>,
    },
}

impl Command {
    /// What is wrong with the flags together, that is not wrong with any one.
    pub fn conflict(&self) -> Option<String> {
        match self {
            Self::Render(render) => render.conflict(),
            Self::Slurm(slurm) => slurm.conflict().map(String::from).or_else(|| slurm.render.conflict()),
            Self::Merge(merge) => merge.images.conflict(merge.film.is_some()),
            _ => None,
        }
    }
}
