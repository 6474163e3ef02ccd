//! JPEG images. `image` would fill in a file that is cut off, and decode it with code that depends on the processor.

use burnish_core::scene::{Image, Pixels};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::gain_map::GainMap;
use super::{MOST_SIDE, Purpose, Result, check_size, damaged};

const START_OF_IMAGE: u8 = 0xd8;
const END_OF_IMAGE: u8 = 0xd9;

/// Only a sky takes a gain map. A photograph on a surface would reflect more light than it gets.
pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let base = first_image(bytes)?;
    if purpose != Purpose::Sky {
        return Ok(base);
    }
    let with_gain = |(map, gains): (GainMap, &[u8])| Ok(map.apply(&base, &first_image(gains)?));
    let brightened = find_gain_map(bytes).and_then(|found| found.map(with_gain).transpose());
    Ok(brightened.map_err(|cause| format!("its gain map cannot be read: {cause}"))?.unwrap_or(base))
}

fn first_image(bytes: &[u8]) -> Result<Image> {
    // Cameras leave padding between the headers, so only the pixels are read strictly.
    let options = DecoderOptions::new_safe().set_strict_mode(false).set_max_width(MOST_SIDE).set_max_height(MOST_SIDE);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let (width, height) = check_size(width, height)?;
    let colors = if decoder.input_colorspace() == Some(ColorSpace::Luma) { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colors));
    let pixels = Pixels::U8(decoder.decode().map_err(damaged)?);
    Ok(Image { width, height, channels: colors.num_components(), pixels })
}

/// A gain map is a further JPEG image after the first, with its settings in a header of its own.
fn find_gain_map(bytes: &[u8]) -> Result<Option<(GainMap, &[u8])>> {
    let mut image_start = 0;
    let mut at = 0;
    // In compressed data, 0xff is followed by zero or by a restart marker.
    let is_marker = |pair: &[u8]| pair[0] == 0xff && matches!(pair[1], 0xc0..=0xcf | START_OF_IMAGE..=0xfe);
    while let Some(skipped) = bytes[at..].windows(2).position(is_marker) {
        let marker = at + skipped;
        at = marker + 2;
        match bytes[marker + 1] {
            START_OF_IMAGE => image_start = marker,
            END_OF_IMAGE => {}
            _ => {
                // The length counts its own two bytes.
                let length = bytes[at..].first_chunk().map_or(0, |&length| usize::from(u16::from_be_bytes(length)));
                let Some(header) = bytes.get(at + 2..at + length) else { break };
                at += length;
                if image_start > 0
                    && let Some(map) = GainMap::from_header(header)?
                {
                    return Ok(Some((map, &bytes[image_start..])));
                }
            }
        }
    }
    Ok(None)
}
