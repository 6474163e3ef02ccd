//! Looks up images, between their pixels.

use std::sync::Arc;

use fearless_simd::f32x4;

use super::decode::{Decode, Reading, WithPixels};
use crate::color::Rgb;
use crate::scene::{Channel, Encoding, Image, ImageTexture, Pixels, Wrap};
use crate::simd::*;

pub struct Texels {
    pub image: Arc<Image>,
    reading: Reading,
    wrap: [Wrap; 2],
    nearest: bool,
}

/// Blends four pixels for each lane, with the channels of one side by side in a short vector.
struct Blend<'a, S> {
    simd: S,
    pixels: &'a [[u32; LANES]; 4],
    /// The bits of the fraction of the right pair, and of the lower pair.
    fractions: &'a [[u32; LANES]; 2],
    lanes: u64,
}

impl<S: Simd> WithPixels for Blend<'_, S> {
    type Output = [[f32; 4]; LANES];

    #[inline(always)]
    fn with(self, pixels: impl Decode) -> Self::Output {
        let simd = self.simd;
        let mut colors = [[0.0; 4]; LANES];
        for lane in set_bits(self.lanes) {
            let mut corners = [f32x4::splat(simd, 0.0); 4];
            for corner in 0..4 {
                corners[corner] = f32x4::simd_from(simd, pixels.decode(self.pixels[corner][lane] as usize));
            }
            let across = f32x4::splat(simd, f32::from_bits(self.fractions[0][lane]));
            let down = f32x4::splat(simd, f32::from_bits(self.fractions[1][lane]));
            colors[lane] =
                corners[0].lerp(corners[1], across).lerp(corners[2].lerp(corners[3], across), down).to_array();
        }
        colors
    }
}

impl Image {
    /// The linear colour at a column and a row. A set of UDIM tiles shows its first, stretched to the set's size.
    pub fn pixel(&self, x: u32, y: u32, encoding: Encoding) -> Rgb {
        if let Pixels::Udim(tiles) = &self.pixels
            && let Some(first) = tiles.values().next()
        {
            let scaled = |at: u32, from: u32, to: u32| (u64::from(at) * u64::from(to) / u64::from(from)) as u32;
            return first.pixel(scaled(x, self.width, first.width), scaled(y, self.height, first.height), encoding);
        }
        read_pixel(self, &Reading::new(self, Channel::Rgb, encoding), x, y)
    }

    /// The alpha at a column and a row. It is 1 in an image without any, and in a set of UDIM tiles.
    pub fn alpha(&self, x: u32, y: u32) -> f32 {
        read_pixel(self, &Reading::new(self, Channel::Alpha, Encoding::Linear), x, y).x
    }
}

#[inline]
fn read_pixel(image: &Image, reading: &Reading, x: u32, y: u32) -> Rgb {
    struct Read(usize);
    impl WithPixels for Read {
        type Output = Rgb;

        #[inline(always)]
        fn with(self, pixels: impl Decode) -> Rgb {
            Rgb::from_slice(&pixels.decode(self.0))
        }
    }
    reading.apply(image, Read(y as usize * image.width as usize + x as usize)).unwrap_or(Rgb::ONE)
}

impl Texels {
    pub fn new(texture: &ImageTexture) -> Self {
        let ImageTexture { ref image, encoding, channel, wrap, nearest, .. } = *texture;
        Self { image: image.clone(), reading: Reading::new(image, channel, encoding), wrap, nearest }
    }

    pub fn pixel(&self, x: u32, y: u32) -> Rgb {
        read_pixel(&self.image, &self.reading, x, y)
    }

    /// The value at a place that runs from (0, 0) at the top left to (1, 1). Zero outside `wanted`.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, x: Float<S>, y: Float<S>, wanted: Mask<S>) -> Color<S> {
        let simd = x.simd;

        let Image { width, height, .. } = *self.image;
        let ([left, right], across) = self.neighbours(x, width, self.wrap[0]);
        let ([top, bottom], down) = self.neighbours(y, height, self.wrap[1]);
        let (top, bottom) = (top * width, bottom * width);
        let pixels = [top + left, top + right, bottom + left, bottom + right];
        if let Some(words) = self.reading.words(&self.image) {
            let mut corners = [Color::black(simd); 4];
            for corner in 0..4 {
                // The idle lanes all read one pixel, which costs no miss.
                corners[corner] = words.decode(wanted.select(pixels[corner], uint(simd, 0)));
            }
            let value = corners[0].lerp(corners[1], across).lerp(corners[2].lerp(corners[3], across), down);
            return value.only(wanted);
        }
        let pixels = [in_memory(pixels[0]), in_memory(pixels[1]), in_memory(pixels[2]), in_memory(pixels[3])];
        let fractions = [in_memory(across.to_bits()), in_memory(down.to_bits())];
        match self
            .reading
            .apply(&self.image, Blend { simd, pixels: &pixels, fractions: &fractions, lanes: wanted.to_bitmask() })
        {
            Some(colors) => Color::from_columns(&columns_of(simd, &colors), 0),
            None => Color::white(simd).only(wanted),
        }
    }

    /// The two pixels around a place along one axis, and the fraction of the second.
    #[inline(always)]
    fn neighbours<S: Simd>(&self, place: Float<S>, size: u32, wrap: Wrap) -> ([Uint<S>; 2], Float<S>) {
        let inside = match wrap {
            Wrap::Repeat => place - place.floor(),
            Wrap::Clamp => place,
            Wrap::Mirror => (place * 0.5).round_ties_even().fma(-2.0, place).abs(),
        };
        let scaled = inside.saturate().fma(size as f32, -0.5);
        let last = size as f32 - 1.0;
        let before = scaled.floor();
        let fraction = if self.nearest { (scaled - before + 0.5).floor() } else { scaled - before };
        let (past_start, past_end) = if wrap == Wrap::Repeat { (last, 0.0) } else { (0.0, last) };
        let after = (before + 1.0).only_or(before.simd_lt(last), past_end);
        ([to_uint(before.only_or(before.simd_ge(0.0), past_start)), to_uint(after)], fraction)
    }
}
