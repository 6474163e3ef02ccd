//! Wavefront OBJ: polygons, with texture coordinates, normals, vertex colours and materials.

use std::collections::HashMap;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::builder::{Builder, position};
use super::statements::{Statement, statements};
use super::{Source, mtl};
use crate::error::quoted;
use crate::files;

const ABSENT: u32 = u32::MAX;
const WHAT: [&str; 3] = ["vertex", "texture coordinate", "normal"];

#[derive(Default)]
struct Obj {
    positions: Vec<DVec3>,
    colors: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    /// A position, a texture coordinate and a normal, counted from 0.
    corners: Vec<[u32; 3]>,
    /// For each of the three, how many the faces need, and the line of the one that needs most.
    needed: [(u32, usize); 3],
    libraries: Vec<String>,
    /// The materials that faces use, with their indices. The empty name is no material.
    names: HashMap<String, u32>,
    name: String,
    material: Option<u32>,
    has_curves: bool,
    mesh: Builder,
}

pub fn read(source: Source) -> Result<Builder, String> {
    let (mut obj, text, mut last) = (Obj::default(), files::text(source.bytes), None);
    for statement in statements(&text) {
        obj.read(&statement).map_err(|cause| format!("line {}: {cause}", statement.line))?;
        last = Some((statement.line, statement.keyword));
    }
    // The format has no counts, so only a last vertex that nothing ends and nothing uses gives a cut away.
    if let Some((line, "v" | "vt" | "vn")) = last.filter(|_| !text.ends_with(['\n', '\r']) && obj.needed[0].0 > 0)
        && obj.needed.iter().zip(obj.counts()).any(|(&(needed, _), count)| (needed as usize) < count)
    {
        return Err(format!("line {line}: the file is cut off among its vertices"));
    }
    for ((needed, line), (count, what)) in obj.needed.into_iter().zip(obj.counts().into_iter().zip(WHAT)) {
        if needed as usize > count {
            return Err(format!("line {line}: a face uses {what} {needed}, but the file has only {count}"));
        }
    }
    if obj.has_curves {
        source.assets.warn(source.path, "skipped its free-form curves and surfaces; export them as polygons");
    }
    if source.with_materials {
        let mut names: Vec<(&str, u32)> = obj.names.iter().map(|(name, &index)| (name.as_str(), index)).collect();
        names.sort_by_key(|&(_, index)| index);
        let names: Vec<&str> = names.into_iter().map(|(name, _)| name).collect();
        obj.mesh.materials = mtl::materials(source, &obj.libraries, &names, !obj.colors.is_empty())?;
    }
    if obj.mesh.materials.len() < 2 {
        obj.mesh.face_materials = Vec::new();
    }
    Ok(obj.into_builder())
}

impl Obj {
    fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }

    fn read(&mut self, statement: &Statement) -> Result<(), String> {
        let mut lower = [0; 8];
        let keyword = &mut lower[..statement.keyword.len().min(8)];
        keyword.iter_mut().zip(statement.keyword.bytes()).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        match &*keyword {
            b"v" => {
                let ([x, y, z, r, g, b], count) = statement.numbers(3)?;
                if count == 6 {
                    self.colors.resize(self.positions.len(), [1.0; 3]);
                    self.colors.push([r, g, b].map(|value| value as f32));
                }
                self.positions.push(position([x, y, z])?);
            }
            b"vt" => self.uvs.push(statement.numbers(1)?.0.map(|value| value as f32)),
            b"vn" => self.normals.push(statement.numbers(3)?.0.map(|value| value as f32)),
            b"f" | b"fo" => self.read_face(statement)?,
            b"p" => self.mesh.points += statement.words().count(),
            b"l" => self.mesh.lines += 1,
            b"usemtl" => (self.name, self.material) = (statement.name().into(), None),
            b"mtllib" => self.libraries.push(statement.name().into()),
            b"curv" | b"surf" => self.has_curves = true,
            _ => {}
        }
        Ok(())
    }

    fn read_face(&mut self, statement: &Statement) -> Result<(), String> {
        let (start, counts) = (self.corners.len(), self.counts());
        for word in statement.words() {
            let mut corner = [ABSENT; 3];
            for (kind, part) in word.splitn(3, '/').enumerate().filter(|&(kind, part)| kind == 0 || !part.is_empty()) {
                let index: i64 = part.parse().map_err(|_| format!("{} is not a corner of a face", quoted(word)))?;
                let index = if index < 0 { counts[kind] as i64 + index + 1 } else { index };
                let index = u32::try_from(index).ok().filter(|&index| index > 0).ok_or_else(|| {
                    format!(
                        "there is no {} {part}: they count from 1, and there are {} so far",
                        WHAT[kind], counts[kind]
                    )
                })?;
                if index > self.needed[kind].0 {
                    self.needed[kind] = (index, statement.line);
                }
                corner[kind] = index - 1;
            }
            self.corners.push(corner);
        }
        let size = self.corners.len() - start;
        if size < 3 {
            return Err(format!("a face needs 3 corners, but this has {size}; is the file cut off?"));
        }
        let next = self.names.len() as u32;
        let material = *self.material.get_or_insert_with(|| *self.names.entry(self.name.clone()).or_insert(next));
        self.mesh.face_sizes.push(size as u32);
        self.mesh.face_materials.push(material);
        Ok(())
    }

    /// Makes a vertex of each combination that the corners have.
    fn into_builder(self) -> Builder {
        let Self { positions, mut colors, uvs, normals, corners, needed, mut mesh, .. } = self;
        if !colors.is_empty() {
            // Some scanners count to 255.
            let scale = if colors.as_flattened().iter().any(|&value| value > 1.5) { 255.0 } else { 1.0 };
            colors.as_flattened_mut().iter_mut().for_each(|value| *value /= scale);
            colors.resize(positions.len(), [1.0; 3]);
        }
        let (has_uvs, has_normals) = (needed[1].0 > 0, needed[2].0 > 0);
        if !has_uvs && !has_normals {
            return Builder { positions, colors, corners: corners.iter().map(|corner| corner[0]).collect(), ..mesh };
        }
        let mut vertices = FxHashMap::with_capacity_and_hasher(positions.len(), Default::default());
        for corner in corners {
            let vertex = *vertices.entry(corner).or_insert_with(|| {
                let [position, uv, normal] = corner.map(|index| index as usize);
                mesh.positions.push(positions[position]);
                mesh.colors.extend(colors.get(position));
                mesh.uvs.extend(has_uvs.then(|| uvs.get(uv).copied().unwrap_or_default()));
                mesh.normals.extend(has_normals.then(|| normals.get(normal).copied().unwrap_or_default()));
                mesh.positions.len() as u32 - 1
            });
            mesh.corners.push(vertex);
        }
        mesh
    }
}
