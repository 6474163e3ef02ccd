//! Chooses one of a file's cameras.

use std::collections::BTreeSet;

use burnish_core::Bounds;
use burnish_core::scene::Camera;

use crate::description::{Cameras, Placement, Shot};
use crate::error::{quoted, suggestion};

/// By their indices.
pub fn in_scene(cameras: &Cameras) -> Vec<&Placement> {
    let mut placements: Vec<_> = cameras.placements.iter().filter(|placement| placement.is_in_scene).collect();
    placements.sort_by_key(|placement| placement.camera);
    placements
}

/// The one that the user asks for, or else the first in the scene.
pub fn chosen<'a>(cameras: &'a Cameras, wish: Option<&str>) -> Result<Option<&'a Shot>, String> {
    let placement = match wish {
        None => in_scene(cameras).first().copied(),
        Some(wish) => Some(named(cameras, wish)?),
    };
    placement.map(|placement| placement.shot.as_ref().map_err(String::clone)).transpose()
}

/// Moves the point that it looks at to the depth of the model's middle, which then suits a focus or another `from`.
pub fn aimed(shot: &Shot, model: Bounds) -> Camera {
    let camera = shot.camera.clone();
    let forward = (camera.at - camera.from).normalize();
    let depth = (model.center() - camera.from).dot(forward).max(model.size().length() / 8.0);
    // A short step would be lost in rounding far from the origin.
    if depth > 1e-6 * camera.from.length() { Camera { at: camera.from + forward * depth, ..camera } } else { camera }
}

/// A node's name counts first, then a camera's name, and then its index.
fn named<'a>(cameras: &'a Cameras, wish: &str) -> Result<&'a Placement, String> {
    let Cameras { names, placements } = cameras;
    let names_of =
        |placement: &'a Placement| [placement.name.as_deref(), names.get(placement.camera).and_then(Option::as_deref)];
    let by_name = |kind: usize| placements.iter().find(|placement| names_of(placement)[kind] == Some(wish));
    let index: Option<usize> = wish.parse().ok();
    let by_index = || placements.iter().find(|placement| Some(placement.camera) == index);
    by_name(0).or_else(|| by_name(1)).or_else(by_index).ok_or_else(|| {
        let known: BTreeSet<&str> = placements.iter().flat_map(names_of).flatten().collect();
        let hint = match index {
            _ if names.is_empty() => "the file has none".into(),
            Some(index) if index < names.len() => "no node places it".into(),
            None if !known.is_empty() => suggestion(wish, known),
            _ => format!("the file's are numbered from 0 to {}", names.len() - 1),
        };
        format!("there is no camera {}; {hint}", quoted(wish))
    })
}
