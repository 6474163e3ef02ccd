//! Ways to make and to rearrange pixels that several formats share.

use burnish_core::color::Rgb;
use burnish_core::scene::{Encoding, Image, Pixels};
use exr::prelude::f16;
use glam::{UVec2, Vec2, Vec4};
use rayon::prelude::*;

use super::{OVERFLOWED, Purpose};

/// An image of floats that are fit for a scene. `pixel` gives red, green, blue and alpha; grey is taken from red.
pub fn computed(width: u32, height: u32, channels: usize, pixel: impl Fn(u32, u32) -> Vec4 + Sync) -> Image {
    let kept: &[usize] = if channels == 2 { &[0, 3] } else { &[0, 1, 2, 3] };
    let mut values = vec![0.0; width as usize * height as usize * channels];
    values.par_chunks_mut(width as usize * channels).enumerate().for_each(|(y, row)| {
        for (x, places) in row.chunks_exact_mut(channels).enumerate() {
            let color = pixel(x as u32, y as u32);
            places.iter_mut().zip(kept).for_each(|(place, &channel)| *place = Purpose::Texture.take(color[channel]));
        }
    });
    Image { width, height, channels, pixels: Pixels::F32(values) }
}

/// [`Pixels::F16`] has no sign and no infinity, so halves that are to be compared become floats.
pub fn halves(bits: impl Iterator<Item = u16>, purpose: Purpose) -> Pixels {
    let values = bits.map(|bits| purpose.take(f16::from_bits(bits).to_f32()));
    match purpose {
        Purpose::Comparison => Pixels::F32(values.collect()),
        Purpose::Texture | Purpose::Sky => Pixels::F16(values.map(to_half).collect()),
    }
}

pub fn to_half(value: f32) -> u16 {
    f16::from_f32(value.min(OVERFLOWED)).to_bits()
}

/// The raw colour between the pixels from `first` to `last`. At whole numbers, `place` is a pixel's centre.
pub fn bilinear(image: &Image, place: Vec2, first: UVec2, last: UVec2) -> Rgb {
    let place = place.clamp(first.as_vec2(), last.as_vec2());
    let before = place.as_uvec2();
    let after = (before + 1).min(last);
    let share = place - before.as_vec2();
    let blend = |a: Rgb, b: Rgb, share: f32| a + (b - a) * share;
    let pixel = |x, y| image.pixel(x, y, Encoding::Linear);
    let row = |y| blend(pixel(before.x, y), pixel(after.x, y), share.x);
    blend(row(before.y), row(after.y), share.y)
}

/// The order in which a file has a picture's pixels. The default is rows from the top, each from the left.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Orientation {
    /// Whether the file's rows are the picture's columns.
    pub in_columns: bool,
    pub from_right: bool,
    pub from_bottom: bool,
}

impl Orientation {
    pub fn upright(self, stored: Image) -> Image {
        if self == Self::default() {
            return stored;
        }
        let Image { channels, .. } = stored;
        let size = if self.in_columns { [stored.height, stored.width] } else { [stored.width, stored.height] };
        let pixels = match &stored.pixels {
            Pixels::U8(values) => Pixels::U8(self.reordered(values, size, channels)),
            Pixels::U16(values) => Pixels::U16(self.reordered(values, size, channels)),
            Pixels::F16(values) => Pixels::F16(self.reordered(values, size, channels)),
            Pixels::F32(values) => Pixels::F32(self.reordered(values, size, channels)),
            Pixels::Rgbe(values) => Pixels::Rgbe(self.reordered(values, size, 1)),
            Pixels::Udim(_) => unreachable!("one file holds no tiles"),
        };
        Image { width: size[0], height: size[1], channels, pixels }
    }

    fn reordered<T: Copy>(self, values: &[T], size: [u32; 2], per_pixel: usize) -> Vec<T> {
        let [width, height] = size.map(|side| side as usize);
        let mut upright = Vec::with_capacity(values.len());
        for y in 0..height {
            let row = if self.from_bottom { height - 1 - y } else { y };
            for x in 0..width {
                let column = if self.from_right { width - 1 - x } else { x };
                let index = if self.in_columns { column * height + row } else { row * width + column };
                upright.extend_from_slice(&values[index * per_pixel..][..per_pixel]);
            }
        }
        upright
    }
}
