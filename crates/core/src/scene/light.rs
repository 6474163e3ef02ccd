//! Sources of light other than glowing surfaces.

use std::sync::Arc;

use glam::DVec3;

use super::Image;
use super::color::Rgb;

/// The radiance that a ray finds if it hits nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Environment {
    Constant(Rgb),
    /// bottom + (top - bottom) (direction.y + 1) / 2.
    Gradient {
        bottom: Rgb,
        top: Rgb,
    },
    /// Equirectangular: the top row is +Y, the centre column -Z, and +X is three quarters of the way across.
    /// `rotate` turns it about +Y, counter-clockwise seen from above. Integer pixels are sRGB.
    Image {
        image: Arc<Image>,
        strength: f32,
        rotate: f64,
    },
}

impl Environment {
    /// The colours of the default gradient.
    pub const BOTTOM: Rgb = Rgb::ONE;
    pub const TOP: Rgb = Rgb::new(0.5, 0.7, 1.0);
}

impl Default for Environment {
    fn default() -> Self {
        Self::Gradient { bottom: Self::BOTTOM, top: Self::TOP }
    }
}

/// A light that is no object. For a glowing one, see [`Material::light`](super::Material::light).
#[derive(Clone, Debug, PartialEq)]
pub enum Light {
    Sun(Sun),
    Lamp(Lamp),
}

/// A disc, or a single direction, infinitely far away.
#[derive(Clone, Debug, PartialEq)]
pub struct Sun {
    /// The way the light travels, of any length but zero.
    pub direction: DVec3,
    /// On a surface that faces the sun.
    pub irradiance: Rgb,
    /// The angular diameter of the disc, from 0 to 180.
    pub angle: f64,
}

/// A point or spot light, which gives an irradiance of intensity / distance².
#[derive(Clone, Debug, PartialEq)]
pub struct Lamp {
    pub position: DVec3,
    pub intensity: Rgb,
    /// Above 0, the lamp is a glowing sphere of the same intensity.
    pub radius: f64,
    pub spot: Option<Spot>,
    /// Its light is scaled by 1 - (distance / range)⁴, and goes no farther, as in glTF.
    pub range: Option<f64>,
}

/// A beam that fades between two half-angles, as in glTF's `KHR_lights_punctual`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub direction: DVec3,
    pub inner: f64,
    pub outer: f64,
    /// With t going from 0 to 1 by the cosine, it fades as 3t² - 2t³ like pbrt's, and not as t².
    pub smoothstep: bool,
}
