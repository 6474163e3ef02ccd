//! OpenEXR: one part, whose passes are channels with names such as `albedo.R`.

use std::io::Cursor;

use burnish_core::film::Pass;
use burnish_core::scene::Named;
use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::BlockDescription;
use exr::meta::header::Header;
use exr::prelude::{
    AttributeValue, ChannelDescription, Compression, IntegerBounds, LineOrder, SampleType, Text, Vec2, f16,
};
use rayon::prelude::*;

use super::{Picture, Placement};

/// The rows in a block of ZIP compression.
const BLOCK_ROWS: usize = 16;
const BLOCKS_AT_ONCE: usize = 64;

struct Channel<'a> {
    name: String,
    /// From the first pixel's, `stride` apart.
    values: &'a [f32],
    stride: usize,
    is_half: bool,
}

pub fn encode(picture: &Picture) -> exr::error::Result<Vec<u8>> {
    let channels = channels(picture);
    let width = picture.width as usize;
    let height = picture.height as usize;
    let describe = |channel: &Channel| {
        ChannelDescription::named(
            channel.name.as_str(),
            if channel.is_half { SampleType::F16 } else { SampleType::F32 },
        )
    };
    let mut header = Header::new(Text::default(), (width, height), channels.iter().map(describe).collect())
        .with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing);
    header.own_attributes.layer_name = None;
    if let Some(Placement { x, y, frame_width, frame_height }) = picture.placement {
        let frame = IntegerBounds::from_dimensions((frame_width as usize, frame_height as usize));
        header = header.with_position(Vec2(x as i32, y as i32)).with_display_window(frame);
    }
    let top = header.own_attributes.layer_position.y();
    // The crate writes such attributes in no fixed order, so there is only one.
    let recipe = picture.recipe_text(false).and_then(Text::new_or_none);
    header.own_attributes.other.extend(recipe.map(|text| ("burnish".into(), AttributeValue::Text(text))));

    let chunk = |block: usize| {
        let rows = block * BLOCK_ROWS..height.min((block + 1) * BLOCK_ROWS);
        let y_coordinate = top + rows.start as i32;
        let compressed_pixels_le = zip(lines(&channels, rows, width));
        let compressed_block =
            CompressedBlock::ScanLine(CompressedScanLineBlock { y_coordinate, compressed_pixels_le });
        (block, Chunk { layer_index: 0, compressed_block })
    };
    let mut file = Cursor::new(Vec::new());
    exr::block::write(&mut file, [header].into_iter().collect(), true, |_, writer| {
        for batch in Vec::from_iter(0..height.div_ceil(BLOCK_ROWS)).chunks(BLOCKS_AT_ONCE) {
            let chunks: Vec<_> = batch.par_iter().copied().map(chunk).collect();
            chunks.into_iter().try_for_each(|(block, chunk)| writer.write_chunk(block, chunk))?;
        }
        Ok(())
    })?;
    Ok(file.into_inner())
}

/// By name, as the format asks.
fn channels(picture: &Picture) -> Vec<Channel<'_>> {
    let own = [(Pass::Radiance, picture.pixels.as_flattened())].into_iter();
    let others = picture.alpha.iter().map(|alpha| (Pass::Alpha, &alpha[..]));
    let mut channels = Vec::new();
    for (pass, values) in own.chain(others).chain(picture.passes.iter().map(|(pass, values)| (*pass, &values[..]))) {
        // Blender goes by the last letter of a name. Halves would merge ids and depths, and are too narrow for squares.
        let (letters, fits_half) = match pass {
            Pass::Radiance | Pass::Albedo => ("RGB", true),
            Pass::Alpha => ("A", true),
            Pass::Normal => ("XYZ", true),
            Pass::Depth => ("Z", false),
            Pass::Variance => ("RGB", false),
            Pass::Id => ("X", false),
        };
        let layer = if Pass::OPTIONAL.contains(&pass) { format!("{}.", pass.name()) } else { String::new() };
        channels.extend(letters.chars().enumerate().map(|(offset, letter)| Channel {
            name: format!("{layer}{letter}"),
            values: &values[offset..],
            stride: pass.channels(),
            is_half: picture.half && fits_half,
        }));
    }
    channels.sort_by(|a, b| a.name.cmp(&b.name));
    channels
}

/// For each row, each channel in turn.
fn lines(channels: &[Channel], rows: std::ops::Range<usize>, width: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(rows.len() * width * channels.len() * size_of::<f32>());
    for (row, channel) in rows.flat_map(|row| channels.iter().map(move |channel| (row, channel))) {
        for &value in channel.values[row * width * channel.stride..].iter().step_by(channel.stride).take(width) {
            if channel.is_half {
                bytes.extend(f16::from_f32(value).clamp(f16::MIN, f16::MAX).to_le_bytes());
            } else {
                bytes.extend(value.to_le_bytes());
            }
        }
    }
    bytes
}

/// The even bytes and then the odd ones, as differences, deflated. The crate's own takes three times as long.
fn zip(bytes: Vec<u8>) -> Vec<u8> {
    let pairs: &[[u8; 2]] = bytes.as_chunks().0;
    let sorted: Vec<u8> = pairs.iter().map(|pair| pair[0]).chain(pairs.iter().map(|pair| pair[1])).collect();
    let steps = sorted.iter().zip(&sorted[1..]).map(|(before, byte)| byte.wrapping_sub(*before).wrapping_add(128));
    let packed =
        miniz_oxide::deflate::compress_to_vec_zlib(&[sorted[0]].into_iter().chain(steps).collect::<Vec<_>>(), 1);
    // A block that does not shrink is stored as it is.
    if packed.len() < bytes.len() { packed } else { bytes }
}
