//! The materials of version 3. They become those that pbrt-v4's own `--upgrade` makes of them, or nearer ones.

use std::sync::Arc;

use burnish_core::scene::{Coated, CoatedBase, Finish, Input, Material, Principled, Reflectance};

use super::finishes::{USUAL_THICKNESS, mix};
use super::gloss::{Remap, conductor};
use super::{Palette, mixed, scaled};
use crate::pbrt::entity::{Borrowed, Entity};
use crate::pbrt::report::Result;
use crate::pbrt::statements::Statement;

pub const KINDS: [&str; 9] =
    ["matte", "plastic", "substrate", "uber", "metal", "mirror", "glass", "translucent", "disney"];

/// The parameters of a shape that are meant for its material.
pub fn overrides(shape: &Statement) -> Borrowed<'_> {
    const NAMES: &str =
        "Kd Ks Kr Kt sigma roughness uroughness vroughness eta index k opacity bumpmap reflect transmit amount color";
    let params = shape.params.iter().filter(|param| NAMES.split(' ').any(|name| name == param.name));
    Some(params.collect::<Arc<[_]>>()).filter(|params| !params.is_empty())
}

impl<'a> Palette<'a> {
    pub(super) fn old_material(&mut self, entity: &Entity<'a>, kind: &str) -> Result<Material> {
        let remap = Remap::of(entity, Remap::Logarithmic)?;
        Ok(match kind {
            "matte" => {
                if !self.scalar_or(entity, "sigma", 0.0)?.is(0.0) {
                    entity.warn("a matte surface is Lambertian, whatever its `sigma`");
                }
                Material::diffuse(self.color_or(entity, "Kd", 0.5)?)
            }
            "plastic" | "substrate" => {
                let usual = if kind == "plastic" { 0.25 } else { 0.5 };
                let roughness = self.roughness(entity, "", 0.1, remap)?.even(entity);
                let gloss = (!self.color_or(entity, "Ks", usual)?.is(0.0) || kind == "substrate").then_some(roughness);
                plastic(self.color_or(entity, "Kd", usual)?, 1.5.into(), gloss)
            }
            "uber" => self.uber(entity, remap)?,
            "metal" => conductor(entity, self.metal(entity, "")?, self.roughness(entity, "", 0.01, remap)?).into(),
            "mirror" => {
                let reflectance = Reflectance::Color(self.color_or(entity, "Kr", 0.9)?);
                Finish::Conductor { reflectance, roughness: 0.0.into() }.into()
            }
            "glass" => {
                if !self.color_or(entity, "Kr", 1.0)?.is(1.0) {
                    entity.warn("glass reflects by its index alone, whatever its `Kr`");
                }
                let is_smooth = self.roughness(entity, "", 0.0, Remap::None)?.0.iter().all(|given| given.is(0.0));
                let roughness =
                    if is_smooth { 0.0.into() } else { self.roughness(entity, "", 0.0, remap)?.even(entity) };
                Finish::Glass { color: self.color_or(entity, "Kt", 1.0)?, ior: self.old_index(entity)?, roughness }
                    .into()
            }
            "translucent" => {
                let color = self.color_or(entity, "Kd", 0.25)?;
                let mut side = |name| Ok(self.color_or(entity, name, 0.5)?.times(color.clone()));
                Finish::Translucent { color: side("reflect")?, transmittance: side("transmit")? }.into()
            }
            _ => self.disney(entity)?,
        })
    }

    fn old_index(&mut self, entity: &Entity<'a>) -> Result<Input> {
        self.index(entity, if entity.find("eta").is_some() { "eta" } else { "index" })
    }

    fn uber(&mut self, entity: &Entity<'a>, remap: Remap) -> Result<Material> {
        let ior = self.old_index(entity)?;
        let roughness = self.roughness(entity, "", 0.1, remap)?.even(entity);
        let [is_glossy, is_polished] =
            [self.color_or(entity, "Ks", 0.25)?, self.color_or(entity, "Kr", 0.0)?].map(|share| !share.is(0.0));
        let gloss = is_glossy.then_some(roughness).or(is_polished.then_some(0.0.into()));
        let solid = plastic(self.color_or(entity, "Kd", 0.25)?, ior.clone(), gloss);
        let glass = Material::from(Finish::Glass { color: 1.0.into(), ior, roughness: 0.0.into() });
        let whole = mix(solid.into(), glass.into(), self.color_or(entity, "Kt", 0.0)?);
        Ok(Material { opacity: self.color_or(entity, "opacity", 1.0)?, ..whole })
    }

    fn disney(&mut self, entity: &Entity<'a>) -> Result<Material> {
        let color = self.color_or(entity, "color", 0.5)?;
        let mut scalar = |name, default| self.scalar_or(entity, name, default);
        let principled = Principled {
            color,
            metallic: scalar("metallic", 0.0)?,
            roughness: scalar("roughness", 0.5)?,
            ior: scalar("eta", 1.5)?,
            transmission: scalar("spectrans", 0.0)?,
            thin: entity.flag("thin", false)?,
            // Burley 2012, "Physically Based Shading at Disney": the coat is a quarter as strong, with α from 0.1 down.
            clearcoat: scaled(scalar("clearcoat", 0.0)?, 0.25),
            clearcoat_roughness: mixed(0.32.into(), 0.03.into(), scalar("clearcoatgloss", 1.0)?),
            sheen: scalar("sheen", 0.0)?,
            sheen_roughness: 0.5.into(),
            ..Principled::default()
        };
        if !self.color_or(entity, "scatterdistance", 0.0)?.is(0.0) {
            entity.unfaithful("a \"disney\" material with a `scatterdistance`", "one without");
        }
        Ok(Finish::Principled(Box::new(principled)).into())
    }
}

/// `gloss` is the roughness of the coat, if there is one.
fn plastic(color: Input, ior: Input, gloss: Option<Input>) -> Material {
    let Some(roughness) = gloss else { return Material::diffuse(color) };
    Finish::Coated(Box::new(Coated {
        base: CoatedBase::Diffuse(color),
        ior,
        roughness,
        thickness: USUAL_THICKNESS.into(),
    }))
    .into()
}
