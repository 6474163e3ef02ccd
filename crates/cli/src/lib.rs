//! A multicore CPU path tracer. The `burnish` command is a thin layer over this.
//!
//! Describe a [`scene::Scene`] or [`load`] one, compile it into a [`World`], [`render`] that on all cores, and save its
//! [`Picture`]:
//!
//! ```no_run
#![doc = include_str!("../examples/spheres.rs")]
//! ```
//!
//! | For | Use |
//! | --- | --- |
//! | Passes, or more samples later | [`World::film_with`] and [`fill`] |
//! | Another view of a scene, without building it again | [`World::of_shot`] |
//! | Stopping at a time or a noise level | [`Goal`] |
//! | Film files | [`Reel`] and [`Vault`] |
//! | Checkpoints, and continuing from them | [`Checkpointer`] |
//! | Shards | [`BaseFilm`] and [`merge`] |
//! | Images that replace nothing of value | [`Outputs`] |
//! | Denoising | [`Denoiser`] |

mod automatic_film;
mod checkpointer;
mod compatibility;
mod denoise;
mod file_names;
mod goal;
mod merge;
mod outputs;
mod overwrite;
mod projection;
mod reel;
mod render;
mod schedule;
mod shards;
mod source;
mod thumbnail;
mod vault;

pub use burnish_core::{CompiledScene, SimdLevel, World, film, glam, scene};
pub use burnish_formats::{self as formats, Picture};
pub use checkpointer::{CheckpointOptions, Checkpointer, OpenError, Opened, ResumeOptions};
pub use denoise::{DenoiseError, Denoiser};
pub use file_names::{sibling, tag};
pub use goal::{Ending, Goal};
pub use merge::{MergeError, Merged, merge};
pub use outputs::{OutputError, OutputOptions, Outputs};
pub use overwrite::{OverwriteError, Sources, check_apart, check_nothing_is_lost};
pub use projection::{Projection, project};
pub use reel::Reel;
pub use render::{Effort, Options, Outcome, RenderError, fill, granted_cores, render};
use schedule::Schedule;
pub use shards::BaseFilm;
pub use source::{LoadError, load, load_with};
pub use vault::Vault;
