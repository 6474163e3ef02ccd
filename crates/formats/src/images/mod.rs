//! Reads images, and keeps their pixels at the depth that the file has.

mod openexr;
mod pfm;
mod radiance;
mod stored;

use std::io::Cursor;
use std::path::Path;

use burnish_core::scene::{Image, Pixels};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
pub use stored::Stored;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

const MOST_SIDE: usize = 65_536;
/// 16,384 square.
const MOST_PIXELS: usize = 1 << 28;
/// An infinite pixel, which a sun in half precision can be, gets the largest half.
const OVERFLOWED: f32 = 65_504.0;

type Result<T> = std::result::Result<T, String>;

/// The contents tell the format, since files are often misnamed. Only TGA has no signature, and needs its name.
pub fn decode(bytes: &[u8], path: &Path, floats: Floats) -> Result<Image> {
    Ok(match bytes {
        [0x76, 0x2f, 0x31, 0x01, ..] => openexr::decode(bytes, floats)?,
        [b'P', b'F' | b'f', ..] => pfm::decode(bytes, floats)?,
        [0xff, 0xd8, 0xff, ..] => jpeg(bytes)?,
        [b'#', b'?', ..] => radiance::decode(bytes)?,
        _ => {
            let by_name = (crate::files::extension(path) == "tga").then_some(ImageFormat::Tga);
            let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled).or(by_name);
            let format = format
                .ok_or("this is not a PNG, JPEG, TGA, WebP, BMP, PPM, HDR, EXR or PFM image; convert it to one")?;
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            reader.no_limits();
            common(reader.into_decoder().map_err(damaged)?)?
        }
    })
}

/// What becomes of the values of an EXR or a PFM file.
#[derive(Clone, Copy, PartialEq)]
pub enum Floats {
    /// They are made fit for a scene: finite, not negative, and not multiplied by alpha.
    Tidied,
    AsStored,
}

impl Floats {
    /// Lossy compression leaves small negative values around bright ones, and a sun may overflow.
    fn take(self, value: f32) -> f32 {
        match value {
            _ if self == Self::AsStored => value,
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

fn common(decoder: impl ImageDecoder) -> Result<Image> {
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

/// `image` would fill in a file that is cut off, and decode it with code that depends on the processor.
fn jpeg(bytes: &[u8]) -> Result<Image> {
    let options = DecoderOptions::new_safe().set_strict_mode(true).set_max_width(MOST_SIDE).set_max_height(MOST_SIDE);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let (width, height) = check_size(width, height)?;
    let colors = if decoder.input_colorspace() == Some(ColorSpace::Luma) { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.jpeg_set_out_colorspace(colors));
    Ok(Image {
        width,
        height,
        channels: colors.num_components(),
        pixels: Pixels::U8(decoder.decode().map_err(damaged)?),
    })
}
