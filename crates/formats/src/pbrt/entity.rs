//! A statement together with the state that it was made in, and the values of its parameters.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use glam::{DAffine3, DVec3};

use super::Reader;
use super::report::{Fault, Place, Result, label};
use super::statements::{LARGEST, Param, Statement, Type};
use super::transform::{SINGULAR, is_invertible};
use crate::Error;
use crate::color_space::ColorSpace;
use crate::error::{quoted, suggestion};

pub const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=LARGEST;
pub const POSITIVE: RangeInclusive<f64> = 1.0 / LARGEST..=LARGEST;

/// Parameters of other statements.
pub type Borrowed<'a> = Option<Arc<[&'a Param]>>;

#[derive(Clone)]
pub struct Entity<'a> {
    pub reader: &'a Reader<'a>,
    pub statement: &'a Statement,
    /// In version 3, a shape may give parameters to its material.
    pub overrides: Borrowed<'a>,
    /// From `Attribute`.
    pub defaults: Borrowed<'a>,
    pub color_space: &'static ColorSpace,
    pub transform: DAffine3,
    /// Whether the transform is another when the shutter closes.
    pub moves: bool,
    /// How many statements came before it, which decides what the names in it mean.
    pub time: usize,
}

impl<'a> Entity<'a> {
    pub fn is_version_3(&self) -> bool {
        self.reader.is_version_3
    }

