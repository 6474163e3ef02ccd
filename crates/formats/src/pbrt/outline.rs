//! What a scene's statements declare. Nothing is built yet, so that what is never used is never read.

use super::entity::Entity;
use super::names::{Definitions, Mention};
use super::statements::Param;

#[derive(Default)]
pub struct Outline<'a> {
    pub camera: Option<Entity<'a>>,
    pub camera_medium: Option<Mention<'a>>,
    pub film: Option<Entity<'a>>,
    pub filter: Option<Entity<'a>>,
    pub sampler: Option<Entity<'a>>,
    pub integrator: Option<Entity<'a>>,
    pub options: Vec<Entity<'a>>,
    pub lights: Vec<Entity<'a>>,
    pub area_lights: Vec<Entity<'a>>,
    pub materials: Definitions<'a>,
    /// Those of floats, and those of spectra.
    pub textures: [Definitions<'a>; 2],
    pub media: Definitions<'a>,
    /// What `ObjectBegin` starts.
    pub groups: Definitions<'a>,
    pub instances: Vec<Entity<'a>>,
    pub shapes: Vec<Placed<'a>>,
}

pub struct Placed<'a> {
    pub entity: Entity<'a>,
    pub surface: Surface<'a>,
    pub group: Option<usize>,
}

/// What a shape takes from the statements before it.
#[derive(Clone, Copy, Default)]
pub struct Surface<'a> {
    pub material: Option<Choice<'a>>,
    pub area_light: Option<usize>,
    /// Inside and outside.
    pub media: [Option<Mention<'a>>; 2],
    pub reversed: bool,
}

#[derive(Clone, Copy)]
pub enum Choice<'a> {
    Unnamed(usize),
    Named(Mention<'a>),
}

/// Whether a texture is of spectra, and its index among those or among the textures of floats.
pub type TextureId = (bool, usize);

impl<'a> Outline<'a> {
    pub fn material(&self, choice: Choice) -> Option<usize> {
        match choice {
            Choice::Unnamed(index) => Some(index),
            Choice::Named(mention) => self.materials.get(mention),
        }
    }

    /// One name may mean a texture of each sort. If it means only one, that serves for both.
    pub fn texture(&self, mention: Mention, spectral: bool) -> Option<TextureId> {
        let find = |spectral: bool| Some((spectral, self.textures[usize::from(spectral)].get(mention)?));
        find(spectral).or_else(|| find(!spectral))
    }

    pub fn texture_entity(&self, (spectral, index): TextureId) -> &Entity<'a> {
        &self.textures[usize::from(spectral)].entities[index]
    }
}

impl<'a> Entity<'a> {
    /// The names that one of its parameters holds.
    pub fn mentions(&self, param: &'a Param) -> impl Iterator<Item = Mention<'a>> + use<'a> {
        let time = self.time;
        param.texts.iter().map(move |name| Mention { name, place: param.place, time })
    }

    /// The name that follows its keyword.
    pub fn mention(&self, index: usize) -> Mention<'a> {
        Mention { name: &self.statement.names[index], place: self.statement.place, time: self.time }
    }
}
