//! The `[[objects]]` list.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use burnish_core::scene::{Mesh, Object, Shape, Texture};
use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use rayon::prelude::*;

use super::Context;
use super::material::Palette;
use super::value::{ANY, POSITIVE, Result, Table, Value};
use crate::{Error, mesh};

const COMMON: &[&str] = &["material", "scale", "rotate", "translate", "matrix"];

const KINDS: &[(&str, &[&str])] = &[
    ("sphere", &["center", "radius"]),
    ("quad", &["corner", "u", "v"]),
    ("box", &["min", "max"]),
    ("mesh", &["file", "smooth"]),
];

/// Each mesh, or why it cannot be read, by every name that the scene gives its file.
pub struct Meshes<'a>(HashMap<&'a str, std::result::Result<Arc<Mesh>, Error>>);

impl<'a> Meshes<'a> {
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
            let mesh = mesh::read(context.assets, &path, with_materials).map(Arc::new);
            names.into_iter().map(move |name| (name, mesh.clone()))
        });
        Self(meshes.collect())
    }

    fn get(&self, file: Value, context: Context) -> Result<Arc<Mesh>> {
        match self.0.get(file.text()?) {
            Some(mesh) => mesh.clone().map_err(|cause| file.failure(cause)),
            None => context.file(file).and(Err(file.fault("cannot be found"))),
        }
    }
}

pub fn read(table: &Table, palette: &Palette, meshes: &Meshes, context: Context) -> Result<Object> {
    let vector = |key| table.require(key)?.vector();
    let shape = match table.kind("object", None, KINDS, COMMON)? {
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
        _ => Shape::Mesh {
            smooth: table.get("smooth").map(Value::flag).transpose()?,
            mesh: meshes.get(table.require("file")?, context)?,
        },
    };
    let material = table.get("material").map(|value| palette.material(value, context)).transpose()?;
    if let (Shape::Mesh { mesh, .. }, Some(material)) = (&shape, &material)
        && mesh.uvs.is_empty()
        && material.inputs().iter().any(|input| matches!(input.texture.as_deref(), Some(Texture::Image(_))))
    {
        context.assets.note(
            &context.file(table.require("file")?)?,
            "it has no texture coordinates, so an image on it shows as one flat colour",
        );
    }
    Ok(Object { shape, transform: transform(table)?, material })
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
