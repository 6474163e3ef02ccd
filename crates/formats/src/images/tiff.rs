//! TIFF images in grey, in RGB or with a palette. Only a file's first is read.
//!
//! `image` would refuse floats of grey, which heights are.

use std::io::Cursor;

use burnish_core::scene::{Image, Pixels};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{PhotometricInterpretation, Tag, Type};

use super::raster::{Orientation, halves};
use super::{MOST_PIXELS, Purpose, Result, check_size, damaged};

/// No compression that is read shrinks data more than this.
const MOST_COMPRESSION: usize = 4096;
const MOST_BYTES: usize = MOST_PIXELS * size_of::<[f32; 4]>();
/// Values of the tag `ExtraSamples`.
const PREMULTIPLIED_ALPHA: u16 = 1;
const STRAIGHT_ALPHA: u16 = 2;

pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let meaning = decoder.find_tag_unsigned(Tag::PhotometricInterpretation).map_err(damaged)?;
    if meaning != Some(PhotometricInterpretation::RGBPalette.to_u16()) {
        return direct_colors(bytes, purpose);
    }
    let palette = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(damaged)?;
    let grey = decoder.ifd_pointer().and_then(|directory| marked_as_grey(bytes, directory.0 as usize));
    let indices = grey.map(|grey| direct_colors(&grey, purpose)).transpose()?;
    indices.and_then(|indices| looked_up(&indices, &palette)).ok_or_else(|| damaged("its palette does not fit it"))
}

/// `tiff` reads no palettes, but it gives their indices as the levels of a file that is said to be grey.
fn marked_as_grey(bytes: &[u8], directory: usize) -> Option<Vec<u8>> {
    let short = if bytes[0] == b'I' { u16::to_le_bytes } else { u16::to_be_bytes };
    // BigTIFF has longer fields.
    let (first_entry, entry_bytes, value) = if bytes[2..4] == short(42) { (2, 12, 8) } else { (8, 20, 12) };
    let start = [Tag::PhotometricInterpretation.to_u16(), Type::SHORT.to_u16()].map(short).concat();
    let mut copy = bytes.to_vec();
    let mut entries = copy.get_mut(directory..)?.get_mut(first_entry..)?.chunks_exact_mut(entry_bytes);
    let entry = entries.find(|entry| entry.starts_with(&start))?;
    entry[value..][..2].copy_from_slice(&short(PhotometricInterpretation::BlackIsZero.to_u16()));
    Some(copy)
}

/// A palette has all its reds, then its greens and then its blues. The indices have been spread from 0 to 255.
fn looked_up(indices: &Image, palette: &[u16]) -> Option<Image> {
    let count = palette.len() / 3;
    let (Pixels::U8(levels), 1, 2..=256) = (&indices.pixels, indices.channels, count) else { return None };
    let color =
        |&level: &u8| [0, 1, 2].map(|channel| palette[channel * count + usize::from(level) * (count - 1) / 255]);
    Some(Image { channels: 3, pixels: Pixels::U16(levels.iter().flat_map(color).collect()), ..*indices })
}

