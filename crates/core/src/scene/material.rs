//! What surfaces are made of.

use std::sync::Arc;

use super::color::Rgb;
use super::{Boundary, Named, Principled, Texture};

/// A parameter of a material: a factor, times a texture if there is one. A scalar is the mean of the channels.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub factor: Rgb,
    pub texture: Option<Arc<Texture>>,
}

impl Input {
    /// Whether it is exactly `value` everywhere.
    pub fn is(&self, value: f32) -> bool {
        self.factor == Rgb::splat(value) && (self.texture.is_none() || value == 0.0)
    }

    /// The product, with no more textures than it needs.
    pub fn times(self, other: Self) -> Self {
        let factor = self.factor * other.factor;
        match [self.texture, other.texture] {
            both @ [Some(_), Some(_)] => {
                let [second, amount] = both.map(|texture| Self { factor: Rgb::ONE, texture });
                Self { factor, ..Texture::Mix { first: 0.0.into(), second, amount }.into() }
            }
            [own, other] => Self { factor, texture: own.or(other) },
        }
    }
}

impl From<Rgb> for Input {
    fn from(factor: Rgb) -> Self {
        Self { factor, texture: None }
    }
}

impl From<f32> for Input {
    fn from(value: f32) -> Self {
        Rgb::splat(value).into()
    }
}

impl From<Texture> for Input {
    fn from(texture: Texture) -> Self {
        Self { factor: Rgb::ONE, texture: Some(Arc::new(texture)) }
    }
}

/// How a surface scatters, glows and lets light through.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub finish: Finish,
    /// The radiance that leaves the front side, or both sides if `two_sided`.
    pub emission: Input,
    pub two_sided: bool,
    /// The share of light that meets the surface at all.
    pub opacity: Input,
    /// A tangent-space normal map: red along u, green along v.
    pub normal: Option<Arc<Texture>>,
    /// Scales the normal map's slopes.
    pub normal_strength: f32,
    /// A height above the surface, whose slopes tilt the normal.
    pub bump: Input,
    /// Whether that is measured in the length that one unit of (u, v) covers, and not in scene units.
    pub bump_in_uv: bool,
    /// Whether the camera sees through the back side. All other rays meet both sides.
    pub culls_back: bool,
    /// Whether its emission is left for scattered rays to find. That is as right, and suits a large, dim surface.
    pub unsampled: bool,
    /// Whether light sampling finds all of its emission, although no ray can hit it. Its `opacity` must be 0.
    pub phantom: bool,
    /// Without one, a solid is clear inside, and any other surface leaves a ray in the medium that it came in.
    pub media: Option<Boundary>,
    /// Where solids overlap, the one with the higher priority fills the overlap.
    pub priority: i32,
    /// Whether it is taken literally, as in pbrt: `ior` is always a ratio, `media` names both sides, and the winding alone tells
    /// which is the front. Otherwise a closed surface makes a solid, which finds out what surrounds it.
    pub explicit_sides: bool,
}

impl Material {
    /// Gives off this radiance from its front, and reflects nothing.
    pub fn light(emission: impl Into<Input>) -> Self {
        Self { emission: emission.into(), ..Finish::Light.into() }
    }

    /// No surface at all, only the place where one medium ends and another begins.
    pub fn interface(media: Option<Boundary>) -> Self {
        Self { opacity: 0.0.into(), media, ..Finish::Light.into() }
    }

    /// Lambertian.
    pub fn diffuse(color: impl Into<Input>) -> Self {
        Finish::Diffuse { color: color.into(), lobe: Lobe::Lambert }.into()
    }

    /// Emission, opacity, the normal map and the bump map, and then the parameters of the finish.
    pub fn inputs(&self) -> Vec<Input> {
        let normal = Input { factor: Rgb::splat(self.normal_strength), texture: self.normal.clone() };
        [&self.emission, &self.opacity, &normal, &self.bump].into_iter().chain(self.finish.inputs()).cloned().collect()
    }

    pub fn emits(&self) -> bool {
        !self.emission.is(0.0)
    }

    /// Whether a closed surface of it makes a solid.
    pub fn makes_solids(&self) -> bool {
        !self.explicit_sides && (self.media.is_some() || self.finish.refracting_ior().is_some())
    }
}

impl From<Finish> for Material {
    fn from(finish: Finish) -> Self {
        Self {
            finish,
            emission: 0.0.into(),
            two_sided: false,
            opacity: 1.0.into(),
            normal: None,
            normal_strength: 1.0,
            bump: 0.0.into(),
            bump_in_uv: false,
            culls_back: false,
            unsampled: false,
            phantom: false,
            media: None,
            priority: 0,
            explicit_sides: false,
        }
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::diffuse(0.5)
    }
}

