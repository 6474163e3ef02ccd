//! What fills the space between surfaces.

use std::sync::Arc;

use super::color::Rgb;

/// The same throughout. Both coefficients are per scene unit, and not negative.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Medium {
    pub absorption: Rgb,
    pub scattering: Rgb,
    /// Henyey and Greenstein's mean cosine, between -1 and 1: above 0, light tends to go on.
    pub anisotropy: f32,
}

impl Medium {
    /// Whether it leaves all light as it is.
    pub fn is_clear(&self) -> bool {
        self.absorption == Rgb::ZERO && self.scattering == Rgb::ZERO
    }
}

/// The media on the two sides of a surface.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boundary {
    /// Behind the surface; `None` is clear.
    pub inside: Option<Arc<Medium>>,
    /// In front of it, where no other solid is. `None` leaves that to what surrounds the surface, but is clear for a material
    /// with [`explicit_sides`](super::Material::explicit_sides).
    pub outside: Option<Arc<Medium>>,
}
