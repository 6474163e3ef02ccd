//! Wavefront OBJ: polygons, with texture coordinates, normals, smoothing groups, vertex colours and materials.

mod corner;
mod smoothing;
mod vertex_colors;
mod vertex_table;

use std::collections::{BTreeSet, HashMap};

use burnish_core::scene::{Material, Texture};
use corner::{ABSENT, Corner, NORMAL, POSITION, UV};
use glam::DVec3;
use vertex_colors::{VertexColors, has_color};
use vertex_table::VertexTable;

use super::Source;
use super::builder::{Builder, position};
use super::mtl::{self, Usage};
use super::statements::{Statement, statements};
use crate::error::quoted;
use crate::files;

const WHAT: [&str; 3] = ["vertex", "texture coordinate", "normal"];

#[derive(Default)]
struct Obj {
    positions: Vec<DVec3>,
    colors: VertexColors,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    corners: Vec<Corner>,
    groups: smoothing::Groups,
    /// For each part of a corner, how many the faces need, and the line of the one that needs most.
    needed: [(u32, usize); 3],
    libraries: Vec<String>,
    /// Those that it names, but that are not read.
    other_files: BTreeSet<String>,
    /// The materials that faces use, with their indices. The empty name is no material.
    names: HashMap<String, u32>,
    name: String,
    material: Option<u32>,
    has_curves: bool,
    mesh: Builder,
}

pub fn read(source: Source) -> Result<Builder, String> {
    let text = files::text(source.bytes);
    let mut obj = Obj::default();
    let mut last = None;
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
    obj.check_indices()?;
    if obj.has_curves {
        source.assets.warn(source.path, "skipped its free-form curves and surfaces; export them as polygons");
    }
    obj.other_files.iter().for_each(|name| source.mention(name));
    let colors = std::mem::take(&mut obj.colors).finish(obj.positions.len());
    let names = std::mem::take(&mut obj.names);
    let usages = obj.usages(&names, &colors);
    obj.mesh.materials = mtl::materials(source, &obj.libraries, &usages)?;
    if obj.mesh.materials.len() < 2 {
        obj.mesh.face_materials = Vec::new();
    }
    if obj.needed[UV].0 == 0 && obj.mesh.materials.iter().any(|material| has_image(material)) {
        source
            .assets
            .warn(source.path, "its faces have no texture coordinates, so each image shows as one flat colour");
    }
    obj.groups.add_normals(&obj.positions, &obj.mesh.face_sizes, &mut obj.corners, &mut obj.normals);
    Ok(obj.into_builder(colors))
}

fn has_image(material: &Material) -> bool {
    let inputs = material.inputs();
    let textures = inputs.iter().filter_map(|input| input.texture.as_deref());
    textures.flat_map(Texture::parts).any(|part| matches!(part, Texture::Image(_)))
}