    /// What the scene calls it.
    pub fn name(&self) -> Option<&'a str> {
        let is_named = matches!(self.statement.keyword, "MakeNamedMaterial" | "MakeNamedMedium" | "Texture");
        is_named.then(|| self.statement.names[0].as_str())
    }

    /// Such as `sphere`.
    pub fn kind(&self) -> Result<&'a str> {
        self.statement.consulted.store(true, Relaxed);
        match self.statement.keyword {
            "MakeNamedMaterial" | "MakeNamedMedium" => self.text("type")?.ok_or_else(|| self.lacks("string type")),
            _ => Ok(self.statement.names.last().map_or("", String::as_str)),
        }
    }

    /// In rising order of precedence.
    pub fn params(&self) -> impl DoubleEndedIterator<Item = &'a Param> {
        let [defaults, overrides] =
            [&self.defaults, &self.overrides].map(|list| list.iter().flat_map(|list| list.iter().copied()));
        defaults.chain(&self.statement.params).chain(overrides)
    }

    pub fn find(&self, name: &str) -> Option<&'a Param> {
        self.params().rfind(|param| param.name == name).inspect(|param| param.read.store(true, Relaxed))
    }

    /// For parameters that only steer pbrt's own algorithms.
    pub fn ignore(&self, names: &[&str]) {
        self.params().filter(|param| names.contains(&&*param.name)).for_each(|param| param.read.store(true, Relaxed));
    }

    /// For something that is refused or replaced as a whole.
    pub fn ignore_all(&self) {
        self.params().for_each(|param| param.read.store(true, Relaxed));
    }

    /// A list in groups of `N`, which is empty if there is none.
    pub fn list<const N: usize>(&self, name: &str) -> Result<&'a [[f64; N]]> {
        let Some(param) = self.find(name) else { return Ok(&[]) };
        match param.numbers.as_chunks() {
            _ if !param.texts.is_empty() => Err(param.needs("numbers")),
            (groups, []) => Ok(groups),
            _ => Err(param.needs(format!("numbers in groups of {N}, but has {}", param.numbers.len()))),
        }
    }

    pub fn numbers<const N: usize>(&self, name: &str) -> Result<Option<[f64; N]>> {
        self.find(name).map(Param::exactly).transpose()
    }

    pub fn point(&self, name: &str, default: DVec3) -> Result<DVec3> {
        Ok(self.numbers(name)?.map_or(default, DVec3::from))
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64> {
        self.within(name, default, -LARGEST..=LARGEST)
    }

    pub fn within(&self, name: &str, default: f64, range: RangeInclusive<f64>) -> Result<f64> {
        let Some(param) = self.find(name) else { return Ok(default) };
        match param.exactly()? {
            [value] if range.contains(&value) => Ok(value),
            _ if range == POSITIVE => Err(param.needs("a number above 0")),
            _ if range == NOT_NEGATIVE => Err(param.needs("a number of 0 or more")),
            _ => Err(param.needs(format!("a number from {} to {}", range.start(), range.end()))),
        }
    }

    pub fn whole(&self, name: &str, default: u64, range: RangeInclusive<u64>) -> Result<u64> {
        let value = self.within(name, default as f64, *range.start() as f64..=*range.end() as f64)?;
        match self.find(name) {
            Some(param) if value.fract() != 0.0 => Err(param.needs("a whole number")),
            _ => Ok(value as u64),
        }
    }

    pub fn text(&self, name: &str) -> Result<Option<&'a str>> {
        self.find(name).map(Param::text).transpose()
    }

    /// The first of `choices` is the default.
    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Result<&'a str> {
        let Some(param) = self.find(name) else { return Ok(choices[0]) };
        match param.text()? {
            text if choices.contains(&text) => Ok(text),
            text => Err(unknown(param.place, &format!("choice for `{name}`"), text, choices)),
        }
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.choice(name, if default { &["true", "false"] } else { &["false", "true"] })? == "true")
    }

    /// The path that a parameter names, and the parameter's place.
    pub fn file(&self, name: &str) -> Result<Option<(PathBuf, Place)>> {
        let Some(param) = self.find(name).filter(|param| param.texts != [""]) else { return Ok(None) };
        Ok(Some((self.reader.sources.resolve(self.reader.import.assets, param.text()?, param.place)?, param.place)))
    }

    /// An image as it was read, or else `None` and a report of its `stand_in`.
    pub fn readable<T>(&self, image: std::result::Result<T, Error>, stand_in: &str) -> Option<T> {
        image.map_err(|cause| self.unfaithful(format!("an unreadable image: {cause}"), stand_in)).ok()
    }

    /// The transform, which must be invertible.
    pub fn placement(&self) -> Result<DAffine3> {
        self.refuse_motion();
        if !is_invertible(self.transform) {
            return Err(self.fault(SINGULAR));
        }
        Ok(self.transform)
    }

    pub fn refuse_motion(&self) {
        if self.moves {
            self.unfaithful("motion blur", "the transform at the start");
        }
    }

    pub fn fault(&self, problem: impl Display) -> Fault {
        self.statement.place.fault(problem)
    }

    pub fn lacks(&self, declaration: &str) -> Fault {
        self.fault(format!("this `{}` needs \"{declaration}\"", self.statement.keyword))
    }

    pub fn unknown(&self, what: &str, kind: &str, known: &[&str]) -> Fault {
        unknown(self.statement.place, what, kind, known)
    }

    pub fn warn(&self, warning: impl Display) {
        self.reader.warnings.add(self.statement.place, warning);
    }

    pub fn unfaithful(&self, what: impl Display, stand_in: &str) {
        let name = self.name().map_or(String::new(), |name| format!(" {}", quoted(name)));
        let place = label(self.statement.place, &self.reader.sources.paths) + &name;
        self.reader.import.assets.unfaithful(place, what, stand_in);
    }
}

pub fn unknown(place: Place, what: &str, name: &str, known: &[&str]) -> Fault {
    place.fault(format!("{} is not a known {what}\n{}", quoted(name), suggestion(name, known.iter().copied())))
}

impl Param {
    pub fn needs(&self, wanted: impl Display) -> Fault {
        self.place.fault(format!("{} needs {wanted}", quoted(&self.name)))
    }

    pub fn exactly<const N: usize>(&self) -> Result<[f64; N]> {
        let wanted = || if N == 1 { "one number".into() } else { format!("{N} numbers") };
        self.numbers[..].try_into().map_err(|_| self.needs(format!("{}, but has {}", wanted(), self.numbers.len())))
    }

    pub fn text(&self) -> Result<&str> {
        if let [text] = &self.texts[..] { Ok(text) } else { Err(self.needs("one string")) }
    }

    pub fn is_texture(&self) -> bool {
        self.kind == Type::Texture
    }
}
