//! Where an object stands.

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};

use super::value::{ANY, POSITIVE, Result, Table, Value};

pub fn read(table: &Table) -> Result<DAffine3> {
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
    let mut columns = DVec3::AXES;
    let first = (axis + 1) % 3;
    let second = (axis + 2) % 3;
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
