//! Looks up images. Pixels stay as their file has them, and are decoded as they are read.

use std::sync::{Arc, LazyLock};

use crate::color::{Rgb, srgb_to_linear};
use crate::scene::{Channel, Encoding, Image, ImageTexture, Pixels, Wrap};
use crate::simd::*;

/// The value of every integer of one depth.
type Levels<const COUNT: usize> = LazyLock<Box<[f32; COUNT]>>;

fn levels<const COUNT: usize>(decode: fn(f32) -> f32) -> Box<[f32; COUNT]> {
    let values: Box<[f32]> = (0..COUNT).map(|level| decode(level as f32 / (COUNT - 1) as f32)).collect();
    values.try_into().expect("there is a value for each level")
}

static SRGB_8: Levels<256> = LazyLock::new(|| levels(srgb_to_linear));
static LINEAR_8: Levels<256> = LazyLock::new(|| levels(|value| value));
static SRGB_16: Levels<65536> = LazyLock::new(|| levels(srgb_to_linear));
static LINEAR_16: Levels<65536> = LazyLock::new(|| levels(|value| value));

pub struct Texels {
    pub image: Arc<Image>,
    /// Where red, green and blue are within a pixel; nowhere for the alpha of an image without it.
    offsets: Option<[usize; 3]>,
    is_srgb: bool,
    wrap: [Wrap; 2],
    nearest: bool,
}

/// Work on the stored numbers of an image, whose type is chosen at run time.
trait WithPixels {
    type Output;

    fn with<T: Copy>(self, values: &[T], decode: impl Fn(T) -> f32) -> Self::Output;
}

impl Texels {
    pub fn new(texture: &ImageTexture) -> Self {
        let ImageTexture { ref image, encoding, channel, wrap, nearest, .. } = *texture;
        let offsets = match channel {
            Channel::Alpha => image.has_alpha().then_some([image.channels - 1; 3]),
            _ if image.channels < 3 => Some([0; 3]),
            Channel::Rgb => Some([0, 1, 2]),
            Channel::Red => Some([0; 3]),
            Channel::Green => Some([1; 3]),
            Channel::Blue => Some([2; 3]),
        };
        Self {
            image: image.clone(),
            offsets,
            is_srgb: encoding == Encoding::Srgb && channel != Channel::Alpha,
            wrap,
            nearest,
        }
    }

    #[inline(always)]
    fn apply<W: WithPixels>(&self, work: W) -> W::Output {
        match &self.image.pixels {
            Pixels::U8(values) => {
                let levels: &[f32; 256] = if self.is_srgb { &SRGB_8 } else { &LINEAR_8 };
                work.with(values, |level| levels[usize::from(level)])
            }
            Pixels::U16(values) => {
                let levels: &[f32; 65536] = if self.is_srgb { &SRGB_16 } else { &LINEAR_16 };
                work.with(values, |level| levels[usize::from(level)])
            }
            Pixels::F32(values) => work.with(values, |value| value),
        }
    }

    /// The pixel at a column and a row.
    pub fn pixel(&self, x: u32, y: u32) -> Rgb {
        struct Read([usize; 3]);
        impl WithPixels for Read {
            type Output = Rgb;

            #[inline(always)]
            fn with<T: Copy>(self, values: &[T], decode: impl Fn(T) -> f32) -> Rgb {
                Rgb::new(decode(values[self.0[0]]), decode(values[self.0[1]]), decode(values[self.0[2]]))
            }
        }
        let start = (y as usize * self.image.width as usize + x as usize) * self.image.channels;
        self.offsets.map_or(Rgb::ONE, |offsets| self.apply(Read(offsets.map(|offset| start + offset))))
    }

    /// The value at a place that runs from (0, 0) at the top left to (1, 1), in the lanes of `wanted`.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, x: Float<S>, y: Float<S>, wanted: Mask<S>) -> Vec3<S> {
        struct Fetch {
            pixels: [[u32; LANES]; 4],
            lanes: u64,
            channels: usize,
            offsets: [usize; 3],
        }
        impl WithPixels for Fetch {
            type Output = [[[f32; LANES]; 3]; 4];

            #[inline(always)]
            fn with<T: Copy>(self, values: &[T], decode: impl Fn(T) -> f32) -> Self::Output {
                let mut corners = [[[0.0; LANES]; 3]; 4];
                for lane in set_bits(self.lanes) {
                    for (corner, pixels) in corners.iter_mut().zip(&self.pixels) {
                        for (channel, offset) in corner.iter_mut().zip(self.offsets) {
                            channel[lane] = decode(values[pixels[lane] as usize * self.channels + offset]);
                        }
                    }
                }
                corners
            }
        }
        let simd = x.simd;
        let Some(offsets) = self.offsets else { return Vec3::one(simd) };
        let Image { width, height, channels, .. } = *self.image;
        let ([left, right], across) = self.neighbours(x, width, self.wrap[0]);
        let ([top, bottom], down) = self.neighbours(y, height, self.wrap[1]);
        let (top, bottom) = (top * width, bottom * width);
        let pixels = [
            (top + left).to_array(),
            (top + right).to_array(),
            (bottom + left).to_array(),
            (bottom + right).to_array(),
        ];
        let fetched = self.apply(Fetch { pixels, lanes: wanted.to_bitmask(), channels, offsets });
        let mut corners = [Vec3::zero(simd); 4];
        for (corner, [r, g, b]) in corners.iter_mut().zip(fetched) {
            *corner = Vec3::new(Float::simd_from(simd, r), Float::simd_from(simd, g), Float::simd_from(simd, b));
        }
        corners[0].lerp(corners[1], across).lerp(corners[2].lerp(corners[3], across), down)
    }

    /// The two pixels around a place along one axis, and the share of the second.
    #[inline(always)]
    fn neighbours<S: Simd>(&self, place: Float<S>, size: u32, wrap: Wrap) -> ([Uint<S>; 2], Float<S>) {
        let inside = match wrap {
            Wrap::Repeat => place - place.floor(),
            Wrap::Clamp => place,
            Wrap::Mirror => (place * 0.5).round_ties_even().fma(-2.0, place).abs(),
        };
        let (scaled, last) = (inside.saturate().fma(size as f32, -0.5), size as f32 - 1.0);
        let before = scaled.floor();
        let share = if self.nearest { (scaled - before + 0.5).floor() } else { scaled - before };
        let (past_start, past_end) = if wrap == Wrap::Repeat { (last, 0.0) } else { (0.0, last) };
        let after = (before + 1.0).only_or(before.simd_lt(last), past_end);
        ([to_uint(before.only_or(before.simd_ge(0.0), past_start)), to_uint(after)], share)
    }
}
