//! The heart of Burnish. It reads no file and prints nothing.

pub mod color;
pub mod film;
pub mod scene;

pub use glam;
