//! What a film can hold for each pixel.

use crate::scene::Named;

/// One kind of value for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    /// The picture itself. Every film has it.
    Radiance,
    /// The share of the pixel that hides the environment. The film of a transparent render has it.
    Alpha,
    /// The share of light that the first surface scatters.
    Albedo,
    /// The mean shading normal of the first surface, in world space, on the camera's side.
    Normal,
    /// How far in front of the camera the surface at the pixel's centre is, or infinity.
    Depth,
    /// The variance of one sample's radiance.
    Variance,
    /// The number of the object at the pixel's centre, from 1, or else 0. Lights follow the objects.
    Id,
}

impl Named for Pass {
    const NAMES: &[(&str, Self)] = &[
        ("radiance", Self::Radiance),
        ("alpha", Self::Alpha),
        ("albedo", Self::Albedo),
        ("normal", Self::Normal),
        ("depth", Self::Depth),
        ("variance", Self::Variance),
        ("id", Self::Id),
    ];
}

impl Pass {
    /// Those that can be asked for.
    pub const OPTIONAL: [Self; 5] = [Self::Albedo, Self::Normal, Self::Depth, Self::Variance, Self::Id];

    /// How many values a pixel has.
    pub fn channels(self) -> usize {
        match self {
            Self::Radiance | Self::Albedo | Self::Normal | Self::Variance => 3,
            Self::Alpha | Self::Depth | Self::Id => 1,
        }
    }

    /// How many integers the film keeps for a pixel. Alpha has the covered and the clear weight, since a filter with
    /// negative lobes does not add up to exactly 1.
    pub fn sums(self) -> usize {
        if self == Self::Alpha { 2 } else { self.channels() }
    }

    /// Whether samples add up. If not, every job finds the same value, which is not negative.
    pub(crate) fn adds_up(self) -> bool {
        !matches!(self, Self::Depth | Self::Id)
    }
}

/// A pass in a film.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    pub pass: Pass,
    /// One unit of a sum is worth 2 to this power.
    pub step_exponent: i32,
}
