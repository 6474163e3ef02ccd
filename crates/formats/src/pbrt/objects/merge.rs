//! Joins the meshes of an object that has many instances. Each instance is then one tree to trace, and not several
//! that overlap.

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::scene::{Mesh, Object, Shape};
use glam::DAffine3;

use crate::mesh::{self, Builder};
use crate::pbrt::shapes::vertex;

/// A mesh that is used elsewhere too is left alone, so that memory does not grow.
pub fn join_meshes(parts: &mut Vec<Object>) {
    let is_own = |part: &Object| matches!(&part.shape, Shape::Mesh { mesh, .. } if Arc::strong_count(mesh) == 1);
    let own: Vec<&Object> = parts.iter().filter(|part| is_own(part)).collect();
    if own.len() > 1
        && let Some(mesh) = joined(&own)
    {
        parts.retain(|part| !is_own(part));
        parts.push(Object {
            shape: Shape::Mesh { mesh: Arc::new(mesh), smooth: None },
            transform: DAffine3::IDENTITY,
            material: None,
        });
    }
}

fn joined(parts: &[&Object]) -> Option<Mesh> {
    let mut whole = Builder::default();
    let mut known = HashMap::new();
    for part in parts {
        let (Shape::Mesh { mesh, .. }, Some(material)) = (&part.shape, &part.material) else { return None };
        append(&mut whole, mesh, part.transform).ok()?;
        let to_normal = part.transform.matrix3.inverse().transpose();
        let normals = (0..mesh.normals.len() as u32).map(|index| to_normal * vertex(&mesh.normals, index));
        whole.normals.extend(normals.map(|normal| normal.normalize_or_zero().as_vec3().to_array()));
        whole.uvs.extend(&mesh.uvs);
        whole.normals.resize(whole.positions.len(), [0.0; 3]);
        whole.uvs.resize(whole.positions.len(), [0.0; 2]);
        let index = *known.entry(Arc::as_ptr(material)).or_insert_with(|| {
            whole.materials.push(material.clone());
            whole.materials.len() as u32 - 1
        });
        whole.face_materials.resize(whole.face_sizes.len(), index);
    }
    if whole.normals.iter().all(|normal| *normal == [0.0; 3]) {
        whole.normals = Vec::new();
    }
    mesh::surface(whole).ok()?
}

/// Adds the transformed positions and the triangles of `mesh`.
pub fn append(whole: &mut Builder, mesh: &Mesh, transform: DAffine3) -> Result<(), String> {
    let first = whole.positions.len() as u32;
    let mirrors = transform.matrix3.determinant() < 0.0;
    for index in 0..mesh.positions.len() as u32 {
        let position = transform.transform_point3(mesh.origin + vertex(&mesh.positions, index));
        whole.positions.push(mesh::position(position.into())?);
    }
    let wound = mesh.triangles.iter().flat_map(|&[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] });
    whole.corners.extend(wound.map(|corner| first + corner));
    whole.face_sizes.resize(whole.corners.len() / 3, 3);
    Ok(())
}
