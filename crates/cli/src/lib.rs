//! Renders a whole picture on all cores. The `burnish` command is a thin layer over this.
//!
//! ```
//! use burnish_core::World;
//!
//! let mut scene = burnish_cli::load("cornell".as_ref(), None)?.scene;
//! (scene.settings.width, scene.settings.height, scene.settings.samples) = (64, 64, 16);
//! let outcome = burnish_cli::render(&World::new(&scene)?, &burnish_cli::Options::default())?;
//! assert_eq!(outcome.film.picture().len(), 64 * 64);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod plan;
mod render;
mod source;

pub use render::{Options, Outcome, RenderError, render};
pub use source::{LoadError, load};
