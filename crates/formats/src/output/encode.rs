//! The bytes of each image format. None holds a time or anything else that differs between runs.

use std::io::{self, Cursor, Write};

use burnish_core::scene::View;
use exr::block::UncompressedBlock;
use exr::block::writer::ChunksWriter;
use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage};
use image::codecs::hdr::HdrEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, Rgb};
use rayon::prelude::*;

use super::view::display_bytes;
use super::{Format, Picture};

const JPEG_QUALITY: u8 = 95;

pub fn encode(format: Format, picture: Picture, file: &mut dyn Write) -> io::Result<()> {
    let Picture { width, height, pixels, .. } = picture;
    match format {
        Format::Png => png(picture, file).map_err(io::Error::from),
        Format::Jpeg => JpegEncoder::new_with_quality(file, JPEG_QUALITY)
            .encode(&display_bytes(picture), width, height, ExtendedColorType::Rgb8)
            .map_err(io::Error::other),
        Format::Ppm => {
            write!(file, "P6\n{width} {height}\n255\n")?;
            file.write_all(&display_bytes(picture))
        }
        Format::Hdr => {
            let rounded: Vec<Rgb<f32>> = pixels.iter().copied().map(nearest_rgbe).collect();
            HdrEncoder::new(file).encode(&rounded, width as usize, height as usize).map_err(io::Error::other)
        }
        Format::Pfm => {
            write!(file, "PF\n{width} {height}\n-1.0\n")?;
            let mut rows = pixels.chunks_exact(width as usize).rev();
            rows.try_for_each(|row| {
                file.write_all(&row.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
            })
        }
        Format::Exr => {
            let mut bytes = Cursor::new(Vec::new());
            openexr(picture, &mut bytes).map_err(io::Error::other)?;
            file.write_all(bytes.get_ref())
        }
    }
}

/// Compresses on rayon's threads, and writes in order. The crate would start threads of its own.
fn openexr(Picture { width, height, pixels, .. }: Picture, bytes: &mut Cursor<Vec<u8>>) -> exr::error::UnitResult {
    const BLOCKS_AT_ONCE: usize = 64;
    let channels = SpecificChannels::rgb(|Vec2(x, y)| <(f32, f32, f32)>::from(pixels[y * width as usize + x]));
    let image = Image::from_encoded_channels((width as usize, height as usize), Encoding::SMALL_LOSSLESS, channels);
    exr::block::write(bytes, image.write().infer_meta_data(), true, |meta, writer| {
        // The file has its channels in the order B, G, R.
        let block = |place| {
            UncompressedBlock::from_lines(&meta.headers[0].channels, place, |line| {
                let (row, channel) =
                    (&pixels[line.location.position.y() * width as usize..], 2 - line.location.channel);
                line.write_samples(|x| row[x][channel]).expect("the line has room for its samples");
            })
        };
        for batch in meta.enumerate_ordered_header_block_indices().collect::<Vec<_>>().chunks(BLOCKS_AT_ONCE) {
            let chunks: Vec<_> = batch
                .par_iter()
                .map(|&(number, place)| (number, block(place).compress_to_chunk(&meta.headers)))
                .collect();
            chunks.into_iter().try_for_each(|(number, chunk)| writer.write_chunk(number, chunk?))?;
        }
        Ok(())
    })
}

fn png(picture: Picture, file: &mut dyn Write) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(file, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgb);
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
    writer.write_image_data(&display_bytes(picture))?;
    writer.finish()
}

/// The encoder rounds down, which darkens, and by the platform's logarithm. It leaves these values as they are.
fn nearest_rgbe(pixel: [f32; 3]) -> Rgb<f32> {
    let pixel = pixel.map(|value| if value > 1e-32 { value.min(1e38) } else { 0.0 });
    let exponent = libm::frexpf(pixel.into_iter().fold(0.0, f32::max) * (1.0 + 1.0 / 512.0)).1;
    Rgb(pixel.map(|value| libm::scalbnf(libm::scalbnf(value, 8 - exponent).round(), exponent - 8)))
}
