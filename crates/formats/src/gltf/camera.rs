//! The file's cameras.

use std::f64::consts::PI;

use burnish_core::scene::{Camera, Projection, Settings};
use glam::{DAffine3, DVec3};

use super::schema::{self, Whole};
use super::{At, File, Result, nodes};
use crate::description::{CameraNode, Cameras, FileCamera};

pub fn read(file: &File) -> Cameras {
    let schema::Document { cameras, nodes, .. } = file.document;
    let in_scene = file.tree.in_scene.iter().map(|&node| (node, true));
    let camera_node = |(node, is_in_scene): (usize, bool)| {
        let index = nodes[node].camera?;
        Some(CameraNode {
            camera: index.0,
            name: nodes[node].name.clone(),
            is_in_scene,
            view: placed(file, index, node),
        })
    };
    Cameras {
        names: cameras.iter().map(|camera| camera.name.clone()).collect(),
        nodes_with_cameras: in_scene
            .chain((0..nodes.len()).map(|node| (node, false)))
            .filter_map(camera_node)
            .collect(),
    }
}

fn placed(file: &File, index: Whole, node: usize) -> Result<FileCamera> {
    let camera = index.of("cameras", &file.document.cameras).at("nodes", node)?;
    let transform = nodes::checked(file.tree.transforms[node]).at("nodes", node)?;
    view(camera, transform).at("cameras", index)
}

fn view(camera: &schema::Camera, transform: DAffine3) -> Result<FileCamera> {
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
    Ok(FileCamera {
        camera: Camera { projection, from, at, up, near: near - moved, far: far - moved, ..Camera::default() },
        size,
    })
}
