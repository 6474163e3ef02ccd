//! The side from which a model without a camera is seen.

use burnish_core::scene::{Object, Shape, Viewpoint};
use glam::DVec3;

use super::survey::Survey;
use crate::mesh::measures::{area_vector, corners};

/// A model is a sheet if its front is this long.
const SHEET: f64 = 0.6;
/// The usual side is kept while the cosine between it and a sheet's front is above this.
const LEAST_COSINE: f64 = 0.6;
/// Below this cosine, a sheet shows only its edge.
const EDGE_ON: f64 = 0.1;
/// An open shell, such as a mask, shows its back if its front points this far away from the camera.
const TURNED_AWAY: f64 = 0.3;
/// The opening of a larger scene is not looked for.
const MOST_TRIANGLES: usize = 1 << 22;

/// The usual side, unless the model would show its back or its edge from there.
pub fn from_the_front(survey: &Survey, has_reliable_winding: bool) -> Viewpoint {
    let Viewpoint::Framing { side } = Viewpoint::default() else { return Viewpoint::default() };
    let usual = side.normalize();
    let front = survey.front.normalize_or_zero();
    let shows_badly = match has_reliable_winding {
        true => front.dot(usual) <= LEAST_COSINE,
        false => front.dot(usual).abs() < EDGE_ON,
    };
    let side = if survey.front.length() > SHEET && shows_badly {
        // Leaning towards the usual side keeps a floor's far edge at the top of the picture.
        front + usual / 2.0
    } else if survey.one_sided_front.dot(usual) < -TURNED_AWAY {
        side.reflect(survey.one_sided_front.normalize())
    } else {
        side
    };
    Viewpoint::Framing { side }
}

/// The faces of a closed room cancel out, so those of a room with a side missing add up to point at the gap.
pub fn through_opening(objects: &[Object]) -> Option<Viewpoint> {
    let faces = faces(objects)?;
    let area: f64 = faces.clone().map(|triangle| area_vector(triangle).length()).sum();
    let side = faces.clone().map(area_vector).sum::<DVec3>().with_y(0.0);
    // Stray faces turn that sum a little, and rooms are nearly always built along the axes.
    let squared = |side: DVec3| DVec3::select(side.abs().cmplt(DVec3::splat(0.3 * side.length())), DVec3::ZERO, side);
    // Faces that were wound outwards point away from the gap, and also from the middle of the room.
    let middle = faces.clone().map(|triangle| triangle[0] * area_vector(triangle).length()).sum::<DVec3>() / area;
    let inwards: f64 = faces.map(|triangle| area_vector(triangle).dot(middle - triangle[0])).sum();
    (side.length() > 0.05 * area).then(|| Viewpoint::Framing { side: squared(side * inwards.signum()) })
}

/// In the world, unless there are too many.
fn faces(objects: &[Object]) -> Option<impl Iterator<Item = [DVec3; 3]> + Clone> {
    let meshes = objects.iter().filter_map(|object| match &object.shape {
        Shape::Mesh { mesh, .. } => Some((mesh, object.transform)),
        _ => None,
    });
    let count: usize = meshes.clone().map(|(mesh, _)| mesh.triangles.len()).sum();
    // One mesh is no more work than it was to read. Only instances multiply.
    (count <= MOST_TRIANGLES || objects.len() == 1).then(|| {
        meshes.flat_map(|(mesh, transform)| {
            let is_mirrored = transform.matrix3.determinant() < 0.0;
            corners(mesh).map(move |[a, b, c]| {
                let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
                corners.map(|corner| transform.transform_point3(mesh.origin + corner))
            })
        })
    })
}
