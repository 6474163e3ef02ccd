//! OpenEXR images: the colour or the luminance of one layer, with its alpha.

use std::collections::BTreeSet;
use std::io::Cursor;

use burnish_core::scene::{Image, Pixels};
use exr::block::UncompressedBlock;
use exr::block::chunk::Chunk;
use exr::meta::MetaData;
use exr::meta::header::Header;
use exr::prelude::{SampleType, f16};
use rayon::prelude::*;

use super::{Floats, OVERFLOWED, Result, check_size, damaged};

pub fn decode(bytes: &[u8], floats: Floats) -> Result<Image> {
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(damaged)?;
    let meta = reader.meta_data().clone();
    let layers = meta
        .headers
        .iter()
        .enumerate()
        .flat_map(|(part, header)| layers(header).into_iter().map(move |layer| (part, header, layer)));
    let best = layers.min_by_key(|(.., (name, wanted))| (!is_the_picture(name), wanted.len() < 3));
    let (part, header, (_, wanted)) = best.ok_or("the image has neither R, G and B channels nor a Y channel")?;
    let (width, height) = check_size(header.layer_size.width(), header.layer_size.height())?;
    let chunks =
        reader.filter_chunks(false, |_, tile, block| block.layer == part && tile.is_largest_resolution_level());
    let chunks = chunks.map_err(damaged)?.collect::<exr::error::Result<Vec<_>>>().map_err(damaged)?;
    let (channels, part) = (wanted.len(), Part { meta: &meta, header, wanted, floats });
    let is_half = part.wanted.iter().all(|&channel| header.channels.list[channel].sample_type == SampleType::F16);
    let pixels = if is_half && floats == Floats::Tidied {
        Pixels::F16(part.read(
            chunks,
            |value| f16::from_f32(value.min(OVERFLOWED)).to_bits(),
            |bits| f16::from_bits(bits).to_f32(),
        )?)
    } else {
        Pixels::F32(part.read(chunks, |value| value, |value| value)?)
    };
    Ok(Image { width, height, channels, pixels })
}

struct Part<'a> {
    meta: &'a MetaData,
    header: &'a Header,
    wanted: Vec<usize>,
    floats: Floats,
}

impl Part<'_> {
    fn read<T: Copy + Default>(
        &self,
        mut chunks: Vec<Chunk>,
        pack: impl Fn(f32) -> T,
        unpack: impl Fn(T) -> f32,
    ) -> Result<Vec<T>> {
        let Self { meta, header, wanted, floats } = self;
        let (channels, store) = (wanted.len(), |value| pack(floats.take(value)));
        let mut values = vec![T::default(); header.layer_size.area() * channels];
        // The crate's own parallel reader would start threads that were not granted. Batches bound the memory.
        while !chunks.is_empty() {
            let batch = chunks.par_drain(chunks.len().saturating_sub(4 * rayon::current_num_threads())..);
            let blocks: exr::error::Result<Vec<_>> =
                batch.map(|chunk| UncompressedBlock::decompress_chunk(chunk, meta, false)).collect();
            for line in blocks.map_err(damaged)?.iter().flat_map(|block| block.lines(&header.channels)) {
                let Some(channel) = wanted.iter().position(|&wanted| wanted == line.location.channel) else { continue };
                let start = line.location.position.flat_index_for_size(header.layer_size) * channels + channel;
                let places = values.iter_mut().skip(start).step_by(channels);
                match header.channels.list[line.location.channel].sample_type {
                    SampleType::F16 => fill(places, line.value, |bytes| store(f16::from_ne_bytes(bytes).to_f32())),
                    SampleType::F32 => fill(places, line.value, |bytes| store(f32::from_ne_bytes(bytes))),
                    SampleType::U32 => fill(places, line.value, |bytes| store(u32::from_ne_bytes(bytes) as f32)),
                }
            }
        }
        // OpenEXR premultiplies.
        for pixel in
            values.chunks_exact_mut(channels).filter(|_| channels.is_multiple_of(2) && *floats == Floats::Tidied)
        {
            let alpha = unpack(pixel[channels - 1]);
            if alpha > 0.0 && alpha < 1.0 {
                pixel[..channels - 1].iter_mut().for_each(|value| *value = store(unpack(*value) / alpha));
            }
        }
        Ok(values)
    }
}

fn fill<'a, T: 'a, const N: usize>(
    places: impl Iterator<Item = &'a mut T>,
    bytes: &[u8],
    decode: impl Fn([u8; N]) -> T,
) {
    places.zip(bytes.as_chunks().0).for_each(|(place, &bytes)| *place = decode(bytes));
}

/// Renderers save the picture among their other passes, under one of these names.
fn is_the_picture(layer: &str) -> bool {
    let last = layer.trim_end_matches('.').rsplit('.').next().unwrap_or_default().to_lowercase();
    ["", "combined", "beauty", "rgba", "rgb", "color", "image"].contains(&last.as_str())
}

/// The name of each layer that has colour or luminance, and the indices of its channels.
fn layers(header: &Header) -> Vec<(String, Vec<usize>)> {
    let names: Vec<String> = header.channels.list.iter().map(|channel| channel.name.to_string()).collect();
    let prefixes: BTreeSet<&str> = names.iter().map(|name| &name[..name.rfind('.').map_or(0, |dot| dot + 1)]).collect();
    let part = header.own_attributes.layer_name.as_ref().map(ToString::to_string).unwrap_or_default();
    let layer = |prefix: &str| {
        let find = |channel: &str| {
            names.iter().position(|name| name.strip_prefix(prefix).is_some_and(|own| own.eq_ignore_ascii_case(channel)))
        };
        let color: Option<Vec<usize>> = ["R", "G", "B"].into_iter().map(find).collect();
        Some((
            format!("{part}.{prefix}"),
            color.or_else(|| Some(vec![find("Y")?]))?.into_iter().chain(find("A")).collect(),
        ))
    };
    prefixes.into_iter().filter_map(layer).collect()
}
