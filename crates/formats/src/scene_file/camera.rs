//! The `[camera]` table.

use burnish_core::scene::{Camera, Projection};

use super::layout::{Form, Layout, LazyLayout, key, kind, required};
use super::value::{ANY, NOT_NEGATIVE, POSITIVE, Result, Table, Value};

pub static LAYOUT: LazyLayout = LazyLayout::new(|| Layout {
    name: "camera",
    keys: vec![
        key("from", Form::vector(), "Where it stands"),
        key("at", Form::vector(), "The point that it looks at"),
        key("up", Form::vector(), "The way that is up in the picture"),
        key("aperture", Form::Number, "The diameter of the lens"),
        key("focus", Form::Number, "The distance that is sharp"),
        key("near", Form::Number, "The depth from which it sees"),
        key("far", Form::Number, "The depth up to which it sees"),
        key("mirror", Form::Flag, "Swaps left and right"),
        key("shift", Form::Number.times(2), "Moves the frame right and up, in picture heights"),
    ],
    kinds: vec![
        kind(
            "perspective",
            "Through a pinhole or a thin lens",
            [key("fov", Form::Number, "The vertical field of view, in degrees")],
        ),
        kind(
            "orthographic",
            "Along parallel rays",
            [required("height", Form::Number, "The picture's height in scene units")],
        ),
        kind("panorama", "All round, as an equirectangular image", []),
    ],
    default_kind: Some("perspective"),
});

/// What the table does not give is as in `usual`.
pub fn read(table: &Table, usual: Camera) -> Result<Camera> {
    let usual_kind = match usual.projection {
        Projection::Perspective { .. } => "perspective",
        Projection::Orthographic { .. } => "orthographic",
        Projection::Panorama => "panorama",
    };
    let projection = match (table.kind_or(&LAYOUT, Some(usual_kind))?, usual.projection) {
        ("perspective", Projection::Perspective { fov: degrees }) => {
            Projection::Perspective { fov: table.or("fov", degrees, fov)? }
        }
        ("perspective", _) => Projection::Perspective { fov: table.or("fov", 90.0, fov)? },
        ("orthographic", Projection::Orthographic { height }) => {
            Projection::Orthographic { height: table.number("height", height, POSITIVE)? }
        }
        ("orthographic", _) => Projection::Orthographic { height: table.require("height")?.number(POSITIVE)? },
        _ => Projection::Panorama,
    };
    let from = table.or("from", usual.from, Value::vector)?;
    let at = table.or("at", usual.at, Value::vector)?;
    if (at - from).try_normalize().is_none() {
        let culprit = table.get("at").map_or_else(|| table.require("from"), Ok)?;
        return Err(culprit.failure("`from` and `at` are the same point, so the camera looks nowhere"));
    }
    // An imported camera's planes suit only the place where it stood.
    let planes = if from == usual.from { &usual } else { &Camera::default() };
    let near = table.number("near", planes.near, NOT_NEGATIVE)?;
    let far = table.number("far", planes.far, POSITIVE)?;
    if far <= near {
        let culprit = table.get("far").map_or_else(|| table.require("near"), Ok)?;
        return Err(
            culprit.failure(format!("`far` ({far}) must be beyond `near` ({near}), or the camera sees nothing"))
        );
    }
    Ok(Camera {
        projection,
        from,
        at,
        up: table.or("up", usual.up, Value::direction)?,
        aperture: table.number("aperture", usual.aperture, NOT_NEGATIVE)?,
        focus: table.or("focus", usual.focus, |focus| focus.number(POSITIVE).map(Some))?,
        mirror: table.or("mirror", usual.mirror, Value::flag)?,
        shift: table
            .or("shift", usual.shift, |value| value.array("two numbers", |item| item.number(-1000.0..=1000.0)))?,
        pixel_aspect: usual.pixel_aspect,
        near,
        far,
    })
}

fn fov(value: Value) -> Result<f64> {
    let degrees = Some(value.number(ANY)?).filter(|&degrees| degrees > 0.0 && degrees < 180.0);
    degrees
        .ok_or_else(|| value.fault("must be above 0 and below 180 degrees\nfor a wider view, use type = \"panorama\""))
}
