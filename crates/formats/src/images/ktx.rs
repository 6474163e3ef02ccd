//! KTX2 textures in the codecs of Basis Universal. Only the largest level is read.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use burnish_core::scene::{Image, Pixels};
use ktx2::{Header, KeyValueDataIterator, LevelIndex};

use super::colors::{Colors, Decoded};
use super::raster::{Orientation, halves};
use super::{Purpose, Result, check_size, damaged};

pub const SIGNATURE: &[u8] = b"\xabKTX 20\xbb";
const BLOCK_SIDE: u32 = 4;
/// A block takes 16 bytes. The rest is room for the codecs that have headers in their data.
const MOST_BYTES_A_BLOCK: u64 = 64;
/// Where the data format descriptor has its transfer function, and the value for none.
const TRANSFER_OFFSET: usize = 14;
const LINEAR_TRANSFER: u8 = 1;

/// `ktx2::Reader` is not used, since it overflows on some damaged descriptors.
pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Decoded> {
    let cut_off = "the image is cut off in its header";
    let (header, rest) = bytes.split_first_chunk().ok_or(cut_off)?;
    let header = Header::from_bytes(header).map_err(damaged)?;
    let level = LevelIndex::from_bytes(rest.first_chunk().ok_or(cut_off)?);
    if header.face_count != 1 || header.layer_count > 1 || header.pixel_depth > 1 {
        return Err("this KTX2 file is a cube map, an array or a volume; convert it to one flat image".into());
    }
    let (width, height) = check_size(header.pixel_width as usize, header.pixel_height as usize)?;
    // The transcoder adds these up unchecked.
    let parts = [(level.byte_offset, level.byte_length), (header.index.sgd_byte_offset, header.index.sgd_byte_length)];
    if parts.iter().any(|&(start, length)| start.saturating_add(length) > bytes.len() as u64) {
        return Err(damaged("its data ends beyond the file"));
    }
    // The transcoder takes as much memory as a level claims.
    let blocks = u64::from(width.div_ceil(BLOCK_SIDE) * height.div_ceil(BLOCK_SIDE));
    if level.uncompressed_byte_length > blocks * MOST_BYTES_A_BLOCK {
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

    let from = |offset: u32| bytes.get(offset as usize..).unwrap_or_default();
    let keys = from(header.index.kvd_byte_offset).get(..header.index.kvd_byte_length as usize).ok_or(cut_off)?;
    // Two letters tell the ways that x and y run: right or left, and down or up.
    let (_, ways) = KeyValueDataIterator::new(keys).find(|&(key, _)| key == "KTXorientation").unwrap_or_default();
    let orientation = Orientation {
        in_columns: false,
        from_right: ways.first() == Some(&b'l'),
        from_bottom: ways.get(1) == Some(&b'u'),
    };
    let is_linear =
        image.is_integer() && from(header.index.dfd_byte_offset).get(TRANSFER_OFFSET) == Some(&LINEAR_TRANSFER);
    Ok(Decoded::new(orientation.upright(image), if is_linear { Colors::Power(1.0) } else { Colors::Usual }))
}

pub fn claimed_size(bytes: &[u8]) -> Option<(u32, u32)> {
    let header = Header::from_bytes(bytes.first_chunk()?).ok()?;
    Some((header.pixel_width, header.pixel_height))
}