/// How a surface scatters light.
#[derive(Clone, Debug, PartialEq)]
pub enum Finish {
    Diffuse {
        color: Input,
        lobe: Lobe,
    },
    Metal {
        color: Input,
        fuzz: Input,
    },
    ScaledMetal {
        color: Input,
        fuzz: Input,
        scales: Input,
    },
    /// An `ior` of 1 or more is the material's own index. Below 1, it is that index over the one around it.
    Glass {
        color: Input,
        ior: Input,
        roughness: Input,
    },
    Conductor {
        reflectance: Reflectance,
        roughness: Input,
    },
    Principled(Box<Principled>),
    Coated(Box<Coated>),
    /// A smooth pane: both faces reflect, and the rest of the light passes unbent.
    ThinGlass {
        ior: Input,
    },
    /// Diffuse on both sides, like paper or a leaf.
    Translucent {
        color: Input,
        transmittance: Input,
    },
    /// Each hit is on `second` with the chance `amount`, and otherwise on `first`. Of the two, only the finish, the
    /// normal map and the bump map count, and their opacity multiplies that of the whole.
    Mix {
        first: Arc<Material>,
        second: Arc<Material>,
        amount: Input,
    },
    /// Reflects nothing.
    Light,
}

impl Finish {
    /// Readers refuse a mix that comes down to more materials, each counted as often as it is used.
    pub const MAX_MIXED: usize = 64;

    /// The `ior` by which it bends the light that it lets in, if it does.
    pub fn refracting_ior(&self) -> Option<&Input> {
        match self {
            Self::Glass { ior, .. } => Some(ior),
            Self::Principled(surface) if !surface.thin && !surface.transmission.is(0.0) => Some(&surface.ior),
            Self::Mix { first, second, .. } => first.finish.refracting_ior().or_else(|| second.finish.refracting_ior()),
            _ => None,
        }
    }

    /// Its parameters. Those of a mix's two materials are not among them.
    pub fn inputs(&self) -> Vec<&Input> {
        match self {
            Self::Diffuse { color, lobe: _ } => vec![color],
            Self::Metal { color, fuzz } => vec![color, fuzz],
            Self::ScaledMetal { color, fuzz, scales } => vec![color, fuzz, scales],
            Self::Glass { color, ior, roughness } => vec![color, ior, roughness],
            Self::Conductor { reflectance, roughness } => [reflectance.inputs(), vec![roughness]].concat(),
            Self::Principled(principled) => principled.inputs(),
            Self::Coated(coated) => coated.inputs(),
            Self::ThinGlass { ior } => vec![ior],
            Self::Translucent { color, transmittance } => vec![color, transmittance],
            Self::Mix { amount, .. } => vec![amount],
            Self::Light => Vec::new(),
        }
    }
}

/// A dielectric layer over a base, with all the bounces between the two.
#[derive(Clone, Debug, PartialEq)]
pub struct Coated {
    pub base: CoatedBase,
    pub ior: Input,
    pub roughness: Input,
    /// Light that crosses the layer head-on is dimmed by e to the minus this.
    pub thickness: Input,
}

impl Coated {
    fn inputs(&self) -> Vec<&Input> {
        let Self { base, ior, roughness, thickness } = self;
        let base = match base {
            CoatedBase::Diffuse(color) => vec![color],
            CoatedBase::Conductor { reflectance, roughness } => [reflectance.inputs(), vec![roughness]].concat(),
        };
        [base, vec![ior, roughness, thickness]].concat()
    }
}

/// What lies under a coat.
#[derive(Clone, Debug, PartialEq)]
pub enum CoatedBase {
    Diffuse(Input),
    /// `reflectance` is that against the coat, and `roughness` is as it looks from outside.
    Conductor {
        reflectance: Reflectance,
        roughness: Input,
    },
}

/// A diffuse surface scatters along n + p. This is where p is drawn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lobe {
    /// The unit sphere.
    Lambert,
    /// The unit ball.
    Ball,
    /// The cube [-1, 1]³, and then normalised.
    Cube,
}

impl Named for Lobe {
    const NAMES: &[(&str, Self)] = &[("lambert", Self::Lambert), ("ball", Self::Ball), ("cube", Self::Cube)];
}

/// The colour of a conductor.
#[derive(Clone, Debug, PartialEq)]
pub enum Reflectance {
    /// At normal incidence, for Schlick's approximation.
    Color(Input),
    /// The complex index of refraction, for the exact Fresnel term.
    Index { eta: Input, k: Input },
}

impl Reflectance {
    fn inputs(&self) -> Vec<&Input> {
        match self {
            Self::Color(color) => vec![color],
            Self::Index { eta, k } => vec![eta, k],
        }
    }
}
