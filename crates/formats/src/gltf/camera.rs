//! Chooses one of the file's cameras.

use std::f64::consts::PI;

use burnish_core::Bounds;
use burnish_core::scene::{Camera, Object, Projection, Settings};
use glam::{DAffine3, DVec3};

use super::outline::outlines;
use super::schema::{self, Whole};
use super::{At, File, Result, nodes};
use crate::error::{quoted, suggestion};

pub struct Shot {
    pub camera: Camera,
    /// The usual size, in the camera's own proportions if it has any.
    pub size: Option<(u32, u32)>,
}

/// The one that the user asks for, or else the first in the default scene.
pub fn chosen(file: &File) -> Result<Option<Shot>> {
    let holder = |node: usize| Some((file.document.nodes[node].camera?, node));
    let in_scene = file.tree.in_scene.iter().copied().filter_map(holder);
    let found = match file.import.wishes.camera {
        None => in_scene.min_by_key(|&(camera, _)| camera),
        Some(wish) => Some(named(file, wish, in_scene.chain((0..file.document.nodes.len()).filter_map(holder)))?),
    };
    let Some((index, node)) = found else { return Ok(None) };
    let camera = index.of("cameras", &file.document.cameras).at("nodes", node)?;
    let transform = nodes::checked(file.tree.transforms[node]).at("nodes", node)?;
    shot(camera, transform).at("cameras", index).map(Some)
}

/// Moves the point that it looks at to the depth of the model's middle, which then suits a focus or another `from`.
pub fn aimed(camera: Camera, objects: &[Object]) -> Camera {
    let Some(bounds) = outlines(objects).map(|outline| outline.bounds).reduce(Bounds::union) else { return camera };
    let forward = (camera.at - camera.from).normalize();
    let depth = (bounds.center() - camera.from).dot(forward).max(bounds.size().length() / 8.0);
    // A short step would be lost in rounding far from the origin.
    if depth > 1e-6 * camera.from.length() { Camera { at: camera.from + forward * depth, ..camera } } else { camera }
}

/// `holders` are cameras with the nodes that place them. Either may have the name, which counts before an index.
fn named(file: &File, wish: &str, holders: impl Iterator<Item = (Whole, usize)> + Clone) -> Result<(Whole, usize)> {
    let schema::Document { cameras, nodes, .. } = file.document;
    let names = |(camera, node): (Whole, usize)| {
        [nodes[node].name.as_deref(), cameras.get(camera.0).and_then(|camera| camera.name.as_deref())]
    };
    let by_name = |kind: usize| holders.clone().find(|&holder| names(holder)[kind] == Some(wish));
    let index = wish.parse().ok().map(Whole);
    let by_index = || holders.clone().find(|&(camera, _)| Some(camera) == index);
    by_name(0).or_else(|| by_name(1)).or_else(by_index).ok_or_else(|| {
        let known: std::collections::BTreeSet<&str> = holders.clone().flat_map(names).flatten().collect();
        let hint = match index {
            _ if cameras.is_empty() => "the file has none".into(),
            Some(index) if index.0 < cameras.len() => "no node places it".into(),
            None if !known.is_empty() => suggestion(wish, known),
            _ => format!("the file's are numbered from 0 to {}", cameras.len() - 1),
        };
        format!("there is no camera {}; {hint}", quoted(wish))
    })
}

fn shot(camera: &schema::Camera, transform: DAffine3) -> Result<Shot> {
    let (projection, aspect, near, far) = match (camera.kind.as_str(), &camera.perspective, &camera.orthographic) {
        ("orthographic", _, Some(lens)) | (_, None, Some(lens)) => {
            if !(1.0 / nodes::LARGEST..nodes::LARGEST).contains(&lens.ymag.abs()) {
                return Err(format!("its ymag is {:?}, which leaves no picture", lens.ymag));
            }
            let projection = Projection::Orthographic { height: 2.0 * lens.ymag.abs() };
            (projection, Some((lens.xmag / lens.ymag).abs()), lens.znear, lens.zfar)
        }
        (_, Some(lens), _) if !(1e-12..PI).contains(&lens.yfov) => {
            return Err(format!("its yfov is {:?}, but must be between 0 and π, in radians", lens.yfov));
        }
        (_, Some(lens), _) => {
            (Projection::Perspective { fov: lens.yfov.to_degrees() }, lens.aspect_ratio, lens.znear.max(0.0), lens.zfar)
        }
        _ => return Err("it has neither `perspective` nor `orthographic`".into()),
    };
    let forward =
        (-transform.matrix3.z_axis).try_normalize().ok_or("its node has a scale of 0, and so no direction")?;
    let near = near.clamp(-nodes::LARGEST, nodes::LARGEST);
    // Some exporters write a zfar of 0 for none.
    let far = far.filter(|&far| far > near).unwrap_or(f64::INFINITY);
    // Parallel rays may as well start on the near plane, which some exporters put behind the camera.
    let moved = if matches!(projection, Projection::Orthographic { .. }) { near } else { 0.0 };
    let from = transform.translation + forward * moved;
    let at = from + forward * from.length().max(1.0);
    let up = transform.matrix3.y_axis.try_normalize().unwrap_or(DVec3::Y);
    let size = aspect.filter(|&aspect| aspect > 0.0).map(|aspect| {
        let side = |share: f64| (f64::from(Settings::default().width) * share.min(1.0)).round().max(1.0) as u32;
        (side(aspect), side(1.0 / aspect))
    });
    Ok(Shot {
        camera: Camera { projection, from, at, up, near: near - moved, far: far - moved, ..Camera::default() },
        size,
    })
}
