//! What a file says that its values mean, and the colours in linear Rec. 709 that follow from that.

use std::sync::{Arc, OnceLock};

use burnish_core::color::Rgb;
use burnish_core::scene::{Encoding, Image};
use glam::DMat3;

use super::computed;

#[derive(Clone, Copy)]
pub enum Colors {
    /// The primaries of Rec. 709, and for integers the curve of sRGB.
    Usual,
    /// Integers are linear once they are raised to this power.
    Power(f32),
    /// This takes floats to Rec. 709.
    Matrix(DMat3),
}

impl Colors {
    pub fn matrix(matrix: DMat3) -> Self {
        if matrix == DMat3::IDENTITY { Self::Usual } else { Self::Matrix(matrix) }
    }
}

/// How much of what a file says about its colours counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Interpretation {
    Stated,
    /// The scene says how integers are encoded.
    StatedForFloats,
    /// The values are data, such as normals.
    Raw,
}

pub struct Decoded {
    pub raw: Arc<Image>,
    pub colors: Colors,
    converted: OnceLock<Arc<Image>>,
}

impl Decoded {
    pub fn new(image: Image, colors: Colors) -> Self {
        Self { raw: Arc::new(image), colors, converted: OnceLock::new() }
    }

    pub fn image(&self, interpretation: Interpretation) -> Arc<Image> {
        match (self.colors, interpretation) {
            (Colors::Power(exponent), Interpretation::Stated) => {
                self.converted(|color| color.map(|value| libm::powf(value, exponent)))
            }
            (Colors::Matrix(matrix), Interpretation::Stated | Interpretation::StatedForFloats) => {
                self.converted(|color| (matrix * color.as_dvec3()).as_vec3())
            }
            _ => self.raw.clone(),
        }
    }

    fn converted(&self, convert: impl Fn(Rgb) -> Rgb + Sync) -> Arc<Image> {
        if let Some(image) = self.converted.get() {
            return image.clone();
        }
        // Work for rayon inside `get_or_init` could deadlock, so two threads may both convert, and the first wins.
        let raw = &*self.raw;
        let pixel = |x, y| convert(raw.pixel(x, y, Encoding::Linear)).extend(raw.alpha(x, y));
        let image = computed(raw.width, raw.height, raw.channels, pixel);
        self.converted.get_or_init(|| Arc::new(image)).clone()
    }
}

impl From<Image> for Decoded {
    fn from(image: Image) -> Self {
        Self::new(image, Colors::Usual)
    }
}
