//! The camera. pbrt's looks down +z with +x to the right, so its space is left-handed.

use burnish_core::scene::{Camera, Projection};
use glam::{DMat3, DVec3};

use super::entity::{Entity, NOT_NEGATIVE, POSITIVE};
use super::film::Film;
use super::report::Result;

const KINDS: [&str; 5] = ["perspective", "orthographic", "spherical", "realistic", "environment"];
/// In millimetres, of the stand-in for a system of lenses.
const FOCAL_LENGTH: f64 = 50.0;

pub fn read(entity: Option<&Entity>, film: &Film) -> Result<Camera> {
    let aspect = f64::from(film.settings.width) / f64::from(film.settings.height);
    let Some(entity) = entity else {
        let projection = perspective(2.0 * (1.0 / aspect).max(1.0));
        return Ok(Camera { projection, ..facing(DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z) });
    };
    let to_world = entity.transform.inverse();
    let (from, DMat3 { x_axis: x, y_axis: y, z_axis: z }) = (to_world.translation, to_world.matrix3);
    if [(x, y), (y, z), (z, x)].iter().any(|(a, b)| a.normalize().dot(b.normalize()).abs() > 0.01) {
        entity.unfaithful("a sheared camera", "an upright one");
    }
    let kind = entity.kind()?;
    let mut lens = (entity.within("lensradius", 0.0, NOT_NEGATIVE)?, entity.number("focaldistance", 1e6)?);
    // The scene units, or the slope, of one unit of the screen window.
    let unit = match kind {
        "orthographic" => 1.0,
        "perspective" => {
            let half = entity.within("halffov", entity.within("fov", 90.0, 1e-6..=179.999)? / 2.0, 1e-6..=89.999)?;
            libm::tan(half.to_radians()) / z.length()
        }
        "realistic" => {
            entity.unfaithful("a \"realistic\" camera", "a thin lens of 50 mm");
            lens = (entity.within("aperturediameter", 1.0, NOT_NEGATIVE)? / 2e3, entity.number("focusdistance", 10.0)?);
            entity.ignore_all();
            let shorter_side = film.diagonal / libm::hypot(1.0, aspect.max(1.0 / aspect));
            shorter_side / 2.0 / FOCAL_LENGTH / z.length()
        }
        "spherical" | "environment" => {
            if kind == "spherical" && entity.choice("mapping", &["equalarea", "equirectangular"])? == "equalarea" {
                entity.unfaithful("an equal-area \"spherical\" camera", "an equirectangular one");
            }
            return Ok(Camera { projection: Projection::Panorama, ..facing(from, -z, y, -x) });
        }
        other => return Err(entity.unknown("camera", other, &KINDS)),
    };
    let [left, right, bottom, top] = window(entity, aspect)?;
    let (across, up) = (x * (right - left), y * (top - bottom));
    let is_framed = entity.find("screenwindow").or(entity.find("frameaspectratio")).is_some();
    // At another size, the pixels keep their shape, and so the view keeps its height.
    let pixel_aspect = across.length() / up.length() / if is_framed { film.own_aspect } else { aspect };
    let height = up.length() * unit;
    if !(1e-20..1e20).contains(&height) || !(1e-6..1e6).contains(&pixel_aspect) {
        return Err(entity.fault("the camera's view is too narrow or too wide to render"));
    }
    let (radius, distance) = lens;
    if radius > 0.0 && distance * z.length() < (1e-6 * radius * y.length()).max(1e-20) {
        return Err(entity.fault("the focus must be ahead of the lens, by at least a millionth of its radius"));
    }
    Ok(Camera {
        projection: if kind == "orthographic" { Projection::Orthographic { height } } else { perspective(height) },
        pixel_aspect,
        aperture: 2.0 * radius * y.length(),
        focus: (radius > 0.0).then(|| distance * z.length()),
        shift: [(left + right) / (right - left) * across.length() / up.length(), (bottom + top) / (top - bottom)]
            .map(|twice| twice / 2.0),
        ..facing(from, across, up, z)
    })
}

/// `height` is that of the view at a distance of 1.
fn perspective(height: f64) -> Projection {
    Projection::Perspective { fov: 2.0 * libm::atan(height / 2.0).to_degrees() }
}

fn facing(from: DVec3, right: DVec3, up: DVec3, forward: DVec3) -> Camera {
    // A target that is near a far eye would be rounded off its line.
    let at = from + forward.normalize() * from.length().max(1.0);
    Camera { from, at, up: up.normalize(), mirror: forward.cross(up).dot(right) < 0.0, ..Camera::default() }
}

/// Left, right, bottom and top. By default, the shorter side goes from -1 to 1.
fn window(entity: &Entity, aspect: f64) -> Result<[f64; 4]> {
    let aspect = entity.within("frameaspectratio", aspect, POSITIVE)?;
    let (across, up) = (aspect.max(1.0), (1.0 / aspect).max(1.0));
    match entity.numbers("screenwindow")?.unwrap_or([-across, across, -up, up]) {
        [left, right, bottom, top] if (right - left).abs().min((top - bottom).abs()) < 1e-20 => {
            Err(entity.fault("the screen window is empty"))
        }
        window => Ok(window),
    }
}
