//! The `[[objects]]` list.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burnish_core::scene::{Input, Object, Shape, Texture};
use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use rayon::prelude::*;

use super::Context;
use super::material::Palette;
use super::value::{ANY, POSITIVE, Result, Table, Value};
use crate::import::{self, Import};
use crate::{Error, Wishes, files, gltf, mesh};

const COMMON: &[&str] = &["material", "scale", "rotate", "translate", "matrix"];

const KINDS: &[(&str, &[&str])] = &[
    ("sphere", &["center", "radius"]),
    ("quad", &["corner", "u", "v"]),
    ("box", &["min", "max"]),
    ("mesh", &["file", "smooth"]),
];

/// A glTF file may have many, and other files have one mesh.
type Model = Arc<[Object]>;

/// Each file's objects, or why it cannot be read, by every name that the scene gives it.
pub struct Models<'a>(HashMap<&'a str, std::result::Result<Model, Error>>);

fn read_model(context: Context, path: &Path, with_materials: bool) -> std::result::Result<Model, Error> {
    if matches!(files::extension(path).as_str(), "gltf" | "glb") {
        let (wishes, replacements) = (Wishes { camera: None, ..context.wishes }, Default::default());
        return Ok(
            gltf::objects(&Import::new(context.assets, wishes, true, &replacements), path, with_materials)?.into()
        );
    }
    let shape = Shape::Mesh { mesh: Arc::new(mesh::read(context.assets, path, with_materials)?), smooth: None };
    Ok([Object { shape, transform: DAffine3::IDENTITY, material: None }].into())
}

