//! DirectDraw Surface textures. Only the largest level is read. `image` knows only three of their compressions.

use burnish_core::scene::{Image, Pixels};

use super::raster::halves;
use super::{Purpose, Result, check_size};

const BLOCK_SIDE: usize = 4;

/// The places of the header's fields, in words of four bytes.
mod field {
    pub const HEIGHT: usize = 3;
    pub const WIDTH: usize = 4;
    pub const FORMAT_FLAGS: usize = 20;
    pub const FOUR_CC: usize = 21;
    pub const BITS: usize = 22;
    pub const MASKS: usize = 23;
    pub const CAPS_2: usize = 28;
    pub const END: usize = 32;
    pub const DXGI_FORMAT: usize = 32;
    pub const DXGI_DIMENSION: usize = 33;
    pub const DXGI_FLAGS: usize = 34;
    pub const DXGI_END: usize = 37;
}

mod flag {
    pub const ALPHA: u32 = 0x3;
    pub const FOUR_CC: u32 = 0x4;
    pub const RGB: u32 = 0x40;
    pub const LUMINANCE: u32 = 0x2_0000;
    pub const CUBE_OR_VOLUME: u32 = 0x20_0200;
    pub const DXGI_CUBE: u32 = 0x4;
}

const DXGI_VOLUME: u32 = 4;

#[derive(Clone, Copy)]
enum Format {
    Bc1,
    Bc2,
    Bc3,
    Bc4 {
        is_signed: bool,
    },
    Bc5 {
        is_signed: bool,
    },
    Bc6 {
        is_signed: bool,
    },
    Bc7,
    /// The bits of red, green, blue and alpha in a pixel of up to four bytes. Without alpha, its mask is 0.
    Masked {
        bytes: usize,
        masks: [u32; 4],
    },
    Shorts {
        channels: usize,
    },
    Halves {
        channels: usize,
    },
    Floats {
        channels: usize,
    },
}

pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let words = bytes.as_chunks().0;
    let is_dxgi = words.get(field::FOUR_CC) == Some(b"DX10");
    let length = if is_dxgi { field::DXGI_END } else { field::END };
    let header = words.get(..length).ok_or("the image is cut off in its header")?;
    let header: Vec<u32> = header.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let is_solid = header[field::CAPS_2] & flag::CUBE_OR_VOLUME != 0
        || is_dxgi
            && (header[field::DXGI_FLAGS] & flag::DXGI_CUBE != 0 || header[field::DXGI_DIMENSION] == DXGI_VOLUME);
    if is_solid {
        return Err("this DDS file is a cube map or a volume; convert it to one flat image".into());
    }
    let (width, height) = check_size(header[field::WIDTH] as usize, header[field::HEIGHT] as usize)?;
    let format = if is_dxgi { dxgi_format(header[field::DXGI_FORMAT]) } else { classic_format(&header) };
    let format = format.ok_or("the DDS file's pixel format cannot be read; convert it to RGBA or one of BC1 to BC7")?;
    let level = Level { data: &bytes[size_of_val(&header[..])..], width: width as usize, height: height as usize };
    let (channels, pixels) = level.read(format, purpose)?;
    Ok(Image { width, height, channels, pixels })
}

fn classic_format(header: &[u32]) -> Option<Format> {
    let flags = header[field::FORMAT_FLAGS];
    if flags & flag::FOUR_CC == 0 {
        let [red, green, blue, alpha] = *header[field::MASKS..].first_chunk()?;
        let alpha = if flags & flag::ALPHA != 0 { alpha } else { 0 };
        let masks = if flags & flag::LUMINANCE != 0 { [red, red, red, alpha] } else { [red, green, blue, alpha] };
        let is_color = flags & (flag::RGB | flag::LUMINANCE) != 0;
        return match (header[field::BITS], masks) {
            (16, [0xffff, 0xffff | 0, _, 0]) if is_color => Some(Format::Shorts { channels: 1 }),
            (bits @ (8 | 16 | 24 | 32), _) if is_color => Some(Format::Masked { bytes: bits as usize / 8, masks }),
            _ => None,
        };
    }
    Some(match &header[field::FOUR_CC].to_le_bytes() {
        b"DXT1" => Format::Bc1,
        b"DXT3" => Format::Bc2,
        b"DXT5" => Format::Bc3,
        code @ (b"ATI1" | b"BC4U" | b"BC4S") => Format::Bc4 { is_signed: code == b"BC4S" },
        code @ (b"ATI2" | b"BC5U" | b"BC5S") => Format::Bc5 { is_signed: code == b"BC5S" },
        // These are the numbers of Direct3D 9.
        [36, 0, 0, 0] => Format::Shorts { channels: 4 },
        [111, 0, 0, 0] => Format::Halves { channels: 1 },
        [113, 0, 0, 0] => Format::Halves { channels: 4 },
        [114, 0, 0, 0] => Format::Floats { channels: 1 },
        [116, 0, 0, 0] => Format::Floats { channels: 4 },
        _ => return None,
    })
}

