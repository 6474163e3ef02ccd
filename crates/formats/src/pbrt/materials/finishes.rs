//! The materials of version 4.

use std::sync::Arc;

use burnish_core::scene::{Coated, CoatedBase, Finish, Input, Material, Principled, Reflectance};

use super::gloss::{Remap, conductor};
use super::{Palette, images, mixed, plain, scaled, version_3};
use crate::pbrt::entity::Entity;
use crate::pbrt::outline::Choice;
use crate::pbrt::report::Result;
use crate::pbrt::spectrum::Role;
use crate::pbrt::statements::Type;

const KINDS: [&str; 12] = [
    "diffuse",
    "coateddiffuse",
    "conductor",
    "coatedconductor",
    "dielectric",
    "thindielectric",
    "diffusetransmission",
    "mix",
    "interface",
    "subsurface",
    "hair",
    "measured",
];
pub const USUAL_THICKNESS: f32 = 0.01;

impl<'a> Palette<'a> {
    pub(super) fn build_material(&mut self, entity: &Entity<'a>) -> Result<Material> {
        let mut material: Material = match entity.kind()? {
            "interface" | "none" | "" => return Ok(Material::interface(None)),
            "mix" => return self.mix(entity),
            "diffuse" => Material::diffuse(self.color_or(entity, "reflectance", 0.5)?),
            "coateddiffuse" => {
                let base = CoatedBase::Diffuse(self.color_or(entity, "reflectance", 0.5)?);
                Finish::Coated(Box::new(self.coat(entity, "", base)?)).into()
            }
            "conductor" => {
                let roughness = self.roughness(entity, "", 0.0, Remap::of(entity, Remap::Root)?)?;
                conductor(entity, self.metal(entity, "")?, roughness).into()
            }
            "coatedconductor" => self.coated_conductor(entity)?.into(),
            "dielectric" => {
                let roughness = self.roughness(entity, "", 0.0, Remap::of(entity, Remap::Root)?)?.even(entity);
                Finish::Glass { color: 1.0.into(), ior: self.index(entity, "eta")?, roughness }.into()
            }
            "thindielectric" => Finish::ThinGlass { ior: self.index(entity, "eta")? }.into(),
            "diffusetransmission" => {
                let scale = entity.number("scale", 1.0)? as f32;
                let mut side = |name| Ok(scaled(self.color_or(entity, name, 0.25)?, scale));
                Finish::Translucent { color: side("reflectance")?, transmittance: side("transmittance")? }.into()
            }
            kind @ ("subsurface" | "kdsubsurface" | "hair" | "measured" | "fourier") => self.stand_in(entity, kind)?,
            kind if version_3::KINDS.contains(&kind) => self.old_material(entity, kind)?,
            other => return Err(entity.unknown("material", other, &[&KINDS[..], &version_3::KINDS].concat())),
        };
        let bump = self.scalar(entity, "displacement")?.or(self.scalar(entity, "bumpmap")?);
        material.normal = images::normal_map(entity)?;
        // A normal map wins, and an even height has no slope.
        material.bump = bump.filter(|bump| material.normal.is_none() && bump.texture.is_some()).unwrap_or(0.0.into());
        Ok(material)
    }

    pub(super) fn index(&mut self, entity: &Entity<'a>, name: &str) -> Result<Input> {
        if entity.find(name).is_some_and(|param| param.kind == Type::Spectrum) {
            entity.warn("all colours are bent by one index, without dispersion");
        }
        let index = self.scalar_or(entity, name, 1.5)?;
        // pbrt takes an index of 0 for 1.
        Ok(if index.is(0.0) { 1.0.into() } else { index })
    }

    fn coat(&mut self, entity: &Entity<'a>, prefix: &str, base: CoatedBase) -> Result<Coated> {
        entity.ignore(&["maxdepth", "nsamples", "g"]);
        let roughness = self.roughness(entity, prefix, 0.0, Remap::of(entity, Remap::Root)?)?.even(entity);
        let albedo = self.color_or(entity, "albedo", 0.0)?;
        if !albedo.is(0.0) {
            entity.warn("the light that this coat scatters goes on unturned");
        }
        let thickness = mixed(self.scalar_or(entity, "thickness", USUAL_THICKNESS)?, 0.0.into(), albedo);
        Ok(Coated { base, ior: self.index(entity, &format!("{prefix}eta"))?, roughness, thickness })
    }

    fn coated_conductor(&mut self, entity: &Entity<'a>) -> Result<Finish> {
        let coat = self.coat(entity, "interface.", CoatedBase::Diffuse(0.0.into()))?;
        let ior = plain(&coat.ior).unwrap_or(1.5).clamp(1.0, 1e3);
        let reflectance = match self.metal(entity, "conductor.")? {
            Reflectance::Index { eta, k } => {
                Reflectance::Index { eta: scaled(eta, 1.0 / ior), k: scaled(k, 1.0 / ior) }
            }
            color => color,
        };
        let own = self.roughness(entity, "conductor.", 0.0, Remap::of(entity, Remap::Root)?)?.even(entity);
        // Leaving the coat widens the metal's lobe by the index, and both crossings of a rough coat blur it further.
        let roughness = match [&own, &coat.roughness].map(plain) {
            [Some(own), Some(coat)] => {
                let blur = (ior - 1.0) * coat * coat * std::f32::consts::FRAC_1_SQRT_2;
                libm::hypotf(ior * own * own, blur).sqrt().min(1.0).into()
            }
            _ => scaled(own, ior.sqrt()),
        };
        Ok(Finish::Coated(Box::new(Coated { base: CoatedBase::Conductor { reflectance, roughness }, ..coat })))
    }

    fn mix(&mut self, entity: &Entity<'a>) -> Result<Material> {
        // In version 3, the amount is that of the first.
        let lists = ["materials", "namedmaterial2", "namedmaterial1"].into_iter().filter_map(|name| entity.find(name));
        let [first, second] = lists.flat_map(|param| entity.mentions(param)).collect::<Vec<_>>()[..] else {
            return Err(entity.fault("a mix needs \"string materials\" with two names"));
        };
        let first = self.material(Some(Choice::Named(first)))?;
        let second = self.material(Some(Choice::Named(second)))?;
        Ok(mix(first, second, self.scalar_or(entity, "amount", 0.5)?))
    }

    fn stand_in(&mut self, entity: &Entity<'a>, kind: &str) -> Result<Material> {
        entity.unfaithful(format!("a \"{kind}\" material"), "glossy plastic, of its reflectance or else grey");
        entity.ignore_all();
        let mut color = None;
        for name in ["reflectance", "Kd", "color"] {
            color = color.or(self.color(entity, name, Role::Factor)?);
        }
        let plastic = Principled { color: color.unwrap_or(0.5.into()), roughness: 0.3.into(), ..Principled::default() };
        Ok(Finish::Principled(Box::new(plastic)).into())
    }
}

pub fn mix(first: Arc<Material>, second: Arc<Material>, amount: Input) -> Material {
    match plain(&amount) {
        Some(..=0.0) => Arc::unwrap_or_clone(first),
        Some(1.0..) => Arc::unwrap_or_clone(second),
        _ => Finish::Mix { first, second, amount }.into(),
    }
}
