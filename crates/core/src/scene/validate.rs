//! Checks a description that a program has made, so that a mistake in it is an error and never a panic.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::*;

/// A part of a description that breaks the rules in its documentation.
#[derive(Debug, thiserror::Error)]
#[error("{part}: {problem}")]
pub struct InvalidScene {
    /// Such as "object 3". Objects and lights are numbered from 1.
    pub part: String,
    pub problem: String,
}

type Check = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($problem:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($problem)+));
        }
    };
}

fn in_part(part: impl FnOnce() -> String, check: Check) -> Result<(), InvalidScene> {
    check.map_err(|problem| InvalidScene { part: part(), problem })
}

impl Scene {
    /// Finds the first mistake. Compiling a scene calls this.
    pub fn validate(&self) -> Result<(), InvalidScene> {
        self.settings.validate()?;
        match &self.viewpoint {
            Viewpoint::Camera(camera) => camera.validate()?,
            Viewpoint::Framing { side } => in_part(|| "the viewpoint".into(), check_direction("`side`", *side))?,
        }
        in_part(|| "the environment".into(), check_environment(&self.environment))?;
        in_part(|| "the medium".into(), self.medium.as_deref().map_or(Ok(()), check_medium))?;
        let mut checked = Checked::default();
        for (number, object) in (1usize..).zip(&self.objects) {
            in_part(|| format!("object {number}"), checked.object(object))?;
        }
        (1usize..)
            .zip(&self.lights)
            .try_for_each(|(number, light)| in_part(|| format!("light {number}"), check_light(light)))
    }
}

impl Settings {
    pub fn validate(&self) -> Result<(), InvalidScene> {
        in_part(|| "the settings".into(), check_settings(self))
    }
}

impl Camera {
    pub fn validate(&self) -> Result<(), InvalidScene> {
        in_part(|| "the camera".into(), check_camera(self))
    }
}

fn check_settings(settings: &Settings) -> Check {
    let &Settings { width, height, crop, samples, filter_radius, clamp, exposure, .. } = settings;
    let sides = 1..=Settings::MAX_SIDE;
    require!(
        sides.contains(&width) && sides.contains(&height),
        "the size is {width}x{height}, but each side must be from 1 to {}",
        sides.end()
    );
    require!(crop.is_none_or(|crop| crop.is_within(width, height)), "the crop is empty, or is not within the picture");
    require!(
        samples <= Settings::MAX_SAMPLES,
        "{samples} samples are more than the limit of {}",
        Settings::MAX_SAMPLES
    );
    require!(
        filter_radius.is_none_or(|radius| (0.0..=Settings::MAX_FILTER_RADIUS).contains(&radius)),
        "the filter's radius must be from 0 to {}",
        Settings::MAX_FILTER_RADIUS
    );
    require!(clamp.is_none_or(|clamp| clamp > 0.0), "the clamp must be above 0");
    require!(exposure.is_finite(), "the exposure is not finite");
    Ok(())
}

fn check_direction(name: &str, direction: glam::DVec3) -> Check {
    require!(direction.try_normalize().is_some(), "{name} has no direction");
    Ok(())
}

fn check_camera(camera: &Camera) -> Check {
    check_direction("the line from `from` to `at`", camera.at - camera.from)?;
    match camera.projection {
        Projection::Perspective { fov } => {
            require!(fov > 0.0 && fov < 180.0, "`fov` must be between 0 and 180 degrees");
        }
        Projection::Orthographic { height } => {
            require!(height > 0.0 && height.is_finite(), "`height` must be finite and above 0");
        }
        Projection::Panorama => {}
    }
    let numbers = [camera.aperture, camera.near, camera.pixel_aspect, camera.shift[0], camera.shift[1]];
    require!(camera.up.is_finite() && numbers.into_iter().all(f64::is_finite), "one of its numbers is not finite");
    require!(camera.focus.is_none_or(|focus| focus > 0.0), "`focus` must be above 0");
    require!(camera.pixel_aspect > 0.0, "`pixel_aspect` must be above 0");
    require!(camera.far > camera.near, "`far` must be beyond `near`");
    Ok(())
}

fn check_environment(environment: &Environment) -> Check {
    let is_finite = match environment {
        Environment::Constant(color) => color.is_finite(),
        Environment::Gradient { bottom, top } => bottom.is_finite() && top.is_finite(),
        Environment::Image { image, strength, rotate } => {
            check_image(image)?;
            strength.is_finite() && rotate.is_finite()
        }
    };
    require!(is_finite, "one of its numbers is not finite");
    Ok(())
}

fn check_light(light: &Light) -> Check {
    match light {
        Light::Sun(Sun { direction, irradiance, angle }) => {
            require!(irradiance.is_finite(), "its irradiance is not finite");
            require!((0.0..=180.0).contains(angle), "its angle must be from 0 to 180 degrees");
            check_direction("it", *direction)
        }
        Light::Lamp(Lamp { position, intensity, radius, spot, range }) => {
            require!(
                position.is_finite() && intensity.is_finite() && radius.is_finite(),
                "one of its numbers is not finite"
            );
            require!(range.is_none_or(|range| range > 0.0), "its range must be above 0");
            spot.map_or(Ok(()), |spot| check_direction("its spot", spot.direction))
        }
    }
}

fn check_medium(medium: &Medium) -> Check {
    let is_valid = |coefficient: color::Rgb| coefficient.cmpge(color::Rgb::ZERO).all();
    require!(is_valid(medium.absorption) && is_valid(medium.scattering), "a medium has a coefficient below 0");
    require!(medium.anisotropy.is_finite(), "a medium's anisotropy is not finite");
    Ok(())
}

