//! Materials that describe themselves, so that readers, the schema and fingerprints need no code for them.

use std::ops::RangeInclusive;

use super::{Finish, Input};
use crate::material::{self, Kind};

/// A way to scatter light whose parameters are all colours and numbers.
#[derive(Debug, PartialEq)]
pub struct Model {
    /// Its `type` in a scene file.
    pub name: &'static str,
    /// A sentence for users.
    pub help: &'static str,
    pub parameters: &'static [Parameter],
    /// Whether it scatters light from behind too.
    pub transmits: bool,
    pub(crate) kind: Kind,
}

/// One parameter of a [`Model`].
#[derive(Debug, PartialEq)]
pub struct Parameter {
    /// Its key in a scene file.
    pub name: &'static str,
    pub help: &'static str,
    pub is_color: bool,
    pub default: f32,
    pub range: RangeInclusive<f64>,
}

impl Model {
    /// Every one that there is.
    pub const ALL: &[&Self] = material::MODELS;

    /// The one of that name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().copied().find(|model| model.name == name)
    }
}

impl Finish {
    /// The finish of a [`Model`], such as `Finish::of("thin_glass", [1.5.into()])`.
    ///
    /// # Panics
    /// Unless there is a model of that name, with as many parameters.
    pub fn of(name: &str, inputs: impl Into<Vec<Input>>) -> Self {
        let inputs = inputs.into();
        let model = Model::named(name).filter(|model| model.parameters.len() == inputs.len());
        Self::Model(model.expect("a model has that name, and as many parameters"), inputs)
    }
}
