//! The `[camera]` table.

use burnish_core::scene::{Camera, Projection};

use super::value::{ANY, NOT_NEGATIVE, POSITIVE, Result, Table, Value};

const KINDS: &[(&str, &[&str])] = &[("perspective", &["fov"]), ("orthographic", &["height"]), ("panorama", &[])];

pub fn read(table: &Table) -> Result<Camera> {
    let projection = match table.kind(
        "camera",
        Some("perspective"),
        KINDS,
        &["from", "at", "up", "aperture", "focus", "mirror", "shift"],
    )? {
        "perspective" => Projection::Perspective { fov: table.or("fov", 90.0, fov)? },
        "orthographic" => Projection::Orthographic { height: table.require("height")?.number(POSITIVE)? },
        _ => Projection::Panorama,
    };
    let usual = Camera::default();
    let (from, at) = (table.or("from", usual.from, Value::vector)?, table.or("at", usual.at, Value::vector)?);
    if (at - from).try_normalize().is_none() {
        let culprit = table.get("at").map_or_else(|| table.require("from"), Ok)?;
        return Err(culprit.failure("`from` and `at` are the same point, so the camera looks nowhere"));
    }
    Ok(Camera {
        projection,
        from,
        at,
        up: table.or("up", usual.up, Value::direction)?,
        aperture: table.number("aperture", usual.aperture, NOT_NEGATIVE)?,
        focus: table.get("focus").map(|focus| focus.number(POSITIVE)).transpose()?,
        mirror: table.or("mirror", usual.mirror, Value::flag)?,
        shift: table
            .or("shift", usual.shift, |value| value.array("two numbers", |item| item.number(-1000.0..=1000.0)))?,
        pixel_aspect: usual.pixel_aspect,
    })
}

fn fov(value: Value) -> Result<f64> {
    let degrees = Some(value.number(ANY)?).filter(|&degrees| degrees > 0.0 && degrees < 180.0);
    degrees
        .ok_or_else(|| value.fault("must be above 0 and below 180 degrees\nfor a wider view, use type = \"panorama\""))
}
