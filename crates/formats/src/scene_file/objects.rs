//! The `[[objects]]` list.

use burnish_core::scene::{Input, Object, Shape, Texture};
use glam::DVec3;

use super::layout::{Form, Layout, LazyLayout, key, kind, required};
use super::material::Palette;
use super::models::Models;
use super::value::{ANY, POSITIVE, Result, Table, Value};
use super::{Context, material_keys, transform};

pub static LAYOUT: LazyLayout = LazyLayout::new(|| {
    let vector = |name, help| required(name, Form::vector(), help);
    let keys = vec![
        key("material", Form::Text.or(Form::Table(&material_keys::LAYOUT)), "A name from [materials], or a table"),
        key("scale", Form::Number.one_or(3), "Applied first"),
        key("rotate", Form::vector(), "Degrees about X, then Y, then Z"),
        key("translate", Form::vector(), "Applied last"),
        key("matrix", Form::Number.times(4).times(4), "Four rows, in place of scale, rotate and translate"),
    ];
    let file = required("file", Form::Text, "An OBJ, PLY, STL, glTF or GLB file");
    let kinds = vec![
        kind(
            "sphere",
            "A sphere",
            [key("center", Form::vector(), "Its centre"), required("radius", Form::Number, "Its radius")],
        ),
        kind(
            "quad",
            "A parallelogram that faces along u × v",
            [vector("corner", "One corner"), vector("u", "One edge"), vector("v", "The other")],
        ),
        kind("box", "A box along the axes", [vector("min", "The lowest corner"), vector("max", "The highest")]),
        kind("mesh", "Triangles from a file", [file, key("smooth", Form::Flag, "Whether normals are blended")]),
    ];
    Layout { name: "object", keys, kinds, default_kind: None }
});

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
    let transform = transform::read(table)?;
    if let Some(shape) = shape {
        objects.push(Object { shape, transform, material });
        return Ok(());
    }
    let file = table.require("file")?;
    let smooth = table.get("smooth").map(Value::flag).transpose()?;
    let model = models.take(file, context)?;
    let shows_image = |input: &Input| matches!(input.texture.as_deref(), Some(Texture::Image(_)));
    if material.as_ref().is_some_and(|material| material.inputs().iter().any(shows_image))
        && model.iter().any(|part| matches!(&part.shape, Shape::Mesh { mesh, .. } if mesh.uvs.is_empty()))
    {
        context
            .assets
            .warn(&context.file(file)?, "it has no texture coordinates, so an image on it shows as one flat colour");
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
    Ok(Some(match table.kind(&LAYOUT)? {
        "sphere" => Shape::Sphere {
            center: table.or("center", DVec3::ZERO, Value::vector)?,
            radius: radius(table.require("radius")?)?,
        },
        "quad" => {
            let corner = vector("corner")?;
            let u = vector("u")?;
            let v = vector("v")?;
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
