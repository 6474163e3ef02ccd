//! The corners of faces.

/// In place of a texture coordinate or a normal.
pub const ABSENT: u32 = u32::MAX;

/// A position, a texture coordinate and a normal, counted from 0.
pub type Corner = [u32; 3];

pub const POSITION: usize = 0;
pub const UV: usize = 1;
pub const NORMAL: usize = 2;
