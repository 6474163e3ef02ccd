//! Reads the images that a mesh file names, and tells what kind each is where the file does not.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use burnish_core::scene::{Image, Pixels};

use crate::assets::Assets;

/// The file that a name stands for, or why there is none.
pub type Resolved = Result<PathBuf, String>;

/// `None` if it cannot be read, which is reported as a stand-in at `place`.
pub fn read(assets: &Assets, file: &Resolved, place: impl Display) -> Option<Arc<Image>> {
    let image = file.clone().and_then(|path| assets.image(&path).map_err(|cause| cause.to_string()));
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
    const HALF_ONE: u16 = 0x3c00;
    fn of<T: Copy + Default + PartialEq>(values: &[T], channels: usize, one: T) -> Alpha {
        let all_are = |wanted: T| values.chunks_exact(channels).all(|pixel| pixel[channels - 1] == wanted);
        if all_are(one) {
            Alpha::Opaque
        } else if all_are(T::default()) {
            Alpha::Clear
        } else {
            Alpha::Varied
        }
    }
    match &image.pixels {
        _ if !image.has_alpha() => Alpha::Opaque,
        Pixels::U8(values) => of(values, image.channels, u8::MAX),
        Pixels::U16(values) => of(values, image.channels, u16::MAX),
        Pixels::F16(values) => of(values, image.channels, HALF_ONE),
        Pixels::F32(values) => of(values, image.channels, 1.0),
        _ => Alpha::Varied,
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
        _ => false,
    }
}
