//! Finds a camera for a scene that has none.

use glam::DVec3;

use super::camera::{half_height_at_unit_depth, view_axes};
use super::{Bounds, Camera, Projection};

const FRAMING_FOV: f64 = 30.0;
/// How much of the picture's height or width the objects' box may fill.
const FRAMING_FILL: f64 = 0.92;
/// An object that is this much larger than all smaller ones together is a ground or a backdrop, and is not framed.
const BACKDROP: f64 = 20.0;

/// A camera that shows these objects from one `side` of them, in a picture of this width and height.
pub fn framing(objects: &[Bounds], side: DVec3, [width, height]: [u32; 2]) -> Camera {
    let mut by_size: Vec<Bounds> = objects.iter().copied().filter(|bounds| bounds.size() != DVec3::ZERO).collect();
    by_size.sort_by(|a, b| a.size().length().total_cmp(&b.size().length()));
    // Only the largest few can be backdrops: a speck among ordinary objects must not become the subject.
    let ordinary = (by_size.len().saturating_sub(6)).max(by_size.len().div_ceil(2));
    let Some(mut subject) = by_size[..ordinary].iter().copied().reduce(Bounds::union) else { return Camera::default() };
    for &next in &by_size[ordinary..] {
        if next.size().length() < BACKDROP * subject.size().length() {
            subject = subject.union(next);
        }
    }
    let [right, up, forward] = view_axes(-side, DVec3::Y);
    let slope_up = half_height_at_unit_depth(FRAMING_FOV) * FRAMING_FILL;
    let slope_right = slope_up * f64::from(width) / f64::from(height);
    // The corner that is farthest out towards an edge, counting what its nearness adds, decides the distance.
    let edges = [right / slope_right, -right / slope_right, up / slope_up, -up / slope_up];
    let distance = edges.map(|edge| (edge - forward).abs().dot(subject.size() / 2.0)).into_iter().fold(0.0, f64::max);
    let at = subject.center();
    let projection = Projection::Perspective { fov: FRAMING_FOV };
    Camera { projection, from: at - forward * distance, at, ..Camera::default() }
}
