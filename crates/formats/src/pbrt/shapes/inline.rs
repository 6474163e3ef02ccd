//! Meshes whose numbers are in the scene file.

use glam::{DVec2, DVec3};

use crate::mesh::Builder;
use crate::pbrt::entity::Entity;
use crate::pbrt::report::Result;

/// Positions, and faces of `N` corners.
pub fn bare<const N: usize>(entity: &Entity) -> Result<Builder> {
    if entity.find("P").is_none() {
        return Err(entity.lacks("point3 P"));
    }
    let positions: Vec<DVec3> = entity.list("P")?.iter().map(|&position| position.into()).collect();
    let corners: Vec<u32> = match entity.find("indices") {
        None if positions.len() == N => (0..N as u32).collect(),
        None => return Err(entity.lacks("integer indices")),
        Some(param) => {
            let indices = entity.list::<N>("indices")?.as_flattened();
            let count = positions.len();
            if let Some(bad) =
                indices.iter().find(|&&index| index != f64::from(index as u32) || index as usize >= count)
            {
                return Err(param
                    .place
                    .fault(format!("this uses vertex {bad}, but `P` has only {count}, counted from 0")));
            }
            indices.iter().map(|&index| index as u32).collect()
        }
    };
    Ok(Builder { positions, face_sizes: vec![N as u32; corners.len() / N], corners, ..Builder::default() })
}

/// With normals and texture coordinates, where they are given.
pub fn faces<const N: usize>(entity: &Entity) -> Result<Builder> {
    let mesh = bare::<N>(entity)?;
    let normals = per_vertex(entity, "N", mesh.positions.len())?;
    let mut uvs = per_vertex(entity, "uv", mesh.positions.len())?;
    if uvs.is_empty() {
        uvs = per_vertex(entity, "st", mesh.positions.len())?;
    }
    Ok(Builder { normals, uvs, ..mesh })
}

/// pbrt goes on without a list of the wrong length, and published scenes have such lists.
fn per_vertex<const N: usize>(entity: &Entity, name: &str, count: usize) -> Result<Vec<[f32; N]>> {
    let list = entity.list::<N>(name)?;
    let is_spare = N == 2 && list.len() > count && entity.is_version_3();
    if !list.is_empty() && list.len() != count && !is_spare {
        entity.warn(format!("`{name}` is left out, since it does not have one value for each vertex"));
        return Ok(Vec::new());
    }
    Ok(list.iter().take(count).map(|value| value.map(|number| number as f32)).collect())
}

pub fn height_field(entity: &Entity) -> Result<Builder> {
    let columns = entity.whole("nu", 0, 2..=1 << 30)? as usize;
    let rows = entity.whole("nv", 0, 2..=1 << 30)? as usize;
    let heights = entity.list::<1>("Pz")?;
    let mut mesh = Builder::default();
    if heights.is_empty() || heights.len() != columns * rows {
        return Err(entity.fault("a height field needs `nu` × `nv` numbers in `Pz`"));
    }
    add_grid(&mut mesh, [columns - 1, rows - 1], |mesh, at| {
        mesh.positions.push(at.extend(heights[mesh.positions.len()][0]));
        mesh.uvs.push(at.as_vec2().into());
    });
    Ok(mesh)
}

/// Adds `cells` along u and v, whose front faces along u × v. `add_vertex` is given each (u, v), from 0 to 1.
pub fn add_grid(mesh: &mut Builder, cells: [usize; 2], mut add_vertex: impl FnMut(&mut Builder, DVec2)) {
    let [columns, rows] = cells;
    let first = mesh.positions.len();
    for row in 0..=rows {
        for column in 0..=columns {
            add_vertex(mesh, DVec2::new(column as f64 / columns as f64, row as f64 / rows as f64));
            if row < rows && column < columns {
                let corner = first + row * (columns + 1) + column;
                let above = corner + columns + 1;
                mesh.corners
                    .extend([corner, corner + 1, above + 1, corner, above + 1, above].map(|index| index as u32));
                mesh.face_sizes.extend([3, 3]);
            }
        }
    }
}