impl<'a> Models<'a> {
    /// Reads each file once, in parallel. Faults in the tables are left for [`read`] to report, in order.
    pub fn load(objects: &[Table<'a>], context: Context) -> Self {
        let mut names: HashMap<&str, (Value, bool)> = HashMap::new();
        for object in objects {
            if let Some((name, file)) = object.get("file").and_then(|file| Some((file.text().ok()?, file))) {
                names.entry(name).or_insert((file, false)).1 |= object.get("material").is_none();
            }
        }
        let mut files: HashMap<PathBuf, (PathBuf, bool, Vec<&str>)> = HashMap::new();
        for (name, (file, with_materials)) in names {
            if let Ok(path) = context.file(file) {
                let entry = files.entry(context.assets.files.identity(&path)).or_insert((path, false, Vec::new()));
                entry.1 |= with_materials;
                entry.2.push(name);
            }
        }
        let meshes = files.into_par_iter().flat_map_iter(|(_, (path, with_materials, names))| {
            let mesh = read_model(context, &path, with_materials);
            names.into_iter().map(move |name| (name, mesh.clone()))
        });
        Self(meshes.collect())
    }

    fn get(&self, file: Value, context: Context) -> Result<Model> {
        match self.0.get(file.text()?) {
            Some(mesh) => mesh.clone().map_err(|cause| file.failure(cause)),
            None => context.file(file).and(Err(file.fault("cannot be found"))),
        }
    }
}

/// Adds to `objects`.
pub fn read(
    table: &Table,
    palette: &Palette,
    models: &Models,
    context: Context,
    objects: &mut Vec<Object>,
) -> Result<()> {
    let shape = shape(table)?;
    let material = table.get("material").map(|value| palette.material(value, context)).transpose()?;
    let transform = transform(table)?;
    if let Some(shape) = shape {
        objects.push(Object { shape, transform, material });
        return Ok(());
    }
    let (file, smooth) = (table.require("file")?, table.get("smooth").map(Value::flag).transpose()?);
    let model = models.get(file, context)?;
    if objects.len() + model.len() > import::MOST_OBJECTS {
        return Err(file.fault(format!("takes the scene past the limit of {} objects", import::MOST_OBJECTS)));
    }
    let shows_image = |input: &Input| matches!(input.texture.as_deref(), Some(Texture::Image(_)));
    if material.as_ref().is_some_and(|material| material.inputs().iter().any(shows_image))
        && model.iter().any(|part| matches!(&part.shape, Shape::Mesh { mesh, .. } if mesh.uvs.is_empty()))
    {
        context
            .assets
            .note(&context.file(file)?, "it has no texture coordinates, so an image on it shows as one flat colour");
    }
    for mut part in model.iter().cloned() {
        if let Shape::Mesh { smooth: own, .. } = &mut part.shape {
            *own = smooth.or(*own);
        }
        objects.push(Object {
            transform: transform * part.transform,
            material: material.clone().or(part.material),
            ..part
        });
    }
    Ok(())
}

/// `None` for a mesh.
fn shape(table: &Table) -> Result<Option<Shape>> {
    let vector = |key| table.require(key)?.vector();
    Ok(Some(match table.kind("object", None, KINDS, COMMON)? {
        "sphere" => Shape::Sphere {
            center: table.or("center", DVec3::ZERO, Value::vector)?,
            radius: radius(table.require("radius")?)?,
        },
        "quad" => {
            let (corner, u, v) = (vector("corner")?, vector("u")?, vector("v")?);
            if u.cross(v).try_normalize().is_none() {
                return Err(table
                    .require("v")?
                    .failure("`u` and `v` must not be zero or parallel, or the quad has no area"));
            }
            Shape::Quad { corner, u, v }
        }
        "box" => {
            let (min, max) = (vector("min")?, vector("max")?);
            if !min.cmplt(max).all() {
                return Err(table
                    .require("max")?
                    .fault("must be above `min` on every axis\nfor something flat, use a quad"));
            }
            Shape::Box { min, max }
        }
        _ => return Ok(None),
    }))
}

fn radius(value: Value) -> Result<f64> {
    if value.number(ANY)? < 0.0 {
        return Err(value.fault("must be above 0\nfor hollow glass, put a bubble inside: a smaller glass sphere with `ior` = 1 / 1.5 = 0.6667"));
    }
    value.number(POSITIVE)
}

fn transform(table: &Table) -> Result<DAffine3> {
    if let Some(value) = table.get("matrix") {
        return match ["scale", "rotate", "translate"].into_iter().find_map(|key| table.get(key)) {
            Some(other) => Err(other.fault("cannot be used with `matrix`")),
            None => matrix(value),
        };
    }
    let scale = DVec3::from(table.or("scale", [1.0; 3], |value| value.numbers(ANY))?);
    if scale.abs().min_element() < *POSITIVE.start() {
        return Err(table.require("scale")?.fault("must not be 0"));
    }
    let angles = table.or("rotate", DVec3::ZERO, Value::vector)?;
    let turned = (0..3).fold(DMat3::from_diagonal(scale), |matrix, axis| rotation(axis, angles[axis]) * matrix);
    Ok(DAffine3::from_mat3_translation(turned, table.or("translate", DVec3::ZERO, Value::vector)?))
}

/// Quarter turns are exact, so that a floor which is turned into a wall stays true to its axes.
fn rotation(axis: usize, degrees: f64) -> DMat3 {
    let (sin, cos) = libm::sincos((degrees % 360.0).to_radians());
    let (sin, cos) = if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) };
    let (mut columns, first, second) = (DVec3::AXES, (axis + 1) % 3, (axis + 2) % 3);
    (columns[first], columns[second]) =
        (columns[first] * cos + columns[second] * sin, columns[second] * cos - columns[first] * sin);
    DMat3::from_cols(columns[0], columns[1], columns[2])
}

fn matrix(value: Value) -> Result<DAffine3> {
    const FORM: &str = "four rows of four numbers";
    let rows = value.array(FORM, |row| row.array(FORM, |number| number.number(ANY)))?;
    if DVec4::from(rows[3]) != DVec4::W {
        return Err(value.fault("must have [0, 0, 0, 1] as its last row\nthe translation goes in the last column"));
    }
    let transform = DAffine3::from_mat4(DMat4::from_cols_array_2d(&rows).transpose());
    let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
    if transform.matrix3.determinant().abs() <= 1e-12 * x_axis.length() * y_axis.length() * z_axis.length() {
        return Err(value.fault("flattens the object: it has no inverse"));
    }
    Ok(transform)
}
