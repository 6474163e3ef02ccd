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
//! | Stopping at a time or a noise level | [`Goal`] |
//! | Film files | [`Reel`], [`Vault`] and [`merge`] |
//! | Denoising | [`Denoiser`] |

mod denoise;
mod goal;
mod merge;
mod plan;
mod projection;
mod reel;
mod render;
mod rules;
mod source;
mod vault;

pub use burnish_core::{SimdLevel, World, film, glam, scene};
pub use burnish_formats::{self as formats, Picture};
pub use denoise::{DenoiseError, Denoiser};
pub use goal::{Ending, Goal};
pub use merge::{Merged, merge};
use plan::Plan;
pub use projection::{Projection, project};
pub use reel::{Reel, extended_film};
pub use render::{Effort, Options, Outcome, RenderError, fill, granted_cores, render};
pub use source::{LoadError, load, load_with};
pub use vault::Vault;
