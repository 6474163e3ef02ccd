//! Chooses one of a file's cameras.

use std::collections::BTreeSet;

use burnish_core::Bounds;
use burnish_core::scene::Camera;

use crate::description::{CameraNode, Cameras, FileCamera};
use crate::error::{quoted, suggestion};

/// By their indices.
pub fn in_scene(cameras: &Cameras) -> Vec<&CameraNode> {
    let mut nodes_with_cameras: Vec<_> =
        cameras.nodes_with_cameras.iter().filter(|camera_node| camera_node.is_in_scene).collect();
    nodes_with_cameras.sort_by_key(|camera_node| camera_node.camera);
    nodes_with_cameras
}

/// The one that the user asks for, or else the first in the scene.
pub fn chosen<'a>(cameras: &'a Cameras, wanted: Option<&str>) -> Result<Option<&'a FileCamera>, String> {
    let camera_node = match wanted {
        None => in_scene(cameras).first().copied(),
        Some(wanted) => Some(named(cameras, wanted)?),
    };
    camera_node.map(|camera_node| camera_node.view.as_ref().map_err(String::clone)).transpose()
}

/// Moves the point that it looks at to the depth of the model's middle, which then suits a focus or another `from`.
pub fn aimed(view: &FileCamera, model: Bounds) -> Camera {
    let camera = view.camera.clone();
    let forward = (camera.at - camera.from).normalize();
    let depth = (model.center() - camera.from).dot(forward).max(model.size().length() / 8.0);
    // A short step would be lost in rounding far from the origin.
    if depth > 1e-6 * camera.from.length() { Camera { at: camera.from + forward * depth, ..camera } } else { camera }
}

/// A node's name counts first, then a camera's name, and then its index.
fn named<'a>(cameras: &'a Cameras, wanted: &str) -> Result<&'a CameraNode, String> {
    let Cameras { names, nodes_with_cameras } = cameras;
    let names_of = |camera_node: &'a CameraNode| {
        [camera_node.name.as_deref(), names.get(camera_node.camera).and_then(Option::as_deref)]
    };
    let by_name =
        |kind: usize| nodes_with_cameras.iter().find(|camera_node| names_of(camera_node)[kind] == Some(wanted));
    let index: Option<usize> = wanted.parse().ok();
    let by_index = || nodes_with_cameras.iter().find(|camera_node| Some(camera_node.camera) == index);
    by_name(0).or_else(|| by_name(1)).or_else(by_index).ok_or_else(|| {
        let known: BTreeSet<&str> = nodes_with_cameras.iter().flat_map(names_of).flatten().collect();
        let hint = match index {
            _ if names.is_empty() => "the file has none".into(),
            Some(index) if index < names.len() => "no node places it".into(),
            None if !known.is_empty() => suggestion(wanted, known),
            _ => format!("the file's are numbered from 0 to {}", names.len() - 1),
        };
        format!("there is no camera {}; {hint}", quoted(wanted))
    })
}
