//! Decodes pixels as they are read. They stay as small as their file has them, which also spares the caches.

use std::sync::LazyLock;

use crate::color::srgb_to_linear;
use crate::scene::{Channel, Encoding, Image, Pixels};
use crate::simd::*;

/// The value of every integer of one depth.
type Levels<const COUNT: usize> = LazyLock<Box<[f32; COUNT]>>;

fn levels<const COUNT: usize>(decode: impl Fn(f32) -> f32) -> Box<[f32; COUNT]> {
    let values: Box<[f32]> = (0..COUNT).map(|level| decode(level as f32)).collect();
    values.try_into().expect("there is a value for each level")
}

static SRGB_8: Levels<256> = LazyLock::new(|| levels(|level| srgb_to_linear(level / 255.0)));
static LINEAR_8: Levels<256> = LazyLock::new(|| levels(|level| level / 255.0));
static SRGB_16: Levels<65536> = LazyLock::new(|| levels(|level| srgb_to_linear(level / 65535.0)));
static LINEAR_16: Levels<65536> = LazyLock::new(|| levels(|level| level / 65535.0));
/// One step of an RGBE mantissa is worth 2 to the power of its exponent less this. The lowest are too dark to matter.
const RGBE_BIAS: u32 = 136;
const RGBE_DARKEST: u32 = 32;
static RGBE_STEPS: Levels<256> = LazyLock::new(|| {
    levels(|level| if level < RGBE_DARKEST as f32 { 0.0 } else { libm::scalbnf(1.0, level as i32 - RGBE_BIAS as i32) })
});

/// Moves a half's exponent bias to a float's.
const HALF_TO_FLOAT: f32 = (1u128 << 112) as f32;

pub trait Decode {
    /// Red, green, blue, and a number without meaning.
    fn decode(&self, pixel: usize) -> [f32; 4];
}

/// Work on an image whose storage is chosen at run time.
pub trait WithPixels {
    type Output;

    fn with(self, pixels: impl Decode) -> Self::Output;
}

/// How a texture reads its image.
pub struct Reading {
    /// Where red, green and blue are within a pixel; nowhere for the alpha of an image without it.
    offsets: Option<[usize; 3]>,
    is_srgb: bool,
}

impl Reading {
    pub fn new(image: &Image, channel: Channel, encoding: Encoding) -> Self {
        let offsets = match channel {
            Channel::Alpha => image.has_alpha().then_some([image.channels - 1; 3]),
            _ if image.channels < 3 => Some([0; 3]),
            Channel::Rgb => Some([0, 1, 2]),
            Channel::Red => Some([0; 3]),
            Channel::Green => Some([1; 3]),
            Channel::Blue => Some([2; 3]),
        };
        Self { offsets, is_srgb: encoding == Encoding::Srgb && channel != Channel::Alpha }
    }

    #[inline(always)]
    pub fn words<'a>(&self, image: &'a Image) -> Option<Words<'a>> {
        match (&image.pixels, self.offsets?) {
            (Pixels::F32(values), _) if image.channels == 1 => {
                Some(Words { words: bytemuck::cast_slice(values), is_rgbe: false })
            }
            (Pixels::Rgbe(pixels), [0, 1, 2]) => {
                Some(Words { words: bytemuck::try_cast_slice(pixels).ok()?, is_rgbe: true })
            }
            _ => None,
        }
    }

    /// Returns `None` if every pixel reads as white.
    #[inline(always)]
    pub fn apply<W: WithPixels>(&self, image: &Image, work: W) -> Option<W::Output> {
        let channels = image.channels;
        let offsets = self.offsets?;
        Some(match &image.pixels {
            Pixels::U8(values) => {
                let levels: &[f32; 256] = if self.is_srgb { &SRGB_8 } else { &LINEAR_8 };
                work.with(Channels { values, channels, offsets, value: |level| levels[usize::from(level)] })
            }
            Pixels::U16(values) => {
                let levels: &[f32; 65536] = if self.is_srgb { &SRGB_16 } else { &LINEAR_16 };
                work.with(Channels { values, channels, offsets, value: |level| levels[usize::from(level)] })
            }
            Pixels::F16(values) => work.with(Channels {
                values,
                channels,
                offsets,
                value: |bits| f32::from_bits(u32::from(bits) << 13) * HALF_TO_FLOAT,
            }),
            Pixels::F32(values) => work.with(Channels { values, channels, offsets, value: |value| value }),
            Pixels::Rgbe(pixels) => work.with(Rgbe { pixels, offsets, steps: &RGBE_STEPS }),
            // Each tile has a reading of its own.
            Pixels::Udim(_) => return None,
        })
    }
}

/// Pixels of four bytes that need no table, as skies have. Sixteen are decoded at once.
pub struct Words<'a> {
    words: &'a [u32],
    is_rgbe: bool,
}

impl Words<'_> {
    #[inline(always)]
    pub fn decode<S: Simd>(&self, pixel: Uint<S>) -> Color<S> {
        let word = gather(self.words, pixel);
        if !self.is_rgbe {
            return Color::grey(word.bitcast());
        }
        let step: Float<S> = (((word >> 24) + 127 - RGBE_BIAS) << 23).bitcast();
        Color::new(to_float(word & 0xff), to_float((word >> 8) & 0xff), to_float((word >> 16) & 0xff))
            * step.only((word >> 24).simd_ge(RGBE_DARKEST))
    }
}

struct Channels<'a, T, V> {
    values: &'a [T],
    channels: usize,
    offsets: [usize; 3],
    value: V,
}

impl<T: Copy, V: Fn(T) -> f32> Decode for Channels<'_, T, V> {
    #[inline(always)]
    fn decode(&self, pixel: usize) -> [f32; 4] {
        let pixel = &self.values[pixel * self.channels..];
        let [red, green, blue] = self.offsets;
        let value = &self.value;
        if red == green {
            return [value(pixel[red]); 4];
        }
        [value(pixel[red]), value(pixel[green]), value(pixel[blue]), 0.0]
    }
}

struct Rgbe<'a> {
    pixels: &'a [[u8; 4]],
    offsets: [usize; 3],
    steps: &'a [f32; 256],
}

impl Decode for Rgbe<'_> {
    #[inline(always)]
    fn decode(&self, pixel: usize) -> [f32; 4] {
        let [r, g, b, exponent] = self.pixels[pixel];
        let [red, green, _] = self.offsets;
        let step = self.steps[usize::from(exponent)];
        if red == green {
            return [f32::from(self.pixels[pixel][red]) * step; 4];
        }
        [f32::from(r) * step, f32::from(g) * step, f32::from(b) * step, f32::from(exponent) * step]
    }
}
