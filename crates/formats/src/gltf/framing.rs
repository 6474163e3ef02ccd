//! The side from which a file without a camera is seen.

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::scene::{Object, Shape, Viewpoint};
use glam::DVec3;

use super::pose::cofactors;
use crate::model;

/// A model is a sheet if its parts face one way by this share, which is 1 for a plane and 0 for closed shapes.
const SHEET: f64 = 0.6;
/// The usual side is kept while the cosine between it and a sheet's front is above this.
const LEAST_COSINE: f64 = 0.6;
/// The opening of a larger scene is not looked for.
const MOST_TRIANGLES: usize = 1 << 22;

/// The usual side, unless the model is a sheet that would show its back or its edge from there.
pub fn from_the_front(objects: &[Object]) -> Viewpoint {
    let mut by_mesh = HashMap::new();
    let mut front = |Object { shape, transform, .. }: &Object| {
        let Shape::Mesh { mesh, .. } = shape else { return DVec3::ZERO };
        let own = *by_mesh.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
            let faces = model::corners(mesh).map(model::area_vector);
            let (sum, area) = faces.fold((DVec3::ZERO, 0.0), |(sum, area), face| (sum + face, area + face.length()));
            sum / area
        });
        let turned = cofactors(transform.matrix3) * own * transform.matrix3.determinant().signum();
        turned.normalize_or_zero() * own.length()
    };
    // Each part counts the same, or a large ground would make a sheet of any scene.
    let front = objects.iter().map(&mut front).sum::<DVec3>() / objects.len() as f64;
    match Viewpoint::default() {
        Viewpoint::Framing { side } if front.length() > SHEET => {
            let (usual, front) = (side.normalize(), front.normalize());
            // Leaning towards the usual side keeps a floor's far edge at the top of the picture.
            Viewpoint::Framing { side: if front.dot(usual) > LEAST_COSINE { side } else { front + usual / 2.0 } }
        }
        usual => usual,
    }
}

/// For a room with a side missing.
pub fn through_opening(objects: &[Object]) -> Option<Viewpoint> {
    let meshes = objects.iter().filter_map(|Object { shape, transform, .. }| match shape {
        Shape::Mesh { mesh, .. } => Some((mesh, transform)),
        _ => None,
    });
    if meshes.clone().map(|(mesh, _)| mesh.triangles.len()).sum::<usize>() > MOST_TRIANGLES {
        return None;
    }
    model::through_opening(meshes.flat_map(|(mesh, transform)| {
        let is_mirrored = transform.matrix3.determinant() < 0.0;
        model::corners(mesh).map(move |[a, b, c]| {
            let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
            corners.map(|corner| transform.transform_point3(mesh.origin + corner))
        })
    }))
}
