//! Values that vary over a surface.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use glam::{Affine2, DAffine3};

use super::color::Rgb;
use super::{Input, Named};

/// A value that varies over a surface.
#[derive(Clone, Debug, PartialEq)]
pub enum Texture {
    Image(ImageTexture),
    /// Cubes of side `size` in world space. The one whose lowest corner is the origin is even.
    Checker {
        even: Rgb,
        odd: Rgb,
        size: f64,
    },
    /// Gradient noise in world space, between two colours. Each octave after the first halves `size`.
    Noise {
        low: Rgb,
        high: Rgb,
        size: f64,
        octaves: u32,
    },
    /// The colours of a mesh's vertices, or white.
    VertexColors,
    /// The alphas of a mesh's vertices, or 1.
    VertexAlpha,
    /// 0 where the whole parts of the transformed u and v add up to an even number, and 1 elsewhere.
    Squares(Affine2),
    /// The same for x, y and z, transformed from world space.
    Cubes(DAffine3),
    /// first + (second - first) · amount, in each channel.
    Mix {
        first: Input,
        second: Input,
        amount: Input,
    },
    Curved(Input, Curve),
    /// Looked up at other (u, v) than the surface's.
    Mapped(Input, Mapping),
}

impl Texture {
    /// Readers refuse a texture that is made of more, since each lookup visits them all.
    pub const MAX_PARTS: usize = 256;

    /// What it is made of.
    pub fn inputs(&self) -> Vec<&Input> {
        match self {
            Self::Mix { first, second, amount } => vec![first, second, amount],
            Self::Curved(input, _) | Self::Mapped(input, _) => vec![input],
            _ => Vec::new(),
        }
    }

    /// Itself and all that it is made of, each as often as it is used.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let part = waiting.pop()?;
            waiting.extend(part.inputs().into_iter().filter_map(|input| input.texture.as_deref()));
            Some(part)
        })
    }
}

/// A function that is applied to a texture's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    /// 1 from this value on, and 0 below it.
    Step(f32),
    Power(f32),
    /// The angle in degrees of (2 · red - 1, 2 · green - 1), plus this.
    Angle(f32),
}

/// Where (u, v) comes from. The transforms go from world space to the (x, y, z) that is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mapping {
    /// One of [`Mesh::more_uvs`](super::Mesh::more_uvs): 0 or 1.
    MoreUvs(usize),
    /// (x, y).
    Planar(DAffine3),
    /// The angle from +Z over π, and that about Z from +X over 2π.
    Spherical(DAffine3),
    /// The angle about Z from -X over 2π, and z.
    Cylindrical(DAffine3),
}

/// An image, and how it lies on a surface.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageTexture {
    pub image: Arc<Image>,
    pub encoding: Encoding,
    pub channel: Channel,
    /// For u and for v.
    pub wrap: [Wrap; 2],
    /// From the surface's (u, v) to the image's, whose bottom left is (0, 0).
    pub transform: Affine2,
    /// Whether pixels are squares, and not blended.
    pub nearest: bool,
}

impl ImageTexture {
    /// Its colours, repeated and interpolated.
    pub fn new(image: Arc<Image>, encoding: Encoding) -> Self {
        let channel = Channel::Rgb;
        let wrap = [Wrap::Repeat; 2];
        Self { image, encoding, channel, wrap, transform: Affine2::IDENTITY, nearest: false }
    }
}

/// What an image's integers mean. Floats and alpha are always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Srgb,
    Linear,
}

impl Named for Encoding {
    const NAMES: &[(&str, Self)] = &[("srgb", Self::Srgb), ("linear", Self::Linear)];
}

/// The colour of an image, or one channel as a grey. An image without alpha has an alpha of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Rgb,
    Red,
    Green,
    Blue,
    Alpha,
}

impl Named for Channel {
    const NAMES: &[(&str, Self)] =
        &[("rgb", Self::Rgb), ("r", Self::Red), ("g", Self::Green), ("b", Self::Blue), ("a", Self::Alpha)];
}