impl Obj {
    fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }

    fn read(&mut self, statement: &Statement) -> Result<(), String> {
        const LONGEST_KEYWORD: usize = 12;
        let mut lower = [0; LONGEST_KEYWORD];
        let keyword = &mut lower[..statement.keyword.len().min(LONGEST_KEYWORD)];
        keyword.iter_mut().zip(statement.keyword.bytes()).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        match &*keyword {
            b"v" => {
                let ([x, y, z, r, g, b], count) = statement.numbers(3)?;
                if count == 6 {
                    self.colors.set(self.positions.len(), [r, g, b].map(|value| value as f32));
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
            b"s" => self.groups.set(self.mesh.face_sizes.len(), statement.words().next().unwrap_or("off")),
            b"#mrgb" => {
                statement.words().try_for_each(|digits| self.colors.add_polypaint(self.positions.len(), digits))?
            }
            b"maplib" | b"call" | b"shadow_obj" | b"trace_obj" => {
                self.other_files.extend(statement.words().chain([statement.name()]).map(String::from))
            }
            b"curv" | b"surf" => self.has_curves = true,
            _ => {}
        }
        Ok(())
    }

    fn read_face(&mut self, statement: &Statement) -> Result<(), String> {
        let start = self.corners.len();
        let counts = self.counts();
        for word in statement.words() {
            let mut corner = [ABSENT; 3];
            for (kind, part) in
                word.split('/').take(3).enumerate().filter(|&(kind, part)| kind == 0 || !part.is_empty())
            {
                let index: i64 = part.parse().map_err(|_| format!("{} is not a corner of a face", quoted(word)))?;
                // Exporters write 0 for a part that is not there, or count back in a list that they never wrote.
                if index <= 0 && kind != POSITION && (index == 0 || counts[kind] == 0) {
                    continue;
                }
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

    /// Indices into a list that the file lacks altogether are dropped, as in Blender.
    fn check_indices(&mut self) -> Result<(), String> {
        for (kind, count) in self.counts().into_iter().enumerate() {
            let (needed, line) = self.needed[kind];
            if needed as usize <= count {
                continue;
            }
            if kind == POSITION || count > 0 {
                return Err(format!("line {line}: a face uses {} {needed}, but the file has only {count}", WHAT[kind]));
            }
            self.needed[kind].0 = 0;
            self.corners.iter_mut().for_each(|corner| corner[kind] = ABSENT);
        }
        Ok(())
    }

    /// Points each face at one of the usages. A material has two if only some of its faces have vertex colours.
    fn usages<'a>(&mut self, indices: &'a HashMap<String, u32>, colors: &[[f32; 3]]) -> Vec<Usage<'a>> {
        let mut names = vec![""; indices.len()];
        indices.iter().for_each(|(name, &index)| names[index as usize] = name);
        if colors.iter().all(has_color) {
            return names.into_iter().map(|name| Usage { name, has_vertex_colors: !colors.is_empty() }).collect();
        }
        let mut usages = Vec::new();
        let mut numbers = vec![[None; 2]; names.len()];
        let mut rest = &self.corners[..];
        for (&size, material) in self.mesh.face_sizes.iter().zip(&mut self.mesh.face_materials) {
            let corners;
            (corners, rest) = rest.split_at(size as usize);
            let has_vertex_colors = corners.iter().all(|corner| has_color(&colors[corner[POSITION] as usize]));
            let index = *material as usize;
            *material = *numbers[index][usize::from(has_vertex_colors)].get_or_insert_with(|| {
                usages.push(Usage { name: names[index], has_vertex_colors });
                usages.len() as u32 - 1
            });
        }
        usages
    }

    /// Makes a vertex of each combination that the corners have.
    fn into_builder(self, mut colors: Vec<[f32; 3]>) -> Builder {
        let Self { positions, uvs, normals, corners, needed, mut mesh, .. } = self;
        colors.iter_mut().filter(|color| !has_color(color)).for_each(|color| *color = [1.0; 3]);
        let has_uvs = needed[UV].0 > 0;
        let has_normals = corners.iter().any(|corner| corner[NORMAL] != ABSENT);
        if !has_uvs && !has_normals {
            let corners = corners.iter().map(|corner| corner[POSITION]).collect();
            return Builder { positions, colors, corners, ..mesh };
        }
        let mut vertices = VertexTable::new(positions.len());
        for [position, uv, normal] in corners {
            let vertex = vertices.number(position, [uv, normal]);
            if vertex as usize == mesh.positions.len() {
                mesh.positions.push(positions[position as usize]);
                mesh.colors.extend(colors.get(position as usize));
                mesh.uvs.extend(has_uvs.then(|| uvs.get(uv as usize).copied().unwrap_or_default()));
                mesh.normals.extend(has_normals.then(|| normals.get(normal as usize).copied().unwrap_or_default()));
            }
            mesh.corners.push(vertex);
        }
        mesh
    }
}
