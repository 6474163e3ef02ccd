//! Reads the images that a mesh file names, and tells what kind each is where the file does not.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use burnish_core::scene::{Image, Pixels};

use crate::assets::Assets;
use crate::images::Interpretation;

/// The file that a name stands for, or why there is none.
pub type Resolved = Result<PathBuf, String>;

/// `None` if it cannot be read, which is reported as a stand-in at `place`.
pub fn read(
    assets: &Assets,
    file: &Resolved,
    interpretation: Interpretation,
    place: impl Display,
) -> Option<Arc<Image>> {
    let image = file.clone().and_then(|path| assets.image(&path, interpretation).map_err(|cause| cause.to_string()));
    let report = |cause| assets.unfaithful(place, format!("the texture {cause}"), "the surface without it");
    image.map_err(report).ok()
}

/// What an image's alpha channel holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    /// 1 everywhere, or there is no such channel.
    Opaque,
    /// 0 everywhere.
    Clear,
    Varied,
}

pub fn alpha(image: &Image) -> Alpha {
    fn is_clear(image: &Image) -> bool {
        match &image.pixels {
            Pixels::Udim(tiles) => tiles.values().all(|tile| is_clear(tile)),
            _ => (0..image.height).all(|y| (0..image.width).all(|x| image.alpha(x, y) == 0.0)),
        }
    }
    if image.is_opaque() {
        Alpha::Opaque
    } else if is_clear(image) {
        Alpha::Clear
    } else {
        Alpha::Varied
    }
}

/// Blender and others name a normal map as a bump map. It is far bluer than a grey height.
pub fn is_normal_map(image: &Image) -> bool {
    fn is_blue<T: Copy + Into<f64>>(values: &[T], channels: usize) -> bool {
        let total =
            |channel: usize| values.iter().skip(channel).step_by(channels * 7).map(|&value| value.into()).sum::<f64>();
        channels >= 3 && total(2) > 1.3 * total(0).max(total(1))
    }
    match &image.pixels {
        Pixels::U8(values) => is_blue(values, image.channels),
        Pixels::U16(values) => is_blue(values, image.channels),
        Pixels::F32(values) => is_blue(values, image.channels),
        Pixels::Udim(tiles) => tiles.values().all(|tile| is_normal_map(tile)),
        Pixels::F16(_) | Pixels::Rgbe(_) => false,
    }
}
