//! An image file's values as they are, for comparing.

use std::path::Path;

use burnish_core::scene::{Encoding, Image, Pixels};
use rayon::prelude::*;

use super::{Floats, decode};
use crate::{Error, Files, Picture};

/// An image in any format that a texture can have, with any negative or infinite values that it holds.
pub struct Stored(Image);

impl Stored {
    /// Of an EXR file with passes, this reads the picture.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = Files::Disk.read(path).map_err(|cause| Error::new(path, cause))?;
        decode(&bytes, path, Floats::AsStored).map(Self).map_err(|cause| Error::new(path, cause))
    }

    /// Whether its values are integers, as displays take them.
    pub fn is_integer(&self) -> bool {
        matches!(self.0.pixels, Pixels::U8(_) | Pixels::U16(_))
    }

    /// The picture over black. `encoding` is what integers mean.
    pub fn picture(&self, encoding: Encoding) -> Picture {
        let Self(image @ Image { width, height, channels, pixels }) = self;
        // Floats are multiplied by alpha already.
        let alpha = |pixel: u32| match pixels {
            Pixels::U8(values) if image.has_alpha() => f32::from(values[(pixel as usize + 1) * channels - 1]) / 255.0,
            Pixels::U16(values) if image.has_alpha() => {
                f32::from(values[(pixel as usize + 1) * channels - 1]) / 65535.0
            }
            _ => 1.0,
        };
        let color = |pixel: u32| (image.pixel(pixel % width, pixel / width, encoding) * alpha(pixel)).to_array();
        Picture::new(*width, *height, (0..width * height).into_par_iter().map(color).collect())
    }
}