fn check_image(&Image { width, height, channels, ref pixels }: &Image) -> Check {
    require!(width > 0 && height > 0, "an image has no pixels");
    require!((1..=4).contains(&channels), "an image has {channels} channels, and not 1 to 4");
    let values = match pixels {
        Pixels::U8(values) => values.len(),
        Pixels::U16(values) | Pixels::F16(values) => values.len(),
        Pixels::F32(values) => values.len(),
        Pixels::Udim(tiles) => {
            require!(
                tiles.values().all(|tile| !matches!(tile.pixels, Pixels::Udim(_))),
                "a UDIM tile has tiles itself"
            );
            return tiles.values().try_for_each(|tile| check_image(tile));
        }
        Pixels::Rgbe(values) => {
            require!(channels == 3, "an RGBE image has {channels} channels, and not 3");
            3 * values.len()
        }
    };
    let expected = u128::from(width) * u128::from(height) * channels as u128;
    require!(values as u128 == expected, "an image of {width}x{height}x{channels} has {values} values");
    Ok(())
}

/// The addresses of the shared parts that have been checked, so that each is read once.
#[derive(Default)]
struct Checked(HashSet<usize>);

impl Checked {
    fn is_new<T>(&mut self, part: &Arc<T>) -> bool {
        Arc::strong_count(part) == 1 || self.0.insert(Arc::as_ptr(part).addr())
    }

    fn object(&mut self, Object { shape, transform, material }: &Object) -> Check {
        require!(transform.is_finite(), "its transform is not finite");
        let is_finite = match shape {
            Shape::Sphere { center, radius } => center.is_finite() && radius.is_finite(),
            Shape::Quad { corner, u, v } => corner.is_finite() && u.is_finite() && v.is_finite(),
            Shape::Box { min, max } => min.is_finite() && max.is_finite(),
            Shape::Mesh { mesh, .. } => {
                self.mesh(mesh)?;
                mesh.origin.is_finite()
            }
        };
        require!(is_finite, "its shape has a number that is not finite");
        material.as_ref().map_or(Ok(()), |material| self.material(material))
    }

    fn mesh(&mut self, mesh: &Arc<Mesh>) -> Check {
        if !self.is_new(mesh) {
            return Ok(());
        }
        let vertices = mesh.positions.len();
        let lists = [
            ("normals", mesh.normals.len()),
            ("uvs", mesh.uvs.len()),
            ("colors", mesh.colors.len()),
            ("alphas", mesh.alphas.len()),
            ("more_uvs", mesh.more_uvs[0].len()),
            ("more_uvs", mesh.more_uvs[1].len()),
            ("tangents", mesh.tangents.len()),
        ];
        for (name, length) in lists {
            require!(length == 0 || length == vertices, "its mesh has {length} `{name}` for {vertices} positions");
        }
        let chunks = mesh.triangles.as_flattened().par_chunks(1 << 16);
        if let Some(last) = chunks.filter_map(|chunk| chunk.iter().copied().max()).max() {
            require!((last as usize) < vertices, "a triangle of its mesh uses vertex {last}, but there are {vertices}");
        }
        let is_finite = |chunk: &[f32]| chunk.iter().fold(true, |all, number| all & number.is_finite());
        require!(
            mesh.positions.as_flattened().par_chunks(1 << 16).all(is_finite),
            "a position of its mesh is not finite"
        );
        if let Some(&last) = mesh.triangle_materials.iter().max() {
            let assigned = mesh.triangle_materials.len();
            let triangles = mesh.triangles.len();
            require!(assigned == triangles, "its mesh has {assigned} `triangle_materials` for {triangles} triangles");
            let materials = mesh.materials.len();
            require!(
                (last as usize) < materials,
                "a triangle of its mesh uses material {last}, but there are {materials}"
            );
        }
        mesh.materials.iter().try_for_each(|material| self.material(material))
    }

    fn material(&mut self, material: &Arc<Material>) -> Check {
        if !self.is_new(material) {
            return Ok(());
        }
        let mut waiting = vec![&**material];
        let mut mixed = 0;
        while let Some(part) = waiting.pop() {
            if let Finish::Mix { first, second, .. } = &part.finish {
                waiting.extend([&**first, &**second]);
                mixed += 1;
                require!(mixed < Finish::MAX_MIXED, "it mixes more than {} materials", Finish::MAX_MIXED);
            }
            let sides = part.media.iter().flat_map(|boundary| [&boundary.inside, &boundary.outside]);
            sides.flatten().try_for_each(|medium| check_medium(medium))?;
            part.normal.iter().try_for_each(|texture| self.texture(texture))?;
            for input in [&part.emission, &part.opacity, &part.bump].into_iter().chain(part.finish.inputs()) {
                require!(!input.factor.is_nan(), "a parameter of its material is not a number");
                input.texture.iter().try_for_each(|texture| self.texture(texture))?;
            }
        }
        Ok(())
    }

    fn texture(&mut self, texture: &Arc<Texture>) -> Check {
        if !self.is_new(texture) {
            return Ok(());
        }
        for (index, part) in texture.parts().enumerate() {
            require!(index < Texture::MAX_PARTS, "a texture has more than {} parts", Texture::MAX_PARTS);
            match part {
                Texture::Image(texture) => check_image(&texture.image)?,
                Texture::Checker { size, .. } | Texture::Noise { size, .. } => {
                    require!(*size > 0.0, "a texture's size must be above 0");
                }
                Texture::Mapped(_, Mapping::MoreUvs(set)) => {
                    require!(*set < 2, "a texture uses set {set} of `more_uvs`, which has two");
                }
                _ => {}
            }
        }
        Ok(())
    }
}
