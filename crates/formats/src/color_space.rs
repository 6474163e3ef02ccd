//! RGB spaces, and the matrices from them to Rec. 709.

use glam::{DMat3, DVec3};

/// The chromaticities of red, green, blue and white.
#[derive(Clone, Copy, PartialEq)]
pub struct ColorSpace(pub [[f64; 2]; 4]);

pub const D65: [f64; 2] = [0.3127, 0.329];

impl ColorSpace {
    pub const SRGB: Self = Self([[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], D65]);

    /// The matrix from its colours to Rec. 709, which leaves its white as it looks.
    pub fn conversion(&self) -> DMat3 {
        if *self == Self::SRGB { DMat3::IDENTITY } else { Self::SRGB.xyz_matrix().inverse() * self.xyz_matrix() }
    }

    /// The same for a space that an image states. Programs round those of Rec. 709, or write zeros for none.
    pub fn stated_conversion(&self) -> DMat3 {
        const ROUNDING: f64 = 2e-3;
        let conversion = self.conversion();
        let is_other = conversion.is_finite() && !conversion.abs_diff_eq(DMat3::IDENTITY, ROUNDING);
        if is_other { conversion } else { DMat3::IDENTITY }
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
