//! Builds the materials, textures and media that shapes use, each once.

mod finishes;
mod gloss;
mod images;
mod textures;
mod version_3;

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::{Finish, Input, Material, Medium, Texture};
pub use images::used_images;
pub use version_3::overrides;

use super::entity::Entity;
use super::lights::{self, AreaLight};
use super::names::Mention;
use super::outline::{Choice, Outline, TextureId};
use super::report::Result;
use super::statements::LARGEST;
use super::{Reader, media};

/// Of textures within textures, and of mixes within mixes.
const MOST_DEPTH: usize = 100;

pub struct Palette<'a> {
    pub reader: &'a Reader<'a>,
    outline: &'a Outline<'a>,
    gain: Rgb,
    usual: Arc<Material>,
    materials: HashMap<usize, Arc<Material>>,
    /// Also by whether a colour is made of it.
    textures: HashMap<(TextureId, bool), Input>,
    media: HashMap<usize, Option<Arc<Medium>>>,
    glows: HashMap<usize, AreaLight>,
    depth: usize,
}

impl<'a> Palette<'a> {
    pub fn new(outline: &'a Outline<'a>, reader: &'a Reader<'a>, gain: Rgb) -> Self {
        // A scene that builds on this one is told of the names that nothing uses, too.
        outline
            .materials
            .entities
            .iter()
            .filter_map(Entity::name)
            .for_each(|name| drop(reader.import.replacement(name)));
        let (usual, materials, textures, media, glows) = Default::default();
        Self { reader, outline, gain, usual, materials, textures, media, glows, depth: 0 }
    }

    pub fn material(&mut self, choice: Option<Choice>) -> Result<Arc<Material>> {
        let index = match choice {
            None => None,
            Some(Choice::Unnamed(index)) => Some(index),
            Some(Choice::Named(mention)) => self.outline.materials.require(mention, "material", self.reader)?,
        };
        let Some(index) = index else { return Ok(self.usual.clone()) };
        if let Some(known) = self.materials.get(&index) {
            return Ok(known.clone());
        }
        let entity = &self.outline.materials.entities[index];
        let material = match entity.name().and_then(|name| self.reader.import.replacement(name)) {
            Some(replacement) => replacement,
            None => Arc::new(checked(entity, self.nested(entity, |palette| palette.build_material(entity))?)?),
        };
        self.materials.insert(index, material.clone());
        Ok(material)
    }

    pub fn medium(&mut self, mention: Option<Mention>) -> Result<Option<Arc<Medium>>> {
        let index = mention.map_or(Ok(None), |mention| self.outline.media.require(mention, "medium", self.reader))?;
        let Some(index) = index else { return Ok(None) };
        if !self.media.contains_key(&index) {
            let medium = media::read(&self.outline.media.entities[index])?;
            self.media.insert(index, medium.map(Arc::new));
        }
        Ok(self.media[&index].clone())
    }

    pub fn glow(&mut self, index: usize) -> Result<AreaLight> {
        if !self.glows.contains_key(&index) {
            let glow = lights::glow(&self.outline.area_lights[index], self.gain)?;
            self.glows.insert(index, glow);
        }
        Ok(self.glows[&index].clone())
    }

    fn nested<T>(&mut self, entity: &Entity, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MOST_DEPTH {
            return Err(
                entity.fault(format!("this is made of itself, or of others nested more than {MOST_DEPTH} deep"))
            );
        }
        self.depth += 1;
        let built = build(self);
        self.depth -= 1;
        built
    }
}

fn checked(entity: &Entity, material: Material) -> Result<Material> {
    if unmixed(&material).count() > Finish::MAX_MIXED {
        return Err(entity.fault(format!("this mix comes down to more than {} materials", Finish::MAX_MIXED)));
    }
    material.inputs().iter().try_for_each(|input| check_input(entity, input))?;
    Ok(material)
}

fn check_input(entity: &Entity, input: &Input) -> Result<()> {
    if input.texture.as_ref().is_some_and(|texture| texture.parts().nth(Texture::MAX_PARTS).is_some()) {
        let most = Texture::MAX_PARTS;
        return Err(
            entity.fault(format!("a texture here has more than {most} parts, each counted as often as it is used"))
        );
    }
    if !input.factor.abs().cmple(Rgb::splat(LARGEST as f32)).all() {
        return Err(entity.fault(format!("a value here grows beyond ±{LARGEST:e}")));
    }
    Ok(())
}

/// The materials that a mix comes down to, or else the material itself.
pub fn unmixed(material: &Material) -> impl Iterator<Item = &Material> {
    with_parts(material).filter(|part| !matches!(part.finish, Finish::Mix { .. }))
}

/// The material, and all that is mixed into it.
pub fn with_parts(material: &Material) -> impl Iterator<Item = &Material> {
    let mut waiting = vec![material];
    std::iter::from_fn(move || {
        let part = waiting.pop()?;
        if let Finish::Mix { first, second, .. } = &part.finish {
            waiting.extend([&**first, &**second]);
        }
        Some(part)
    })
}

fn constant(input: &Input) -> Option<Rgb> {
    (input.texture.is_none() || input.is(0.0)).then_some(input.factor)
}

/// The value of a parameter that is one number everywhere.
pub fn plain(input: &Input) -> Option<f32> {
    constant(input)
        .map(|value| if value.x == value.y && value.y == value.z { value.x } else { value.element_sum() / 3.0 })
}

fn scaled(input: Input, factor: f32) -> Input {
    input.times(factor.into())
}

/// first + (second - first) · amount, with no texture if none is needed.
fn mixed(first: Input, second: Input, amount: Input) -> Input {
    match [&first, &second, &amount].map(constant) {
        [Some(first), Some(second), Some(amount)] => (first * (1.0 - amount) + second * amount).into(),
        _ if amount.is(0.0) => first,
        _ if amount.is(1.0) => second,
        _ if first.is(0.0) => second.times(amount),
        _ => Texture::Mix { first, second, amount }.into(),
    }
}
