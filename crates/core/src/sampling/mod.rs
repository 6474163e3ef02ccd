//! Sample points, and the maps from them to directions and pixel positions.

#[cfg(test)]
pub mod chi_square;
mod filter;
mod mis;
mod orders;
mod sobol;
pub mod warp;

pub use filter::PixelFilter;
pub use mis::{CameraOdds, camera_share, light_share, power_heuristic};
pub use sobol::{Decision, PixelKeys, Sampler, hash, unit_interval};
