//! The RGB spaces that a scene's colours may be in.

use glam::DVec3;

use super::entity::unknown;
use super::report::{Place, Result};
use crate::color_space::{ColorSpace, D65};

const NAMED: [(&str, &ColorSpace); 4] = [
    ("srgb", &ColorSpace::SRGB),
    ("rec2020", &ColorSpace([[0.708, 0.292], [0.17, 0.797], [0.131, 0.046], D65])),
    ("dci-p3", &ColorSpace([[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], D65])),
    ("aces2065-1", &ColorSpace([[0.7347, 0.2653], [0.0, 1.0], [0.0001, -0.077], [0.32168, 0.33767]])),
];

pub fn named(name: &str, place: Place) -> Result<&'static ColorSpace> {
    let found = NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, space)| space);
    found.ok_or_else(|| unknown(place, "colour space", name, &NAMED.map(|(name, _)| name)))
}

pub fn luminance(color: DVec3) -> f64 {
    color.dot(DVec3::new(0.212_639, 0.715_169, 0.072_192))
}
