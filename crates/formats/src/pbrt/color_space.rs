//! The RGB spaces that a scene's colours may be in.

use glam::{DMat3, DVec3};

use super::entity::unknown;
use super::report::{Place, Result};

/// The chromaticities of red, green, blue and white.
#[derive(Clone, Copy, PartialEq)]
pub struct ColorSpace(pub [[f64; 2]; 4]);

const D65: [f64; 2] = [0.3127, 0.329];

const NAMED: [(&str, &ColorSpace); 4] = [
    ("srgb", &ColorSpace::SRGB),
    ("rec2020", &ColorSpace([[0.708, 0.292], [0.17, 0.797], [0.131, 0.046], D65])),
    ("dci-p3", &ColorSpace([[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], D65])),
    ("aces2065-1", &ColorSpace([[0.7347, 0.2653], [0.0, 1.0], [0.0001, -0.077], [0.32168, 0.33767]])),
];

impl ColorSpace {
    pub const SRGB: Self = Self([[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], D65]);

    pub fn named(name: &str, place: Place) -> Result<&'static Self> {
        let found = NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, space)| space);
        found.ok_or_else(|| unknown(place, "colour space", name, &NAMED.map(|(name, _)| name)))
    }

    /// The matrix from its colours to Rec. 709, which leaves its white as it looks.
    pub fn conversion(&self) -> DMat3 {
        if *self == Self::SRGB { DMat3::IDENTITY } else { Self::SRGB.xyz_matrix().inverse() * self.xyz_matrix() }
    }

    fn xyz_matrix(&self) -> DMat3 {
        let [red, green, blue, white] = self.0.map(|[x, y]| DVec3::new(x, y, 1.0 - x - y));
        let primaries = DMat3::from_cols(red, green, blue);
        primaries * DMat3::from_diagonal(primaries.inverse() * white / white.y)
    }
}

pub fn from_xyz(xyz: DVec3) -> DVec3 {
    ColorSpace::SRGB.xyz_matrix().inverse() * xyz
}

pub fn luminance(color: DVec3) -> f64 {
    color.dot(DVec3::new(0.212_639, 0.715_169, 0.072_192))
}
