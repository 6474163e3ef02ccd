//! The statements that change the current transform.

use glam::{DAffine3, DMat3, DMat4, DVec3};

use super::report::Result;
use super::statements::Statement;

pub const SINGULAR: &str = "the transform here is singular: it flattens space, as a scale of 0 does";

/// What `statement` makes of the transform `current`.
pub fn applied(statement: &Statement, current: DAffine3) -> Result<DAffine3> {
    let numbers = &statement.numbers;
    let place = statement.place;
    let vector = |start: usize| DVec3::from_slice(&numbers[start..]);
    let transform = match statement.keyword {
        "Identity" => DAffine3::IDENTITY,
        "Translate" => current * DAffine3::from_translation(vector(0)),
        "Scale" => current * DAffine3::from_scale(vector(0)),
        "Rotate" if numbers[0] == 0.0 => current,
        "Rotate" => {
            let axis = vector(1).try_normalize().ok_or_else(|| place.fault("the axis of this turn has no length"))?;
            current * DAffine3::from_axis_angle(axis, numbers[0].to_radians())
        }
        "LookAt" => {
            let forward = (vector(3) - vector(0)).normalize_or_zero();
            let right = vector(6)
                .cross(forward)
                .try_normalize()
                .ok_or_else(|| place.fault("this `LookAt` looks at its own eye, or straight along its up vector"))?;
            let axes = DMat3::from_cols(right, forward.cross(right), forward).transpose();
            current * DAffine3::from_mat3_translation(axes, -(axes * vector(0)))
        }
        keyword => {
            let matrix = DMat4::from_cols_slice(numbers);
            let last_row = matrix.row(3);
            if last_row.w == 0.0 || last_row.truncate().abs().max_element() > 1e-6 * last_row.w.abs() {
                let hint = "pbrt lists a matrix column by column, so the translation comes last";
                return Err(place.fault(format!("this matrix is not affine\n{hint}")));
            }
            let given = DAffine3::from_mat4(matrix / last_row.w);
            if keyword == "Transform" { given } else { current * given }
        }
    };
    if transform.to_cols_array().iter().all(|number| number.abs() <= 1e30) {
        Ok(transform)
    } else {
        Err(place.fault("the transform grows beyond ±1e30 here"))
    }
}

/// Whether its axes span space, by more than rounding.
pub fn is_invertible(transform: DAffine3) -> bool {
    let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
    let lengths = DVec3::new(x_axis.length(), y_axis.length(), z_axis.length());
    lengths.min_element() > 1e-30 && transform.matrix3.determinant().abs() > 1e-14 * lengths.element_product()
}
