//! The bytes of each image format. None holds a time or anything else that differs between runs.

use std::io::{self, Write};

use burnish_core::scene::View;
use image::codecs::hdr::HdrEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, Rgb};
use rayon::prelude::*;

use super::view::{display_bytes, display_bytes_with_alpha};
use super::{Format, Picture, openexr};

const JPEG_QUALITY: u8 = 95;

pub fn encode(format: Format, picture: &Picture, file: &mut dyn Write) -> io::Result<()> {
    let Picture { width, height, pixels, .. } = picture;
    match format {
        Format::Png => png(picture, file).map_err(io::Error::from),
        Format::Jpeg => file.write_all(&jpeg(picture).map_err(io::Error::other)?),
        Format::Ppm => {
            write!(file, "P6\n{width} {height}\n255\n")?;
            file.write_all(&display_bytes(picture))
        }
        Format::Hdr => file.write_all(&radiance(picture).map_err(io::Error::other)?),
        Format::Pfm => {
            write!(file, "PF\n{width} {height}\n-1.0\n")?;
            let mut rows = pixels.chunks_exact(*width as usize).rev();
            rows.try_for_each(|row| {
                file.write_all(&row.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
            })
        }
        Format::Exr => file.write_all(&openexr::encode(picture).map_err(io::Error::other)?),
    }
}

fn jpeg(picture: &Picture) -> image::ImageResult<Vec<u8>> {
    const COMMENT: [u8; 2] = [0xff, 0xfe];
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).encode(
        &display_bytes(picture),
        picture.width,
        picture.height,
        ExtendedColorType::Rgb8,
    )?;
    if let Some(recipe) = picture.recipe_text(true) {
        // JFIF's own segment must stay the first. A segment's length counts its own two bytes.
        let second = 4 + usize::from(u16::from_be_bytes([bytes[4], bytes[5]]));
        let text = format!("burnish={recipe}");
        let length =
            u16::try_from(text.len() + 2).map_err(|_| io::Error::other("the recipe is too long for a JPEG"))?;
        bytes.splice(second..second, [&COMMENT, &length.to_be_bytes(), text.as_bytes()].concat());
    }
    Ok(bytes)
}

fn radiance(picture: &Picture) -> image::ImageResult<Vec<u8>> {
    let (rounded, mut bytes): (Vec<_>, _) =
        (picture.pixels.par_iter().copied().map(nearest_rgbe).collect(), Vec::new());
    HdrEncoder::new(&mut bytes).encode(&rounded, picture.width as usize, picture.height as usize)?;
    if let (Some(recipe), Some(line_end)) = (picture.recipe_text(false), bytes.iter().position(|&byte| byte == b'\n')) {
        bytes.splice(line_end..line_end, format!("\n# burnish={recipe}").into_bytes());
    }
    Ok(bytes)
}

fn png(picture: &Picture, file: &mut dyn Write) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(file, picture.width, picture.height);
    let (color, bytes) = match &picture.alpha {
        None => (png::ColorType::Rgb, display_bytes(picture)),
        Some(alpha) => (png::ColorType::Rgba, display_bytes_with_alpha(picture, alpha)),
    };
    encoder.set_color(color);
    if let Some(recipe) = picture.recipe_text(true) {
        encoder.add_text_chunk("burnish".into(), recipe)?;
    }
    encoder.set_compression(png::Compression::Fast);
    match picture.view {
        View::Srgb | View::Agx | View::Neutral => encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual),
        View::Gamma2 | View::Linear => {
            encoder.set_source_gamma(png::ScaledFloat::new(if picture.view == View::Linear { 1.0 } else { 0.5 }));
            // Rec. 709's white, red, green and blue.
            encoder.set_source_chromaticities(png::SourceChromaticities::new(
                (0.3127, 0.329),
                (0.64, 0.33),
                (0.3, 0.6),
                (0.15, 0.06),
            ));
        }
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    writer.finish()
}

/// The encoder rounds down, which darkens, and by the platform's logarithm. It leaves these values as they are.
fn nearest_rgbe(pixel: [f32; 3]) -> Rgb<f32> {
    let pixel = pixel.map(|value| if value > 1e-32 { value.min(1e38) } else { 0.0 });
    let exponent = libm::frexpf(pixel.into_iter().fold(0.0, f32::max) * (1.0 + 1.0 / 512.0)).1;
    Rgb(pixel.map(|value| libm::scalbnf(libm::scalbnf(value, 8 - exponent).round(), exponent - 8)))
}
