//! KTX2 textures in the codecs of Basis Universal. Only the largest level is read.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use burnish_core::scene::{Image, Pixels};
use ktx2::TransferFunction;

use super::colors::{Colors, Decoded};
use super::raster::{Orientation, halves};
use super::{Purpose, Result, check_size, damaged};

pub const SIGNATURE: &[u8] = b"\xabKTX 20\xbb";
const BLOCK_SIDE: u32 = 4;
/// A block takes 16 bytes. The rest is room for the codecs that have headers in their data.
const MOST_BYTES_A_BLOCK: u64 = 64;

pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Decoded> {
    let reader = ktx2::Reader::new(bytes).map_err(damaged)?;
    let header = reader.header();
    if header.face_count != 1 || header.layer_count > 1 || header.pixel_depth > 1 {
        return Err("this KTX2 file is a cube map, an array or a volume; convert it to one flat image".into());
    }
    let (width, height) = check_size(header.pixel_width as usize, header.pixel_height as usize)?;
    // The transcoder takes as much memory as a level claims.
    let blocks = u64::from(width.div_ceil(BLOCK_SIDE) * height.div_ceil(BLOCK_SIDE));
    if reader.levels().any(|level| level.uncompressed_byte_length > blocks * MOST_BYTES_A_BLOCK) {
        return Err(damaged("a level claims more bytes than its pixels can take"));
    }
    let failure = |_| damaged("of KTX2 files, only those of Basis Universal are read");
    let transcoder = Transcoder::new(bytes).map_err(failure)?;
    let transcode = |format| transcoder.transcode(0, format, DecodeFlags::NONE).map_err(failure);
    let image = if transcoder.supports(TargetFormat::Rgba32) {
        let mut values = transcode(TargetFormat::Rgba32)?;
        if !transcoder.has_alpha() {
            values = values.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
        }
        Image { width, height, channels: 3 + usize::from(transcoder.has_alpha()), pixels: Pixels::U8(values) }
    } else {
        let bytes = transcode(TargetFormat::RgbHalf)?;
        let bits = bytes.as_chunks().0.iter().map(|&half| u16::from_le_bytes(half));
        Image { width, height, channels: 3, pixels: halves(bits, purpose) }
    };

    // Two letters tell the ways that x and y run: right or left, and down or up.
    let ways = reader.key_value_data().find(|&(key, _)| key == "KTXorientation").map_or(&[][..], |(_, ways)| ways);
    let orientation = Orientation {
        in_columns: false,
        from_right: ways.first() == Some(&b'l'),
        from_bottom: ways.get(1) == Some(&b'u'),
    };
    let is_linear = image.is_integer() && reader.transfer_function() == Some(TransferFunction::Linear);
    Ok(Decoded::new(orientation.upright(image), if is_linear { Colors::Power(1.0) } else { Colors::Usual }))
}

pub fn claimed_size(bytes: &[u8]) -> Option<(u32, u32)> {
    let header = ktx2::Header::from_bytes(bytes.first_chunk()?).ok()?;
    Some((header.pixel_width, header.pixel_height))
}
