//! Reads images, and keeps their pixels at the depth that the file has.

mod colors;
mod cube_map;
mod dds;
mod gain_map;
mod jpeg;
mod ktx;
mod openexr;
mod pfm;
mod radiance;
mod raster;
mod stored;
mod tiff;

use std::io::Cursor;
use std::path::Path;

use burnish_core::scene::{Image, Pixels};
pub use colors::{Colors, Decoded, Interpretation};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use raster::computed;
pub use stored::Stored;

const MOST_SIDE: usize = 65_536;
/// 16,384 square.
const MOST_PIXELS: usize = 1 << 28;
/// An infinite pixel, which a sun in half precision can be, gets the largest half.
const OVERFLOWED: f32 = 65_504.0;

type Result<T> = std::result::Result<T, String>;

/// The contents tell the format, since files are often misnamed. Only TGA has no signature, and needs its name.
pub fn decode(bytes: &[u8], path: &Path, purpose: Purpose) -> Result<Decoded> {
    Ok(match bytes {
        [0x76, 0x2f, 0x31, 0x01, ..] => openexr::decode(bytes, purpose)?,
        [b'P', b'F' | b'f', ..] => pfm::decode(bytes, purpose)?.into(),
        [0xff, 0xd8, 0xff, ..] => jpeg::decode(bytes, purpose)?.into(),
        [b'#', b'?', ..] => radiance::decode(bytes)?,
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::decode(bytes, purpose)?.into(),
        [b'D', b'D', b'S', b' ', ..] => dds::decode(bytes, purpose)?.into(),
        [0x89, b'P', b'N', b'G', ..] => Decoded::new(common(bytes, ImageFormat::Png)?, png_colors(bytes)),
        _ if bytes.starts_with(ktx::SIGNATURE) => ktx::decode(bytes, purpose)?,
        _ => {
            let by_name = (crate::files::extension(path) == "tga").then_some(ImageFormat::Tga);
            let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled).or(by_name);
            let format = format.ok_or(
                "this is not a PNG, JPEG, TIFF, TGA, WebP, BMP, GIF, QOI, PPM, DDS, KTX2, HDR, EXR or PFM image; \
                 convert it to one",
            )?;
            common(bytes, format)?.into()
        }
    })
}

/// By the header of a format whose pixels can far outgrow its file. What is wrong with it is left for its decoder to say.
pub fn claimed_pixels(bytes: &[u8]) -> u64 {
    let common = || ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?.into_dimensions().ok();
    let size = ktx::claimed_size(bytes).or_else(|| openexr::claimed_size(bytes)).or_else(common);
    size.map_or(0, |(width, height)| u64::from(width) * u64::from(height))
}

/// What an image is read for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Floats are made finite and not negative, and an EXR file gives its display window.
    Texture,
    /// As for a texture, but a cube map becomes equirectangular, and a gain map is applied.
    Sky,
    /// The pixels are those that the file stores.
    Comparison,
}

impl Purpose {
    /// Lossy compression leaves small negative values around bright ones, and a sun may overflow.
    fn take(self, value: f32) -> f32 {
        match value {
            _ if self == Self::Comparison => value,
            f32::INFINITY => OVERFLOWED,
            _ if value > 0.0 => value,
            _ => 0.0,
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the image is damaged, cut off or of a kind that cannot be read: {}", cause.to_string().trim())
}

fn check_size(width: usize, height: usize) -> Result<(u32, u32)> {
    if width == 0 || height == 0 {
        return Err("the image has no pixels".into());
    }
    if width.max(height) > MOST_SIDE || width * height > MOST_PIXELS {
        return Err(format!(
            "the image claims {width}x{height} pixels; the limit is {MOST_SIDE} a side and {MOST_PIXELS} in all"
        ));
    }
    Ok((width as u32, height as u32))
}

fn common(bytes: &[u8], format: ImageFormat) -> Result<Image> {
    // This bounds what a decoder takes beside the picture, such as a GIF's frame.
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(4 * MOST_PIXELS as u64);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = check_size(decoder.dimensions().0 as usize, decoder.dimensions().1 as usize)?;
    let channels = decoder.color_type().channel_count().into();
    let pixels = match DynamicImage::from_decoder(decoder).map_err(damaged)? {
        DynamicImage::ImageLuma16(image) => Pixels::U16(image.into_raw()),
        DynamicImage::ImageLumaA16(image) => Pixels::U16(image.into_raw()),
        DynamicImage::ImageRgb16(image) => Pixels::U16(image.into_raw()),
        DynamicImage::ImageRgba16(image) => Pixels::U16(image.into_raw()),
        eight_bits => Pixels::U8(eight_bits.into_bytes()),
    };
    Ok(Image { width, height, channels, pixels })
}

/// The `gAMA` chunk counts unless a chunk with a colour space overrides it.
fn png_colors(bytes: &[u8]) -> Colors {
    // Programs write 1 / 2.2, rounded one way or another, to mean sRGB.
    const SRGB: std::ops::RangeInclusive<f32> = 0.44..=0.47;
    let Ok(reader) = png::Decoder::new(Cursor::new(bytes)).read_info() else { return Colors::Usual };
    let info = reader.info();
    let has_space = info.srgb.is_some() || info.icc_profile.is_some() || info.coding_independent_code_points.is_some();
    match info.gama_chunk.map(png::ScaledFloat::into_value) {
        Some(gamma) if !has_space && gamma > 0.0 && !SRGB.contains(&gamma) => Colors::Power(1.0 / gamma),
        _ => Colors::Usual,
    }
}
