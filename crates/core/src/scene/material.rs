//! What surfaces are made of.

use std::sync::Arc;

use super::{Boundary, Model, Named, Texture};
use crate::color::Rgb;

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
    /// Without one, a ray stays in the medium that it came in.
    pub media: Option<Boundary>,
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

    /// Emission, opacity, the normal map and the bump map.
    pub(crate) fn common_inputs(&self) -> [Input; 4] {
        let normal = Input { factor: Rgb::splat(self.normal_strength), texture: self.normal.clone() };
        [self.emission.clone(), self.opacity.clone(), normal, self.bump.clone()]
    }

    /// Emission, opacity, the normal map and the bump map, and then the parameters of the finish.
    pub fn inputs(&self) -> Vec<Input> {
        self.common_inputs().into_iter().chain(crate::material::describe(&self.finish).1).collect()
    }

    pub fn emits(&self) -> bool {
        !self.emission.is(0.0)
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
    /// `ior` is the back side's index over the front side's.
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
    /// With an input for each of its parameters. `thin_glass` and `translucent` are such.
    Model(&'static Model, Vec<Input>),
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

/// glTF 2.0's metallic-roughness model with its KHR extensions.
#[derive(Clone, Debug, PartialEq)]
pub struct Principled {
    pub color: Input,
    pub metallic: Input,
    pub roughness: Input,
    pub ior: Input,
    pub specular: Input,
    pub specular_color: Input,
    pub transmission: Input,
    /// Whether transmitted light crosses a thin wall unbent, or refracts into a solid.
    pub thin: bool,
    /// The share of the diffuse base that scatters to the far side, and the colour of that light.
    pub diffuse_transmission: Input,
    pub diffuse_transmission_color: Input,
    pub clearcoat: Input,
    pub clearcoat_roughness: Input,
    /// A colour.
    pub sheen: Input,
    pub sheen_roughness: Input,
    pub anisotropy: Input,
    /// In degrees, counter-clockwise from the direction of u.
    pub anisotropy_rotation: Input,
    /// A normal map for the coat alone, times its strength; a plain factor leaves the coat smooth. Without one, the
    /// coat follows the base's normal and bump maps.
    pub clearcoat_normal: Option<Input>,
    /// The share that has a thin film over it.
    pub iridescence: Input,
    pub iridescence_ior: Input,
    /// In nanometres.
    pub iridescence_thickness: Input,
}

impl Default for Principled {
    fn default() -> Self {
        Self {
            color: 1.0.into(),
            metallic: 0.0.into(),
            roughness: 1.0.into(),
            ior: 1.5.into(),
            specular: 1.0.into(),
            specular_color: 1.0.into(),
            transmission: 0.0.into(),
            thin: true,
            diffuse_transmission: 0.0.into(),
            diffuse_transmission_color: 1.0.into(),
            clearcoat: 0.0.into(),
            clearcoat_roughness: 0.0.into(),
            sheen: 0.0.into(),
            sheen_roughness: 0.0.into(),
            anisotropy: 0.0.into(),
            anisotropy_rotation: 0.0.into(),
            clearcoat_normal: None,
            iridescence: 0.0.into(),
            iridescence_ior: 1.3.into(),
            iridescence_thickness: 400.0.into(),
        }
    }
}
