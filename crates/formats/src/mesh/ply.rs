//! Stanford PLY: vertices with normals, texture coordinates and colours, and faces or strips.

use std::sync::Arc;

use burnish_core::scene::{Encoding, Image, ImageTexture, Material, Texture};

use super::builder::{Builder, position};
use super::ply_file::{self, Body, Element, Type};
use super::{Source, colors, textures};
use crate::images::Interpretation;

// Where each known property goes in a record.
const POSITION: usize = 0;
const NORMAL: usize = 3;
const UV: usize = 6;
const COLOR: usize = 8;
const TEXTURE: usize = 11;
const UNKNOWN: usize = 12;
const INDICES: usize = 0;
const CORNER_UVS: usize = 1;
const UNKNOWN_LIST: usize = 2;

fn place(name: &str, is_list: bool) -> usize {
    match (name, is_list) {
        ("vertex_indices" | "vertex_index", true) => INDICES,
        ("texcoord", true) => CORNER_UVS,
        (_, true) => UNKNOWN_LIST,
        ("x", _) => POSITION,
        ("y", _) => POSITION + 1,
        ("z", _) => POSITION + 2,
        ("nx", _) => NORMAL,
        ("ny", _) => NORMAL + 1,
        ("nz", _) => NORMAL + 2,
        ("u" | "s" | "texture_u" | "texture_s", _) => UV,
        ("v" | "t" | "texture_v" | "texture_t", _) => UV + 1,
        ("red" | "r" | "diffuse_red", _) => COLOR,
        ("green" | "g" | "diffuse_green", _) => COLOR + 1,
        ("blue" | "b" | "diffuse_blue", _) => COLOR + 2,
        ("texnumber", _) => TEXTURE,
        _ => UNKNOWN,
    }
}

/// One item of an element.
#[derive(Default)]
struct Record {
    values: [f64; UNKNOWN + 1],
    lists: [Vec<f64>; UNKNOWN_LIST + 1],
}

impl Record {
    fn floats<const N: usize>(&self, start: usize) -> [f32; N] {
        std::array::from_fn(|offset| self.values[start + offset] as f32)
    }
}

/// An element, and where its properties go.
struct Layout<'a> {
    element: &'a Element,
    places: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn new(element: &'a Element) -> Self {
        Self {
            element,
            places: element
                .properties
                .iter()
                .map(|property| place(&property.name, property.length.is_some()))
                .collect(),
        }
    }

    fn kind(&self, wanted: usize, is_list: bool) -> Option<Type> {
        let mut properties = self.element.properties.iter().zip(&self.places);
        properties
            .find(|&(property, &place)| place == wanted && property.length.is_some() == is_list)
            .map(|(property, _)| property.kind)
    }

    fn has(&self, start: usize, count: usize) -> bool {
        (start..start + count).all(|place| self.kind(place, false).is_some())
    }

    /// The type of its colours, if it has any.
    fn color_type(&self) -> Option<Type> {
        self.kind(COLOR, false).filter(|_| self.has(COLOR, 3))
    }

    fn read(&self, body: &mut Body, mut take: impl FnMut(&Record) -> Result<(), String>) -> Result<(), String> {
        let mut record = Record::default();
        let Element { name, count, properties } = self.element;
        let mut read_one = || {
            for (property, &place) in properties.iter().zip(&self.places) {
                match property.length {
                    None => record.values[place] = body.next(property.kind)?,
                    Some(length) => body.list(length, property.kind, &mut record.lists[place])?,
                }
            }
            take(&record)
        };
        let mut items = 0..if properties.is_empty() { 0 } else { *count };
        items.try_for_each(|item| {
            read_one().map_err(|cause| format!("{} {} of {count}: {cause}", name.escape_debug(), item + 1))
        })
    }
}

#[derive(Default)]
struct Ply {
    mesh: Builder,
    /// Empty, or one for each corner.
    corner_uvs: Vec<[f32; 2]>,
    corner_colors: Vec<[f32; 3]>,
}

