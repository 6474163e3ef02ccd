//! The camera. pbrt's looks down +z with +x to the right, so its space is left-handed.

use burnish_core::scene::{Camera, Projection};
use glam::{DAffine3, DMat3};

use super::entity::{Entity, NOT_NEGATIVE, POSITIVE};
use super::film::Film;
use super::report::Result;
use crate::description::{Optics, ScreenCamera, camera_facing};

const KINDS: [&str; 5] = ["perspective", "orthographic", "spherical", "realistic", "environment"];
/// In millimetres, of the stand-in for a system of lenses.
const FOCAL_LENGTH: f64 = 50.0;

/// The camera at the film's own size, and how it follows another size if it does.
pub fn read(entity: Option<&Entity>, film: &Film) -> Result<(Camera, Option<ScreenCamera>)> {
    let own_aspect = f64::from(film.settings.width) / f64::from(film.settings.height);
    let mut screen = ScreenCamera {
        to_world: DAffine3::IDENTITY,
        optics: Optics::Perspective { slope: 1.0 },
        window: None,
        own_aspect,
        lens_radius: 0.0,
        focal_distance: 1e6,
    };
    let Some(entity) = entity else { return Ok((screen.at_aspect(own_aspect), Some(screen))) };
    screen.to_world = entity.transform.inverse();
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = screen.to_world.matrix3;
    if [(x, y), (y, z), (z, x)].iter().any(|(a, b)| a.normalize().dot(b.normalize()).abs() > 0.01) {
        entity.unfaithful("a sheared camera", "an upright one");
    }
    let kind = entity.kind()?;
    screen.lens_radius = entity.within("lensradius", screen.lens_radius, NOT_NEGATIVE)?;
    screen.focal_distance = entity.number("focaldistance", screen.focal_distance)?;
    screen.optics = match kind {
        "orthographic" => Optics::Orthographic,
        "perspective" => {
            let half = entity.within("halffov", entity.within("fov", 90.0, 1e-6..=179.999)? / 2.0, 1e-6..=89.999)?;
            Optics::Perspective { slope: libm::tan(half.to_radians()) }
        }
        "realistic" => {
            entity.unfaithful("a \"realistic\" camera", "a thin lens of 50 mm");
            screen.lens_radius = entity.within("aperturediameter", 1.0, NOT_NEGATIVE)? / 2e3;
            screen.focal_distance = entity.number("focusdistance", 10.0)?;
            entity.ignore_all();
            Optics::Film { diagonal: film.diagonal, focal_length: FOCAL_LENGTH }
        }
        "spherical" | "environment" => {
            if kind == "spherical" && entity.choice("mapping", &["equalarea", "equirectangular"])? == "equalarea" {
                entity.unfaithful("an equal-area \"spherical\" camera", "an equirectangular one");
            }
            let placed = camera_facing(screen.to_world.translation, -z, y, -x);
            return Ok((Camera { projection: Projection::Panorama, ..placed }, None));
        }
        other => return Err(entity.unknown("camera", other, &KINDS)),
    };
    screen.window = window(entity, own_aspect)?;
    let camera = screen.at_aspect(own_aspect);
    if !(1e-20..1e20).contains(&screen.view_height(own_aspect)) || !(1e-6..1e6).contains(&camera.pixel_aspect) {
        return Err(entity.fault("the camera's view is too narrow or too wide to render"));
    }
    if camera.focus.is_some_and(|focus| focus < (1e-6 * camera.aperture / 2.0).max(1e-20)) {
        return Err(entity.fault("the focus must be ahead of the lens, by at least a millionth of its radius"));
    }
    Ok((camera, Some(screen)))
}

/// Left, right, bottom and top, if the file states them or their proportions.
fn window(entity: &Entity, aspect: f64) -> Result<Option<[f64; 4]>> {
    let framed = ScreenCamera::usual_window(entity.within("frameaspectratio", aspect, POSITIVE)?);
    match entity.numbers("screenwindow")?.or(entity.find("frameaspectratio").map(|_| framed)) {
        Some([left, right, bottom, top]) if (right - left).abs().min((top - bottom).abs()) < 1e-20 => {
            Err(entity.fault("the screen window is empty"))
        }
        window => Ok(window),
    }
}
