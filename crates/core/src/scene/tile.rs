//! Parts of the picture.

/// A rectangle of pixels, counted from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Tile {
    pub fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Whether it has pixels, and all of them are in a picture of this size.
    pub fn is_within(self, width: u32, height: u32) -> bool {
        self.pixels() > 0 && self.width <= width.saturating_sub(self.x) && self.height <= height.saturating_sub(self.y)
    }
}