/// What an image shows beyond its edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    #[default]
    Repeat,
    Clamp,
    Mirror,
}

impl Named for Wrap {
    const NAMES: &[(&str, Self)] = &[("repeat", Self::Repeat), ("clamp", Self::Clamp), ("mirror", Self::Mirror)];
}

/// Pixels at the depth that their file has, in rows from the top.
#[derive(Clone, PartialEq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// 1 is grey, 2 grey and alpha, 3 RGB, 4 RGB and alpha. A lookup never multiplies or divides a colour by alpha.
    pub channels: usize,
    pub pixels: Pixels,
}

/// An image's values, at the depth that its file has.
#[derive(Clone, PartialEq)]
pub enum Pixels {
    U8(Vec<u8>),
    U16(Vec<u16>),
    /// The bits of half-precision numbers. These and the floats are finite, and not negative.
    F16(Vec<u16>),
    F32(Vec<f32>),
    /// Radiance's three mantissas and shared exponent, for an image of three channels.
    Rgbe(Vec<[u8; 4]>),
    /// Images side by side, by their UDIM numbers. Tile 1001 + u + 10 v covers the unit square whose lowest corner is
    /// (u, v), for u from 0 to 9. A texture is 0 where it has no tile, and does not wrap. See [`Image::udim`].
    Udim(BTreeMap<u16, Arc<Image>>),
}

impl Image {
    /// The number of the tile at the origin.
    pub const FIRST_UDIM: u16 = 1001;

    /// A set of tiles, which has the greatest width and height among them, and any channel that one of them has.
    pub fn udim(tiles: BTreeMap<u16, Arc<Image>>) -> Self {
        let width = tiles.values().map(|tile| tile.width).fold(1, u32::max);
        let height = tiles.values().map(|tile| tile.height).fold(1, u32::max);
        let colors = if tiles.values().any(|tile| tile.channels >= 3) { 3 } else { 1 };
        let channels = colors + usize::from(tiles.values().any(|tile| tile.has_alpha()));
        Self { width, height, channels, pixels: Pixels::Udim(tiles) }
    }

    pub fn has_alpha(&self) -> bool {
        self.channels.is_multiple_of(2)
    }

    /// Whether its alpha is 1 everywhere, as it is in an image without any.
    pub fn is_opaque(&self) -> bool {
        const HALF_ONE: u16 = 0x3c00;
        fn all_end_in<T: PartialEq>(values: &[T], channels: usize, opaque: T) -> bool {
            values.chunks_exact(channels).all(|pixel| pixel[channels - 1] == opaque)
        }
        match &self.pixels {
            _ if !self.has_alpha() => true,
            Pixels::U8(values) => all_end_in(values, self.channels, u8::MAX),
            Pixels::U16(values) => all_end_in(values, self.channels, u16::MAX),
            Pixels::F16(values) => all_end_in(values, self.channels, HALF_ONE),
            Pixels::F32(values) => all_end_in(values, self.channels, 1.0),
            Pixels::Rgbe(_) => true,
            Pixels::Udim(tiles) => tiles.values().all(|tile| tile.is_opaque()),
        }
    }

    /// Whether its values are integers, to which an [`Encoding`] applies.
    pub fn is_integer(&self) -> bool {
        match &self.pixels {
            Pixels::U8(_) | Pixels::U16(_) => true,
            Pixels::F16(_) | Pixels::F32(_) | Pixels::Rgbe(_) => false,
            Pixels::Udim(tiles) => tiles.values().all(|tile| tile.is_integer()),
        }
    }

    pub fn bytes(&self) -> usize {
        match &self.pixels {
            Pixels::U8(values) => size_of_val(&values[..]),
            Pixels::U16(values) | Pixels::F16(values) => size_of_val(&values[..]),
            Pixels::Rgbe(values) => size_of_val(&values[..]),
            Pixels::F32(values) => size_of_val(&values[..]),
            Pixels::Udim(tiles) => tiles.values().map(|tile| tile.bytes()).sum(),
        }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} x {} x {})", self.width, self.height, self.channels)
    }
}
