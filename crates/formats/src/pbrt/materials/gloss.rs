//! Roughness, and the metals that have it.

use burnish_core::color::Rgb;
use burnish_core::scene::{Curve, Finish, Input, Principled, Reflectance, Texture};

use super::{Palette, constant, mixed, plain, scaled};
use crate::pbrt::entity::Entity;
use crate::pbrt::report::Result;
use crate::pbrt::spectrum::{self, Role};

/// How a file's roughness gives GGX's α.
#[derive(Clone, Copy)]
pub enum Remap {
    /// α is the roughness.
    None,
    /// α is its square root.
    Root,
    /// Version 3's polynomial in its logarithm.
    Logarithmic,
}

impl Remap {
    pub fn of(entity: &Entity, usual: Self) -> Result<Self> {
        Ok(if entity.flag("remaproughness", true)? { usual } else { Self::None })
    }

    /// Burnish's roughness, which is the square root of α.
    fn apply(self, given: Input) -> Input {
        if let Some(given) = plain(&given) {
            let alpha = match self {
                Self::None => given.max(0.0),
                Self::Root => given.max(0.0).sqrt(),
                Self::Logarithmic => {
                    let logarithm = libm::logf(given.max(1e-3));
                    [0.000_640_711, 0.017_120_1, 0.1734, 0.819_955, 1.62142]
                        .iter()
                        .fold(0.0, |sum, term| sum * logarithm + term)
                }
            };
            return alpha.sqrt().min(1.0).into();
        }
        // The last is a fit to the polynomial.
        let (factor, power) = match self {
            Self::None => (1.0, 0.5),
            Self::Root => (1.0, 0.25),
            Self::Logarithmic => (1.273, 0.265),
        };
        scaled(Texture::Curved(given, Curve::Power(power)).into(), factor)
    }
}

/// Burnish's, along u and along v.
pub struct Roughness(pub [Input; 2]);

impl Roughness {
    /// One for both ways.
    pub fn even(self, entity: &Entity) -> Input {
        let [along_u, along_v] = self.0;
        if along_u == along_v {
            return along_u;
        }
        entity.warn("this material has the mean of its two roughnesses both ways");
        mixed(along_u, along_v, 0.5.into())
    }
}

impl<'a> Palette<'a> {
    pub(super) fn roughness(
        &mut self,
        entity: &Entity<'a>,
        prefix: &str,
        default: f32,
        remap: Remap,
    ) -> Result<Roughness> {
        let both = self.scalar_or(entity, &format!("{prefix}roughness"), default)?;
        let mut along =
            |axis| Ok(remap.apply(self.scalar(entity, &format!("{prefix}{axis}roughness"))?.unwrap_or(both.clone())));
        Ok(Roughness([along('u')?, along('v')?]))
    }

    /// From `reflectance`, or else from `eta` and `k`, which are copper's by default.
    pub(super) fn metal(&mut self, entity: &Entity<'a>, prefix: &str) -> Result<Reflectance> {
        let mut index = |name| self.color(entity, &format!("{prefix}{name}"), Role::Index);
        let eta = index("eta")?;
        let k = index("k")?;
        let copper = |name| Input::from(spectrum::named(name).unwrap_or_default().as_vec3());
        match self.color(entity, "reflectance", Role::Factor)? {
            None => Ok(Reflectance::Index {
                eta: eta.unwrap_or(copper("metal-Cu-eta")),
                k: k.unwrap_or(copper("metal-Cu-k")),
            }),
            Some(_) if eta.or(k).is_some() => {
                Err(entity.fault("a conductor has `reflectance`, or `eta` and `k`, but not both"))
            }
            Some(color) => Ok(match constant(&color) {
                // pbrt's metal of that colour has an index of 1.
                Some(color) => {
                    let k =
                        color.clamp(Rgb::ZERO, Rgb::splat(0.9999)).map(|share| 2.0 * (share / (1.0 - share)).sqrt());
                    Reflectance::Index { eta: 1.0.into(), k: k.into() }
                }
                None => Reflectance::Color(color),
            }),
        }
    }
}

/// Only the principled finish can be brushed.
pub fn conductor(entity: &Entity, reflectance: Reflectance, roughness: Roughness) -> Finish {
    let color = match &reflectance {
        Reflectance::Color(color) => Some(color.clone()),
        Reflectance::Index { eta, k } => constant(eta).zip(constant(k)).map(|(eta, k)| head_on(eta, k).into()),
    };
    match (roughness.0.each_ref().map(plain), color) {
        ([Some(along_u), Some(along_v)], Some(color)) if along_u != along_v => {
            let (least, most) = (along_u.min(along_v), along_u.max(along_v));
            Finish::Principled(Box::new(Principled {
                color,
                metallic: 1.0.into(),
                roughness: least.into(),
                anisotropy: ((most * most - least * least) / (1.0 - least * least)).sqrt().into(),
                anisotropy_rotation: if along_u > along_v { 0.0 } else { 90.0 }.into(),
                ..Principled::default()
            }))
        }
        _ => Finish::Conductor { reflectance, roughness: roughness.even(entity) },
    }
}

fn head_on(eta: Rgb, k: Rgb) -> Rgb {
    let eta = eta.as_dvec3().abs();
    let k = k.as_dvec3();
    (1.0 - 4.0 * eta / ((eta + 1.0) * (eta + 1.0) + k * k)).as_vec3()
}
