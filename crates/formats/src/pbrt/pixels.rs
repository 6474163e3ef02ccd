//! The pixels of an image as linear colours, for the lights that are computed from one.

use burnish_core::color::{Rgb, srgb_to_linear};
use burnish_core::scene::{Encoding, Image, Pixels};
use exr::prelude::f16;
use rayon::prelude::*;

/// In rows from the top.
pub fn colors(image: &Image, encoding: Encoding) -> Vec<Rgb> {
    fn each<T: Copy + Sync>(values: &[T], channels: usize, value: impl Fn(T) -> f32 + Sync) -> Vec<Rgb> {
        let offsets = if channels < 3 { [0; 3] } else { [0, 1, 2] };
        values.par_chunks(channels).map(|pixel| offsets.map(|offset| value(pixel[offset])).into()).collect()
    }
    let levels = |top: u16| -> Vec<f32> {
        let shares = (0..=top).map(|level| f32::from(level) / f32::from(top));
        shares.map(|share| if encoding == Encoding::Srgb { srgb_to_linear(share) } else { share }).collect()
    };
    match &image.pixels {
        Pixels::U8(values) => {
            let levels = levels(u8::MAX.into());
            each(values, image.channels, |level| levels[usize::from(level)])
        }
        Pixels::U16(values) => {
            let levels = levels(u16::MAX);
            each(values, image.channels, |level| levels[usize::from(level)])
        }
        Pixels::F16(values) => each(values, image.channels, |bits| f16::from_bits(bits).to_f32()),
        Pixels::F32(values) => each(values, image.channels, |value| value),
        Pixels::Rgbe(pixels) => {
            let color = |&[r, g, b, exponent]: &[u8; 4]| {
                Rgb::from([r, g, b].map(f32::from)) * libm::scalbnf(1.0, i32::from(exponent) - 136)
            };
            pixels.par_iter().map(color).collect()
        }
    }
}
