//! The side from which a file without a camera is seen.

use burnish_core::scene::{Object, Viewpoint};
use glam::DVec3;

use super::outline::{meshes, outlines};
use crate::model;

/// A model is a sheet if its parts face one way by this share, which is 1 for a plane and 0 for closed shapes.
const SHEET: f64 = 0.6;
/// The usual side is kept while the cosine between it and a sheet's front is above this.
const LEAST_COSINE: f64 = 0.6;
/// The opening of a larger scene is not looked for.
const MOST_TRIANGLES: usize = 1 << 22;

/// The usual side, unless the model is a sheet that would show its back or its edge from there.
pub fn from_the_front(objects: &[Object]) -> Viewpoint {
    // Each part counts the same, or a large ground would make a sheet of any scene.
    let front = outlines(objects).map(|outline| outline.front).sum::<DVec3>() / objects.len() as f64;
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
    if meshes(objects).map(|(mesh, _)| mesh.triangles.len()).sum::<usize>() > MOST_TRIANGLES {
        return None;
    }
    model::through_opening(meshes(objects).flat_map(|(mesh, transform)| {
        let is_mirrored = transform.matrix3.determinant() < 0.0;
        model::corners(mesh).map(move |[a, b, c]| {
            let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
            corners.map(|corner| transform.transform_point3(mesh.origin + corner))
        })
    }))
}
