//! Render space: the scene, moved and scaled so that single precision serves it best.

use glam::{DAffine3, DMat3, DVec3};

use crate::scene::{Bounds, BoxInView, Camera, Projection};

/// A point of the scene is at (point - origin) · scale.
#[derive(Clone, Copy, Debug)]
pub struct RenderSpace {
    pub origin: DVec3,
    pub scale: f64,
}

impl RenderSpace {
    /// Makes the median of the objects in view about 1 across. Rounding grows with the distance from the origin, so that
    /// is brought near the object whose detail is seen best. Powers of two keep round coordinates exact, and most
    /// scenes are not moved at all.
    pub fn fitting(objects: &[Bounds], camera: &Camera, aspect_ratio: f64) -> Self {
        let sized = objects.iter().map(|&bounds| (bounds.size().max_element(), bounds)).filter(|&(size, _)| size > 0.0);
        let mut seen: Vec<_> =
            sized.clone().filter_map(|(size, bounds)| Some((size, camera.view_of(bounds, aspect_ratio)?))).collect();
        if seen.is_empty() {
            let all_round = Camera { projection: Projection::Panorama, ..camera.clone() };
            seen.extend(sized.filter_map(|(size, bounds)| Some((size, all_round.view_of(bounds, aspect_ratio)?))));
        }
        // The smallest length that matters on an object: a thousandth of the frame or of itself, if it is not all there.
        let detail = |&(size, BoxInView { frame_height, .. }): &(f64, BoxInView)| {
            size.min(frame_height).max(1e-3 * size.max(frame_height))
        };
        let Some(&(size, BoxInView { nearest, .. })) = seen.iter().min_by(|a, b| detail(a).total_cmp(&detail(b)))
        else {
            return Self { origin: DVec3::ZERO, scale: 1.0 };
        };
        let middle = (seen.len() - 1) / 2;
        let (_, &mut (median, _), _) = seen.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
        let [unit, step] = [median, median.min(size)].map(|length| libm::scalbn(1.0, libm::ilogb(length)));
        let is_far = nearest.abs().cmpgt(DVec3::splat(128.0 * step));
        Self { origin: DVec3::select(is_far, (nearest / step).round() * step, DVec3::ZERO), scale: 1.0 / unit }
    }

    pub fn point(self, point: DVec3) -> DVec3 {
        (point - self.origin) * self.scale
    }

    /// An object's transform, carried on into render space.
    pub fn transform(self, transform: DAffine3) -> DAffine3 {
        let matrix3: DMat3 = transform.matrix3 * self.scale;
        DAffine3 { matrix3, translation: self.point(transform.translation) }
    }
}
