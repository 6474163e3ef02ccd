//! How a scene is rendered, as opposed to what is in it.

use super::{Named, Tile};

/// The picture's size, sampling and view.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub width: u32,
    pub height: u32,
    /// The part of the frame that is rendered, if not all. Its pixels are just those of the whole.
    pub crop: Option<Tile>,
    pub samples: u64,
    /// Scattering events on a path: 0 shows emitters only, 1 adds direct light.
    pub max_bounces: u32,
    pub seed: u64,
    pub filter: Filter,
    /// In pixels. It stretches the filter from its [own radius](Filter::radius).
    pub filter_radius: Option<f32>,
    pub shade: Shade,
    pub integrator: Integrator,
    /// Whether the camera sees no environment, and the film has alpha instead.
    pub transparent: bool,
    /// A brighter sample is dimmed until no channel is above this, which darkens the picture.
    pub clamp: Option<f32>,
    pub view: View,
    /// In stops. Like `view`, it applies to display formats only.
    pub exposure: f32,
    /// The part of `exposure` that was chosen to suit the scene's lights. What a user asks for adds to it.
    pub automatic_exposure: f32,
}

impl Settings {
    pub const MAX_SIDE: u32 = 1 << 20;
    pub const MAX_SAMPLES: u64 = 1 << 32;
    pub const MAX_BOUNCES: u32 = 1 << 24;
    pub const MAX_FILTER_RADIUS: f32 = 64.0;
    /// Either way.
    pub const MAX_EXPOSURE: f32 = 100.0;

    /// The frame's width over its height.
    pub fn aspect_ratio(&self) -> f64 {
        f64::from(self.width) / f64::from(self.height)
    }

    /// The exposure when a user asks for these `stops` on top of an `automatic` one.
    pub fn total_exposure(automatic: f32, stops: f32) -> f32 {
        (automatic + stops).clamp(-Self::MAX_EXPOSURE, Self::MAX_EXPOSURE)
    }

    /// The pixels that are rendered. The film and its tiles count from this region's corner.
    pub fn region(&self) -> Tile {
        self.crop.unwrap_or(Tile { x: 0, y: 0, width: self.width, height: self.height })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            width: 800,
            height: 450,
            crop: None,
            samples: 256,
            max_bounces: Self::MAX_BOUNCES,
            seed: 0,
            filter: Filter::BlackmanHarris,
            filter_radius: None,
            shade: Shade::Path,
            integrator: Integrator::Auto,
            transparent: false,
            clamp: None,
            view: View::Srgb,
            exposure: 0.0,
            automatic_exposure: 0.0,
        }
    }
}

/// How a pixel weighs the places around its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    BlackmanHarris,
    Box,
    Triangle,
    Gaussian,
    /// With B = C = 1/3. This and the next sharpen, with weights below zero.
    Mitchell,
    /// sinc(x) · sinc(x / 3).
    Lanczos,
}

impl Filter {
    /// The usual one, in pixels.
    pub fn radius(self) -> f32 {
        match self {
            Self::Box => 0.5,
            Self::Triangle => 1.0,
            Self::BlackmanHarris | Self::Gaussian => 1.5,
            Self::Mitchell => 2.0,
            Self::Lanczos => 4.0,
        }
    }
}

impl Named for Filter {
    const NAMES: &[(&str, Self)] = &[
        ("blackman-harris", Self::BlackmanHarris),
        ("box", Self::Box),
        ("triangle", Self::Triangle),
        ("gaussian", Self::Gaussian),
        ("mitchell", Self::Mitchell),
        ("lanczos", Self::Lanczos),
    ];
}

/// What a camera ray shows where it hits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shade {
    Path,
    /// (n + 1) / 2.
    Normal,
    /// (hit point + n + p + 1) / 2, with p drawn as in [`Lobe::Cube`](super::Lobe::Cube).
    Target,
}

impl Named for Shade {
    const NAMES: &[(&str, Self)] = &[("path", Self::Path), ("normal", Self::Normal), ("target", Self::Target)];
}

/// How light is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Integrator {
    /// Paths start at the lights too, where that pays.
    #[default]
    Auto,
    /// Paths start only at the camera. They cannot find a light without size behind glass or in a mirror.
    Path,
}

impl Named for Integrator {
    const NAMES: &[(&str, Self)] = &[("auto", Self::Auto), ("path", Self::Path)];
}

/// The mapping from radiance to display values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Srgb,
    Gamma2,
    Linear,
    Agx,
    Neutral,
}

impl Named for View {
    const NAMES: &[(&str, Self)] = &[
        ("srgb", Self::Srgb),
        ("gamma2", Self::Gamma2),
        ("linear", Self::Linear),
        ("agx", Self::Agx),
        ("neutral", Self::Neutral),
    ];
}