pub fn read(source: Source) -> Result<Builder, String> {
    let (header, mut body) = ply_file::open(source.bytes)?;
    let mut vertices = header.elements.iter().filter(|element| element.name == "vertex");
    let (Some(&Element { count: vertex_count, .. }), None) = (vertices.next(), vertices.next()) else {
        return Err("the header must declare one `vertex` element".into());
    };
    let mut ply = Ply::default();
    for element in &header.elements {
        let layout = Layout::new(element);
        match element.name.as_str() {
            "vertex" => ply.read_vertices(&layout, &mut body)?,
            "face" | "tristrips" if element.count > 0 && layout.kind(INDICES, true).is_none() => {
                return Err("its faces have no `vertex_indices` list".into());
            }
            "face" => ply.read_faces(&layout, &mut body, vertex_count, header.textures.len())?,
            "tristrips" => layout.read(&mut body, |record| ply.add_strips(&record.lists[INDICES], vertex_count))?,
            name => {
                ply.mesh.lines += if name == "edge" { element.count } else { 0 };
                layout.read(&mut body, |_| Ok(()))?;
            }
        }
    }
    body.finish()?;
    header.textures.iter().for_each(|name| source.mention(name));
    let has_uvs = !(ply.corner_uvs.is_empty() && ply.mesh.uvs.is_empty());
    let names = if has_uvs { &header.textures[..] } else { &[] };
    let images = if source.with_materials { read_images(source, names) } else { Vec::new() };
    let is_textured = !names.is_empty() && images.iter().all(Option::is_some);
    let mut mesh = ply.into_builder(is_textured);
    let untextured = colors::plain_material(!mesh.colors.is_empty());
    let textured = |image| Material::diffuse(Texture::Image(ImageTexture::new(image, Encoding::Srgb)));
    mesh.materials =
        images.into_iter().map(|image| Arc::new(image.map_or_else(|| untextured.clone(), textured))).collect();
    if source.with_materials && mesh.materials.is_empty() && !mesh.colors.is_empty() {
        mesh.materials.push(Arc::new(untextured));
    }
    if mesh.materials.len() < 2 || mesh.face_materials.len() != mesh.face_sizes.len() {
        mesh.face_materials = Vec::new();
    }
    Ok(mesh)
}

fn read_images(Source { assets, path, .. }: Source, names: &[String]) -> Vec<Option<Arc<Image>>> {
    let files: Vec<_> = names.iter().map(|name| assets.resolve_exported(path, name)).collect();
    assets.preload(files.iter().flatten().cloned());
    files.iter().map(|file| textures::read(assets, file, Interpretation::Stated, path.display())).collect()
}

/// Brings colours of this type to the range from 0 to 1. PLY sets no scale, and a wide type often holds only bytes.
fn normalize_colors(values: &mut [[f32; 3]], kind: Option<Type>) {
    let white = match kind {
        None => return,
        Some(Type::I8) => {
            // Those who declare `char` write the bytes of `uchar`.
            values.as_flattened_mut().iter_mut().filter(|value| **value < 0.0).for_each(|value| *value += 256.0);
            255.0
        }
        Some(Type::U8) => 255.0,
        Some(Type::F32 | Type::F64) => colors::white_level(values),
        Some(_) => colors::white_level(values).max(255.0),
    };
    colors::divide(values, white);
}

fn vertex(index: f64, count: usize) -> Result<u32, String> {
    let exists = index == f64::from(index as u32) && (index as usize) < count;
    if exists {
        Ok(index as u32)
    } else {
        Err(format!("it uses vertex {index}, but the file has only {count}, counted from 0"))
    }
}