/// Neighbouring numbers are the typeless, the plain and the sRGB or signed form of one layout.
fn dxgi_format(number: u32) -> Option<Format> {
    Some(match number {
        2 => Format::Floats { channels: 4 },
        6 => Format::Floats { channels: 3 },
        10 => Format::Halves { channels: 4 },
        11 => Format::Shorts { channels: 4 },
        27..=29 => Format::Masked { bytes: 4, masks: [0xff, 0xff00, 0xff_0000, 0xff00_0000] },
        41 => Format::Floats { channels: 1 },
        54 => Format::Halves { channels: 1 },
        56 => Format::Shorts { channels: 1 },
        61 => Format::Masked { bytes: 1, masks: [0xff, 0xff, 0xff, 0] },
        70..=72 => Format::Bc1,
        73..=75 => Format::Bc2,
        76..=78 => Format::Bc3,
        79..=81 => Format::Bc4 { is_signed: number == 81 },
        82..=84 => Format::Bc5 { is_signed: number == 84 },
        87 | 90 | 91 => Format::Masked { bytes: 4, masks: [0xff_0000, 0xff00, 0xff, 0xff00_0000] },
        88 | 92 | 93 => Format::Masked { bytes: 4, masks: [0xff_0000, 0xff00, 0xff, 0] },
        94..=96 => Format::Bc6 { is_signed: number == 96 },
        97..=99 => Format::Bc7,
        _ => return None,
    })
}

struct Level<'a> {
    data: &'a [u8],
    width: usize,
    height: usize,
}

impl Level<'_> {
    /// The number of channels, and their values.
    fn read(&self, format: Format, purpose: Purpose) -> Result<(usize, Pixels)> {
        let unsigned = |value: u8, is_signed: bool| if is_signed { value ^ 0x80 } else { value };
        let shorts = |channels| -> Result<_> {
            Ok(self.plain(2 * channels)?.as_chunks().0.iter().map(|&short| u16::from_le_bytes(short)))
        };
        Ok(match format {
            Format::Bc1 => (4, Pixels::U8(self.blocks(8, 4, bcdec_rs::bc1)?)),
            Format::Bc2 => (4, Pixels::U8(self.blocks(16, 4, bcdec_rs::bc2)?)),
            Format::Bc3 => (4, Pixels::U8(self.blocks(16, 4, bcdec_rs::bc3)?)),
            Format::Bc7 => (4, Pixels::U8(self.blocks(16, 4, bcdec_rs::bc7)?)),
            Format::Bc4 { is_signed } => {
                let values = self.blocks(8, 1, |block, to, pitch| bcdec_rs::bc4(block, to, pitch, is_signed))?;
                (1, Pixels::U8(values.into_iter().map(|value| unsigned(value, is_signed)).collect()))
            }
            Format::Bc5 { is_signed } => {
                let values = self.blocks(16, 2, |block, to, pitch| bcdec_rs::bc5(block, to, pitch, is_signed))?;
                let pairs = values.as_chunks().0.iter().map(|pair| pair.map(|value| unsigned(value, is_signed)));
                (3, Pixels::U8(pairs.flat_map(whole_normal).collect()))
            }
            Format::Bc6 { is_signed } => {
                let bits = self.blocks(16, 3, |block, to, pitch| bcdec_rs::bc6h_half(block, to, pitch, is_signed))?;
                (3, halves(bits.into_iter(), purpose))
            }
            Format::Masked { bytes, masks } => {
                let masks = if masks[3] == 0 { &masks[..3] } else { &masks[..] };
                let pixels = self.plain(bytes)?.chunks_exact(bytes);
                let values = pixels.flat_map(|pixel| masks.iter().map(move |&mask| masked(pixel, mask)));
                (masks.len(), Pixels::U8(values.collect()))
            }
            Format::Shorts { channels } => (channels, Pixels::U16(shorts(channels)?.collect())),
            Format::Halves { channels } => (channels, halves(shorts(channels)?, purpose)),
            Format::Floats { channels } => {
                let floats = self.plain(4 * channels)?.as_chunks().0.iter();
                (channels, Pixels::F32(floats.map(|&float| purpose.take(f32::from_le_bytes(float))).collect()))
            }
        })
    }

    fn first(&self, needed: usize) -> Result<&[u8]> {
        self.data
            .get(..needed)
            .ok_or_else(|| format!("the image is cut off: it has {} of {needed} bytes", self.data.len()))
    }

    fn plain(&self, pixel_bytes: usize) -> Result<&[u8]> {
        self.first(self.width * self.height * pixel_bytes)
    }

    /// `unpack` takes a block, the place for its pixels, and the length of a row there.
    fn blocks<T: Copy + Default>(
        &self,
        block_bytes: usize,
        channels: usize,
        unpack: impl Fn(&[u8], &mut [T], usize),
    ) -> Result<Vec<T>> {
        let across = self.width.div_ceil(BLOCK_SIDE);
        let data = self.first(across * self.height.div_ceil(BLOCK_SIDE) * block_bytes)?;
        let pitch = across * BLOCK_SIDE * channels;
        let mut strip = vec![T::default(); BLOCK_SIDE * pitch];
        let mut values = Vec::with_capacity(self.width * self.height.next_multiple_of(BLOCK_SIDE) * channels);
        for blocks in data.chunks_exact(across * block_bytes) {
            for (index, block) in blocks.chunks_exact(block_bytes).enumerate() {
                unpack(block, &mut strip[index * BLOCK_SIDE * channels..], pitch);
            }
            strip.chunks_exact(pitch).for_each(|row| values.extend_from_slice(&row[..self.width * channels]));
        }
        values.truncate(self.width * self.height * channels);
        Ok(values)
    }
}

/// The bits of `mask` in a pixel, scaled to a byte.
fn masked(pixel: &[u8], mask: u32) -> u8 {
    let word = pixel.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let mask = u64::from(mask);
    ((word & mask) * 255 + mask / 2).checked_div(mask).unwrap_or(0) as u8
}

/// Two channels are the x and y of a normal map, whose z follows from its length of 1.
fn whole_normal(pair: [u8; 2]) -> [u8; 3] {
    let [x, y] = pair.map(|value| f32::from(value) / 127.5 - 1.0);
    let z = (1.0 - x * x - y * y).max(0.0).sqrt();
    [pair[0], pair[1], ((z + 1.0) * 127.5).round() as u8]
}
