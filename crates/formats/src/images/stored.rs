//! An image file's values as they are, for comparing.

use std::path::Path;
use std::sync::Arc;

use burnish_core::scene::{Encoding, Image};
use rayon::prelude::*;

use super::{Purpose, decode};
use crate::{Error, Files, Picture};

/// An image in any format that a texture can have, with any negative or infinite values that it holds.
pub struct Stored(Arc<Image>);

impl Stored {
    /// Of an EXR file with passes, this reads the picture.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = Files::Disk.read(path).map_err(|cause| Error::new(path, cause))?;
        let decoded = decode(&bytes, path, Purpose::Comparison).map_err(|cause| Error::new(path, cause))?;
        Ok(Self(decoded.raw))
    }

    /// Whether its values are integers, as displays take them.
    pub fn is_integer(&self) -> bool {
        self.0.is_integer()
    }

    /// The picture over black. `encoding` is what integers mean.
    pub fn picture(&self, encoding: Encoding) -> Picture {
        let Image { width, height, .. } = *self.0;
        // Floats are multiplied by alpha already.
        let alpha = |x, y| if self.is_integer() { self.0.alpha(x, y) } else { 1.0 };
        let color = |x, y| (self.0.pixel(x, y, encoding) * alpha(x, y)).to_array();
        let pixels = (0..width * height).into_par_iter().map(|index| color(index % width, index / width));
        Picture::new(width, height, pixels.collect())
    }
}
