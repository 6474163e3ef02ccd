//! A developed picture, on its way to a file.

use std::path::Path;

use burnish_core::film::{Film, Pass};
use burnish_core::scene::View;

use super::{Format, Output, Recipe, recipe};
use crate::Error;

/// Linear radiance in rows from the top, and how files are to hold it.
#[derive(Clone, Debug)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// Already multiplied by any alpha.
    pub pixels: Vec<[f32; 3]>,
    /// For PNG and EXR. Other formats show the picture over black.
    pub alpha: Option<Vec<f32>>,
    /// For EXR.
    pub passes: Vec<(Pass, Vec<f32>)>,
    /// Whether EXR keeps colours, alpha and normals in 16 bits.
    pub half: bool,
    /// For the 8-bit formats.
    pub view: View,
    /// In stops, for the same.
    pub exposure: f32,
    /// What it takes to make it again. PNG, JPEG, HDR and EXR record this.
    pub recipe: Recipe,
    /// For EXR, if the picture is a crop.
    pub placement: Option<Placement>,
}

/// Where a crop lies in its frame, in pixels from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub x: u32,
    pub y: u32,
    pub frame_width: u32,
    pub frame_height: u32,
}

impl Picture {
    /// An opaque one, in the sRGB view.
    pub fn new(width: u32, height: u32, pixels: Vec<[f32; 3]>) -> Self {
        Self {
            width,
            height,
            pixels,
            alpha: None,
            passes: Vec::new(),
            half: false,
            view: View::Srgb,
            exposure: 0.0,
            recipe: Recipe::new(),
            placement: None,
        }
    }

    /// In the film's view and at its exposure, with its alpha, and with those of these passes that it has.
    pub fn of(film: &Film, passes: &[Pass]) -> Self {
        let passes = passes.iter().filter_map(|&pass| Some((pass, film.pass(pass)?))).collect();
        Self {
            alpha: film.pass(Pass::Alpha),
            passes,
            view: film.view,
            exposure: film.exposure,
            ..Self::new(film.width(), film.height(), film.picture())
        }
    }

    /// Writes it in the format that the extension names.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Output::prepare(path.as_ref())?.write_picture(Format::of(path.as_ref())?, self)
    }

    /// Whether it has pixels, and each of its lists has a value for each.
    pub(super) fn is_whole(&self) -> bool {
        let count = self.width as usize * self.height as usize;
        let mut passes = self.passes.iter();
        count > 0
            && self.pixels.len() == count
            && self.alpha.as_ref().is_none_or(|alpha| alpha.len() == count)
            && passes.all(|(pass, values)| values.len() == count * pass.channels())
    }

    /// The recipe as one line of JSON, if there is one. Only a file that `is_viewed` depends on the view.
    pub(super) fn recipe_text(&self, is_viewed: bool) -> Option<String> {
        let mut recipe = Some(self.recipe.clone()).filter(|recipe| !recipe.is_empty())?;
        if is_viewed {
            recipe.insert("view".into(), burnish_core::scene::Named::name(self.view).into());
            recipe.insert("exposure".into(), f64::from(self.exposure).into());
        }
        Some(recipe::to_text(recipe))
    }
}
