//! OpenEXR images: the colour or the luminance of the first part that has either, with its alpha.

use std::io::Cursor;

use burnish_core::scene::{Image, Pixels};
use exr::block::UncompressedBlock;
use exr::meta::header::Header;
use exr::prelude::{SampleType, f16};
use rayon::prelude::*;

use super::{Result, check_size, damaged};

pub fn decode(bytes: &[u8]) -> Result<Image> {
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(damaged)?;
    let meta = reader.meta_data().clone();
    let mut parts =
        meta.headers.iter().enumerate().filter_map(|(part, header)| Some((part, header, wanted_channels(header)?)));
    let (part, header, wanted) = parts.next().ok_or("the image has neither R, G and B channels nor a Y channel")?;
    let (width, height) = check_size(header.layer_size.width(), header.layer_size.height())?;
    let channels = wanted.len();
    let chunks =
        reader.filter_chunks(false, |_, tile, block| block.layer == part && tile.is_largest_resolution_level());
    let mut chunks = chunks.map_err(damaged)?.collect::<exr::error::Result<Vec<_>>>().map_err(damaged)?;

    let mut values = vec![0.0; width as usize * height as usize * channels];
    // The crate's own parallel reader would start threads that were not granted. Batches bound the memory.
    while !chunks.is_empty() {
        let batch = chunks.par_drain(chunks.len().saturating_sub(4 * rayon::current_num_threads())..);
        let blocks: exr::error::Result<Vec<_>> =
            batch.map(|chunk| UncompressedBlock::decompress_chunk(chunk, &meta, false)).collect();
        for line in blocks.map_err(damaged)?.iter().flat_map(|block| block.lines(&header.channels)) {
            let Some(channel) = wanted.iter().position(|&wanted| wanted == line.location.channel) else { continue };
            let start = (line.location.position.y() * width as usize + line.location.position.x()) * channels + channel;
            let places = values.iter_mut().skip(start).step_by(channels);
            match header.channels.list[line.location.channel].sample_type {
                SampleType::F16 => fill(places, line.value, |bytes| f16::from_ne_bytes(bytes).to_f32()),
                SampleType::F32 => fill(places, line.value, f32::from_ne_bytes),
                SampleType::U32 => fill(places, line.value, |bytes| u32::from_ne_bytes(bytes) as f32),
            }
        }
    }
    let image = Image { width, height, channels, pixels: Pixels::F32(Vec::new()) };
    if image.has_alpha() {
        // OpenEXR premultiplies.
        for pixel in values.chunks_exact_mut(channels).filter(|pixel| pixel[channels - 1] > 0.0) {
            (0..channels - 1).for_each(|channel| pixel[channel] /= pixel[channels - 1]);
        }
    }
    Ok(Image { pixels: Pixels::F32(values), ..image })
}

fn fill<'a, const N: usize>(places: impl Iterator<Item = &'a mut f32>, bytes: &[u8], decode: impl Fn([u8; N]) -> f32) {
    places.zip(bytes.as_chunks().0).for_each(|(place, &bytes)| *place = decode(bytes));
}

/// The indices of the channels to read. Those of a named layer serve if there are no plain ones.
fn wanted_channels(header: &Header) -> Option<Vec<usize>> {
    let names: Vec<String> = header.channels.list.iter().map(|channel| channel.name.to_string()).collect();
    let mut layers = std::iter::once("").chain(names.iter().filter_map(|name| Some(&name[..=name.rfind('.')?])));
    layers.find_map(|layer| {
        let find = |channel: &str| {
            names.iter().position(|name| name.strip_prefix(layer).is_some_and(|own| own.eq_ignore_ascii_case(channel)))
        };
        let color: Option<Vec<usize>> = ["R", "G", "B"].into_iter().map(find).collect();
        Some(color.or_else(|| Some(vec![find("Y")?]))?.into_iter().chain(find("A")).collect())
    })
}
