//! Makes the meshes of a scene's shapes, in parallel. Shapes that are alike share one.

mod inline;
mod patches;
mod quadrics;
mod subdivision;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use burnish_core::scene::Mesh;
use glam::{DAffine3, DVec3, Vec3};
use quadrics::Quadric;
use rayon::prelude::*;

use super::entity::Entity;
use super::outline::Placed;
use super::report::Result;
use crate::mesh;

/// Of the triangles that subdivision and tessellation make.
pub const MOST_MADE: u64 = 50_000_000;

const KINDS: [&str; 13] = [
    "trianglemesh",
    "plymesh",
    "sphere",
    "disk",
    "cylinder",
    "bilinearmesh",
    "loopsubdiv",
    "curve",
    "cone",
    "paraboloid",
    "hyperboloid",
    "heightfield",
    "nurbs",
];

#[derive(Clone)]
pub struct Geometry {
    /// Counter-clockwise from the side that pbrt calls the front.
    pub mesh: Arc<Mesh>,
    /// From the mesh to the shape's own space. Only a quadric has one.
    pub fit: Option<DAffine3>,
    /// Whether the mesh stands for the whole unit sphere.
    pub is_sphere: bool,
    /// How many shapes pbrt makes of it.
    pub pieces: usize,
}

/// What a mesh is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Source {
    File(PathBuf),
    Quadric(Quadric),
    /// The addresses of a statement and of its defaults.
    Inline(usize, usize),
}

/// One for each shape, but none for a shape that has no surface or is left out.
pub fn load(shapes: &[&Placed]) -> Result<Vec<Option<Geometry>>> {
    let mut known = HashMap::new();
    let mut distinct = Vec::new();
    let mut uses = Vec::new();
    let mut made = 0u64;
    for Placed { entity, .. } in shapes {
        let Some((source, fit)) = source(entity)? else {
            uses.push(None);
            continue;
        };
        let index = *known.entry(source.clone()).or_insert(distinct.len());
        if index == distinct.len() {
            made = made.saturating_add(triangles_made(entity, &source)?);
            if made > MOST_MADE {
                let problem =
                    format!("with this shape, subdivision and tessellation make more than {MOST_MADE} triangles");
                return Err(entity.fault(format!("{problem}\neach of the `levels` makes four times as many")));
            }
            distinct.push((entity, source));
        }
        uses.push(Some((index, fit)));
    }
    let built: Vec<Result<_>> =
        distinct.par_iter().with_max_len(1).map(|(entity, source)| build(entity, source)).collect();
    let built: Vec<Option<Geometry>> = built.into_iter().collect::<Result<_>>()?;
    let fitted = |(index, fit): (usize, _)| built[index].clone().map(|geometry| Geometry { fit, ..geometry });
    Ok(uses.into_iter().map(|used| used.and_then(fitted)).collect())
}

fn source(entity: &Entity) -> Result<Option<(Source, Option<DAffine3>)>> {
    entity.ignore(&["faceIndices"]);
    Ok(match entity.kind()? {
        "plymesh" => {
            let (path, _) = entity.file("filename")?.ok_or_else(|| entity.lacks("string filename"))?;
            Some((Source::File(entity.reader.import.assets.files.identity(&path)), None))
        }
        "trianglemesh" | "bilinearmesh" | "loopsubdiv" | "heightfield" => {
            let defaults = entity.defaults.as_ref().map_or(0, |defaults| Arc::as_ptr(defaults).addr());
            Some((Source::Inline(std::ptr::from_ref(entity.statement).addr(), defaults), None))
        }
        kind @ ("curve" | "nurbs") => {
            entity.unfaithful(format!("a \"{kind}\" shape"), "nothing");
            entity.ignore_all();
            None
        }
        kind if KINDS.contains(&kind) => {
            let quadric = Quadric::read(entity, kind)?;
            if quadric.is_none() {
                entity.warn(NO_AREA);
            }
            quadric.map(|(quadric, fit)| (Source::Quadric(quadric), Some(fit)))
        }
        other => return Err(entity.unknown("shape", other, &KINDS)),
    })
}

pub const NO_AREA: &str = "this shape has no area, and is left out";

fn triangles_made(entity: &Entity, source: &Source) -> Result<u64> {
    Ok(match (source, entity.kind()?) {
        (Source::Quadric(quadric), _) => quadric.triangles(),
        (_, "loopsubdiv") => {
            (inline::bare::<3>(entity)?.face_sizes.len() as u64).saturating_mul(1 << (2 * levels(entity)?.min(31)))
        }
        (_, "bilinearmesh") => patches::triangles(&inline::faces::<4>(entity)?),
        _ => 0,
    })
}

fn levels(entity: &Entity) -> Result<u64> {
    entity.whole("levels", entity.whole("nlevels", 3, 0..=1 << 30)?, 0..=1 << 30)
}

fn build(entity: &Entity, source: &Source) -> Result<Option<Geometry>> {
    let finish = |builder| mesh::surface(builder).map_err(|cause| entity.fault(cause));
    let (mesh, pieces) = match (source, entity.kind()?) {
        (Source::File(_), _) => {
            let (path, place) = entity.file("filename")?.ok_or_else(|| entity.lacks("string filename"))?;
            (mesh::read_ply(entity.reader.import.assets, &path).map_err(|cause| place.fault(cause))?, None)
        }
        (Source::Quadric(quadric), _) => (finish(quadric.tessellated())?, Some(1)),
        (_, "bilinearmesh") => {
            if entity.find("emissionfilename").is_some() {
                entity.warn(
                    "`emissionfilename` only guides pbrt's sampling; an area light's `filename` gives it an image",
                );
            }
            let patches = inline::faces::<4>(entity)?;
            (finish(patches::tessellated(&patches))?, Some(patches.face_sizes.len()))
        }
        (_, "loopsubdiv") => {
            entity.ignore(&["scheme"]);
            let (surface, is_manifold) = subdivision::limit_surface(inline::bare::<3>(entity)?, levels(entity)?);
            if !is_manifold {
                entity.warn("this mesh is not a manifold, so it is creased where more than two faces meet");
            }
            (finish(surface)?, None)
        }
        (_, "heightfield") => (finish(inline::height_field(entity)?)?, None),
        _ => (finish(inline::faces::<3>(entity)?)?, None),
    };
    let Some(mut mesh) = mesh else {
        entity.warn(NO_AREA);
        return Ok(None);
    };
    follow_normals(&mut mesh);
    let is_sphere = matches!(source, Source::Quadric(quadric) if quadric.is_sphere());
    Ok(Some(Geometry { pieces: pieces.unwrap_or(mesh.triangles.len()), mesh: Arc::new(mesh), fit: None, is_sphere }))
}

pub fn vertex(vectors: &[[f32; 3]], index: u32) -> DVec3 {
    Vec3::from(vectors[index as usize]).as_dvec3()
}

/// Twice a triangle's area, along its normal.
pub fn area_vector(mesh: &Mesh, triangle: [u32; 3]) -> DVec3 {
    let [a, b, c] = triangle.map(|corner| vertex(&mesh.positions, corner));
    (b - a).cross(c - a)
}

/// In pbrt, the normals of a triangle's vertices say which side is its front.
fn follow_normals(mesh: &mut Mesh) {
    for index in 0..if mesh.normals.is_empty() { 0 } else { mesh.triangles.len() } {
        let normal: DVec3 = mesh.triangles[index].iter().map(|&corner| vertex(&mesh.normals, corner)).sum();
        if normal.dot(area_vector(mesh, mesh.triangles[index])) < 0.0 {
            mesh.triangles[index].swap(1, 2);
        }
    }
}
