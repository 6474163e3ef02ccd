//! OpenEXR images: the colour or the luminance of one layer, with its alpha. Colours are the light that a pixel gives,
//! and so are never divided by alpha.

use std::collections::BTreeSet;
use std::io::Cursor;

use burnish_core::scene::{Image, Pixels};
use exr::block::UncompressedBlock;
use exr::block::chunk::Chunk;
use exr::meta::MetaData;
use exr::meta::attribute::{EnvironmentMap, IntegerBounds};
use exr::meta::header::Header;
use exr::prelude::{SampleType, f16};
use rayon::prelude::*;

use super::raster::to_half;
use super::{Colors, Decoded, Purpose, Result, check_size, cube_map, damaged};
use crate::color_space::ColorSpace;

pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Decoded> {
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(damaged)?;
    let meta = reader.meta_data().clone();
    let layers = meta
        .headers
        .iter()
        .enumerate()
        .flat_map(|(part, header)| layers(header).into_iter().map(move |layer| (part, header, layer)));
    let best = layers.min_by_key(|(.., (name, wanted))| (!is_the_picture(name), wanted.len() < 3));
    let (part, header, (_, wanted)) = best.ok_or("the image has neither R, G and B channels nor a Y channel")?;
    check_size(header.layer_size.width(), header.layer_size.height())?;
    let is_cube = purpose == Purpose::Sky && header.own_attributes.environment_map == Some(EnvironmentMap::Cube);
    // A cube's faces are laid out in the data window.
    let is_as_stored = is_cube || purpose == Purpose::Comparison;
    let window = if is_as_stored { header.data_window() } else { header.shared_attributes.display_window };
    let (width, height) = check_size(window.size.width(), window.size.height())?;
    let chunks =
        reader.filter_chunks(false, |_, tile, block| block.layer == part && tile.is_largest_resolution_level());
    let chunks = chunks.map_err(damaged)?.collect::<exr::error::Result<Vec<_>>>().map_err(damaged)?;
    let channels = wanted.len();
    let is_half = wanted.iter().all(|&channel| header.channels.list[channel].sample_type == SampleType::F16);
    let part = Part { meta: &meta, header, wanted, window };
    let pixels = if is_half && purpose != Purpose::Comparison {
        Pixels::F16(part.read(chunks, |value| to_half(purpose.take(value)))?)
    } else {
        Pixels::F32(part.read(chunks, |value| purpose.take(value))?)
    };
    let image = Image { width, height, channels, pixels };
    let colors = if channels < 3 { Colors::Usual } else { colors(header) };
    Ok(Decoded::new(if is_cube { cube_map::equirectangular(&image)? } else { image }, colors))
}

pub fn claimed_size(bytes: &[u8]) -> Option<(u32, u32)> {
    let size = MetaData::read_from_buffered(bytes, false).ok()?.headers.first()?.shared_attributes.display_window.size;
    Some((size.width().try_into().ok()?, size.height().try_into().ok()?))
}

fn colors(header: &Header) -> Colors {
    let Some(given) = header.shared_attributes.chromaticities else { return Colors::Usual };
    let points = [given.red, given.green, given.blue, given.white].map(|point| [point.0, point.1].map(f64::from));
    Colors::matrix(ColorSpace(points).stated_conversion())
}

struct Part<'a> {
    meta: &'a MetaData,
    header: &'a Header,
    wanted: Vec<usize>,
    /// What becomes the image. It is 0 where the file has no data.
    window: IntegerBounds,
}

impl Part<'_> {
    fn read<T: Copy + Default>(&self, mut chunks: Vec<Chunk>, store: impl Fn(f32) -> T) -> Result<Vec<T>> {
        let Self { meta, header, wanted, window } = self;
        let channels = wanted.len();
        let mut values = vec![T::default(); window.size.area() * channels];
        let origin = header.own_attributes.layer_position;
        let left = i64::from(origin.x()) - i64::from(window.position.x());
        let top = i64::from(origin.y()) - i64::from(window.position.y());
        // The crate's own parallel reader would start threads that were not granted. Batches bound the memory.
        while !chunks.is_empty() {
            let batch = chunks.par_drain(chunks.len().saturating_sub(4 * rayon::current_num_threads())..);
            let blocks: exr::error::Result<Vec<_>> =
                batch.map(|chunk| UncompressedBlock::decompress_chunk(chunk, meta, false)).collect();
            for line in blocks.map_err(damaged)?.iter().flat_map(|block| block.lines(&header.channels)) {
                let Some(channel) = wanted.iter().position(|&wanted| wanted == line.location.channel) else { continue };
                let Ok(y) = usize::try_from(top + line.location.position.y() as i64) else { continue };
                let Some(row) = values.chunks_exact_mut(window.size.width() * channels).nth(y) else { continue };
                let x = left + line.location.position.x() as i64;
                let places = row.iter_mut().skip(x.max(0) as usize * channels + channel).step_by(channels);
                let sample_type = header.channels.list[line.location.channel].sample_type;
                let cut_off = (-x).max(0) as usize * sample_type.bytes_per_sample();
                let bytes = line.value.get(cut_off..).unwrap_or_default();
                match sample_type {
                    SampleType::F16 => fill(places, bytes, |bytes| store(f16::from_ne_bytes(bytes).to_f32())),
                    SampleType::F32 => fill(places, bytes, |bytes| store(f32::from_ne_bytes(bytes))),
                    SampleType::U32 => fill(places, bytes, |bytes| store(u32::from_ne_bytes(bytes) as f32)),
                }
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