impl Ply {
    fn read_vertices(&mut self, layout: &Layout, body: &mut Body) -> Result<(), String> {
        if !layout.has(POSITION, 3) {
            return Err("its vertices lack `x`, `y` or `z`".into());
        }
        let mesh = &mut self.mesh;
        let has_normals = layout.has(NORMAL, 3);
        let has_uvs = layout.has(UV, 2);
        let color_type = layout.color_type();
        mesh.positions.reserve_exact(layout.element.count);
        layout.read(body, |record| {
            mesh.positions.push(position([0, 1, 2].map(|axis| record.values[POSITION + axis]))?);
            mesh.normals.extend(has_normals.then(|| record.floats(NORMAL)));
            mesh.uvs.extend(has_uvs.then(|| record.floats(UV)));
            mesh.colors.extend(color_type.map(|_| record.floats(COLOR)));
            Ok(())
        })?;
        normalize_colors(&mut mesh.colors, color_type);
        Ok(())
    }

    fn read_faces(&mut self, layout: &Layout, body: &mut Body, vertices: usize, textures: usize) -> Result<(), String> {
        let has_uvs = layout.kind(CORNER_UVS, true).is_some();
        let color_type = layout.color_type();
        let earlier_colors = self.corner_colors.len();
        layout.read(body, |record| {
            let start = self.mesh.corners.len();
            let indices = &record.lists[INDICES];
            for &index in indices {
                self.mesh.corners.push(vertex(index, vertices)?);
            }
            self.mesh.face_sizes.push(indices.len() as u32);
            if has_uvs {
                self.corner_uvs.resize(start, [0.0; 2]);
                self.corner_uvs
                    .extend(record.lists[CORNER_UVS].as_chunks().0.iter().map(|&[u, v]| [u as f32, v as f32]));
            }
            if color_type.is_some() {
                self.corner_colors.resize(self.mesh.corners.len(), record.floats(COLOR));
            }
            if textures > 1 {
                self.mesh.face_materials.push((record.values[TEXTURE] as u32).min(textures as u32 - 1));
            }
            Ok(())
        })?;
        normalize_colors(&mut self.corner_colors[earlier_colors..], color_type);
        Ok(())
    }

    /// -1 ends a strip, and every other triangle of one is wound the other way.
    fn add_strips(&mut self, indices: &[f64], vertices: usize) -> Result<(), String> {
        for (turn, window) in indices.split(|&index| index == -1.0).flat_map(|strip| strip.windows(3).enumerate()) {
            for corner in if turn % 2 == 0 { [0, 1, 2] } else { [1, 0, 2] } {
                self.mesh.corners.push(vertex(window[corner], vertices)?);
            }
            self.mesh.face_sizes.push(3);
        }
        Ok(())
    }

    /// Gives each corner a vertex of its own if the faces have texture coordinates or colours.
    fn into_builder(self, is_textured: bool) -> Builder {
        fn by_corner<T: Copy>(by_vertex: &[T], corners: &[u32]) -> Vec<T> {
            corners.iter().filter_map(|&vertex| by_vertex.get(vertex as usize).copied()).collect()
        }
        let Self { mut mesh, mut corner_uvs, mut corner_colors } = self;
        if is_textured {
            mesh.colors = Vec::new();
            corner_colors = Vec::new();
        }
        let count = mesh.corners.len();
        let colored_faces = mesh.colors.is_empty() && !corner_colors.is_empty();
        if corner_uvs.is_empty() && !colored_faces {
            return mesh;
        }
        corner_colors.resize(count, [1.0; 3]);
        corner_uvs.resize(if corner_uvs.is_empty() { 0 } else { count }, [0.0; 2]);
        Builder {
            positions: by_corner(&mesh.positions, &mesh.corners),
            normals: by_corner(&mesh.normals, &mesh.corners),
            uvs: if corner_uvs.is_empty() { by_corner(&mesh.uvs, &mesh.corners) } else { corner_uvs },
            colors: if colored_faces { corner_colors } else { by_corner(&mesh.colors, &mesh.corners) },
            corners: (0..count as u32).collect(),
            ..mesh
        }
    }
}
