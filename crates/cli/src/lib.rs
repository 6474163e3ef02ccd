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

mod goal;
mod merge;
mod plan;
mod projection;
mod reel;
mod render;
mod source;
mod vault;

pub use goal::{Ending, Goal};
pub use merge::{Merged, merge};
pub use plan::Plan;
pub use projection::{Projection, project};
pub use reel::{Reel, extended_film};
pub use render::{Effort, Options, Outcome, RenderError, fill, granted_cores, render};
pub use source::{LoadError, load, load_with};
pub use vault::Vault;