fn direct_colors(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MOST_BYTES.min(bytes.len() * MOST_COMPRESSION);
    limits.intermediate_buffer_size = bytes.len();
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(damaged)?.with_limits(limits);
    let (width, height) = decoder.dimensions().map_err(damaged)?;
    let (width, height) = check_size(width as usize, height as usize)?;
    let extras: Option<Vec<u16>> = decoder.find_tag_unsigned_vec(Tag::ExtraSamples).map_err(damaged)?;
    let extra = extras.and_then(|extras| extras.first().copied());
    let color = decoder.colortype().map_err(damaged)?;
    let channels = match color {
        ColorType::Gray(1 | 2 | 4 | 8 | 16 | 32 | 64) => 1,
        ColorType::Multiband { bit_depth: 8 | 16 | 32 | 64, num_samples: 2.. } => {
            1 + usize::from(matches!(extra, Some(PREMULTIPLIED_ALPHA | STRAIGHT_ALPHA)))
        }
        ColorType::RGB(8 | 16 | 32 | 64) => 3,
        ColorType::RGBA(8 | 16 | 32 | 64) => 4,
        other => return Err(format!("the TIFF's pixels are {other:?}; convert it to RGB of 8, 16 or 32 bits")),
    };

    let mut samples = DecodingResult::U8(Vec::new());
    let layout = decoder.read_image_to_buffer(&mut samples).map_err(damaged)?;
    if samples.as_buffer(0).byte_len() < layout.complete_len {
        return Err(damaged("it claims more pixels than it can hold"));
    }
    let count = width as usize * height as usize;
    let steps = if layout.planes > 1 { [1, count] } else { [color.num_samples().into(), 1] };
    let order = Order { count, channels, steps };
    let is_premultiplied = channels.is_multiple_of(2) && extra == Some(PREMULTIPLIED_ALPHA);
    let floats = |values: Vec<f32>| Pixels::F32(values.into_iter().map(|value| purpose.take(value)).collect());
    let pixels = match samples {
        DecodingResult::U8(packed) if color.bit_depth() < 8 => Pixels::U8(unpacked(&packed, width, color.bit_depth())),
        DecodingResult::U8(values) => Pixels::U8(straight(order.apply(values), channels, is_premultiplied, u8::MAX)),
        DecodingResult::U16(values) => Pixels::U16(straight(order.apply(values), channels, is_premultiplied, u16::MAX)),
        DecodingResult::F16(values) => halves(order.apply(values).into_iter().map(|half| half.to_bits()), purpose),
        DecodingResult::F32(values) => floats(order.apply(values)),
        DecodingResult::F64(values) => floats(order.apply(values).into_iter().map(|value| value as f32).collect()),
        _ => return Err("the TIFF's integers are signed or have over 16 bits; convert them to floats".into()),
    };

    let code: Option<u16> = decoder.find_tag_unsigned(Tag::Orientation).map_err(damaged)?;
    let orientation = Orientation {
        in_columns: matches!(code, Some(5..=8)),
        from_right: matches!(code, Some(2 | 3 | 6 | 7)),
        from_bottom: matches!(code, Some(3 | 4 | 7 | 8)),
    };
    Ok(orientation.upright(Image { width, height, channels, pixels }))
}

/// Where the wanted samples are, in a file that may have a plane for each, or further ones.
struct Order {
    count: usize,
    channels: usize,
    /// From one pixel to the next, and from one channel to the next.
    steps: [usize; 2],
}

impl Order {
    fn apply<T: Copy>(&self, samples: Vec<T>) -> Vec<T> {
        let [to_pixel, to_channel] = self.steps;
        if self.steps == [self.channels, 1] {
            return samples;
        }
        let indices = |pixel: usize| (0..self.channels).map(move |channel| pixel * to_pixel + channel * to_channel);
        (0..self.count).flat_map(indices).map(|index| samples[index]).collect()
    }
}

/// Each row starts on a new byte, and has its first pixel in the highest bits.
fn unpacked(packed: &[u8], width: u32, depth: u8) -> Vec<u8> {
    let white = (1 << depth) - 1;
    let row_bits = width as usize * usize::from(depth);
    let level = |row: &[u8], bit: usize| (row[bit / 8] >> (8 - depth - (bit % 8) as u8) & white) * (u8::MAX / white);
    let rows = packed.chunks_exact(row_bits.div_ceil(8));
    rows.flat_map(|row| (0..row_bits).step_by(depth.into()).map(move |bit| level(row, bit))).collect()
}

/// Integer colours are kept apart from their alpha, as a PNG has them.
fn straight<T>(mut values: Vec<T>, channels: usize, is_premultiplied: bool, full: T) -> Vec<T>
where
    T: Copy + Into<u32> + TryFrom<u32>,
{
    if is_premultiplied {
        for pixel in values.chunks_exact_mut(channels) {
            let alpha = pixel[channels - 1].into().max(1);
            for value in &mut pixel[..channels - 1] {
                *value = T::try_from(((*value).into() * full.into() + alpha / 2) / alpha).unwrap_or(full);
            }
        }
    }
    values
}
