//! The picture's size and crop, its filter, samples and depth, and how sensitive the film is.

use burnish_core::color::Rgb;
use burnish_core::scene::{Filter, Settings};

use super::entity::{Entity, NOT_NEGATIVE, POSITIVE};
use super::outline::Outline;
use super::report::Result;
use super::{Reader, spectrum};
use crate::description::Crop;
use crate::error::quoted;

const USUAL_SIZE: (u32, u32) = (1280, 720);
const USUAL_SAMPLES: u64 = 16;
const USUAL_DEPTH: u64 = 5;

pub struct Film {
    pub settings: Settings,
    pub crop: Option<Crop>,
    /// In millimetres.
    pub diagonal: f64,
    /// What the film multiplies light by. Every light is scaled by it, so that linear output matches pbrt's.
    pub gain: Rgb,
}

pub fn read(outline: &Outline, reader: &Reader) -> Result<Film> {
    let mut own_size = USUAL_SIZE;
    let mut diagonal = 35.0;
    let mut gain = Rgb::ONE;
    if let Some(film) = &outline.film {
        match film.kind()? {
            "rgb" | "image" => {}
            "gbuffer" | "spectral" => film.warn("of this film's channels, only red, green and blue are rendered"),
            other => return Err(film.unknown("film", other, &["rgb", "gbuffer", "spectral", "image"])),
        }
        film.ignore(&["filename", "savefp16", "coordinatesystem", "nbuckets", "lambdamin", "lambdamax"]);
        let side = |name, usual: u32| Ok(film.whole(name, usual.into(), 1..=Settings::MAX_SIDE.into())? as u32);
        own_size = (side("xresolution", USUAL_SIZE.0)?, side("yresolution", USUAL_SIZE.1)?);
        diagonal = film.within("diagonal", diagonal, POSITIVE)?;
        gain = sensitivity(film)?;
    }
    if let Some(camera) = &outline.camera {
        let open = camera.number("shutterclose", 1.0)? - camera.number("shutteropen", 0.0)?;
        if !reader.is_version_3 {
            gain *= if open > 0.0 { open as f32 } else { return Err(camera.fault("the shutter never opens")) };
        }
    }
    let (width, height) = own_size;
    let stated_crop = outline.film.as_ref().map_or(Ok(None), |film| crop(film, own_size))?;
    let crop = stated_crop.map(|crop| crop.at_size(own_size));
    let usual_filter = if reader.is_version_3 { Filter::Box } else { Filter::Gaussian };
    let (filter, filter_radius) = outline.filter.as_ref().map_or(Ok((usual_filter, None)), filter)?;
    let samples = outline.sampler.as_ref().map_or(Ok(USUAL_SAMPLES), samples)?;
    let max_bounces = outline.integrator.as_ref().map_or(Ok(USUAL_DEPTH), depth)? as u32;
    let mut seed = 0.0;
    for entity in outline.options.iter().chain(&outline.sampler) {
        entity.kind()?;
        entity.ignore(&["rendercoordsys", "wavefront", "disabletexturefiltering", "disablewavelengthjitter"]);
        seed = entity.number("seed", seed)?;
    }
    let seed = (seed as i64).cast_unsigned();
    let settings =
        Settings { width, height, crop, samples, max_bounces, seed, filter, filter_radius, ..Settings::default() };
    Ok(Film { settings, crop: stated_crop, diagonal, gain })
}

fn sensitivity(film: &Entity) -> Result<Rgb> {
    if film.text("sensor")?.is_some_and(|sensor| sensor != "cie1931") {
        film.warn("the sensor is taken to see colours as the eye does");
    }
    let white = match film.within("whitebalance", 0.0, NOT_NEGATIVE)? {
        0.0 => Rgb::ONE,
        kelvin => spectrum::daylight(kelvin).max(Rgb::splat(0.01)),
    };
    Ok((film.within("iso", 100.0, NOT_NEGATIVE)? / 100.0 * film.within("scale", 1.0, NOT_NEGATIVE)?) as f32 / white)
}

fn crop(film: &Entity, size: (u32, u32)) -> Result<Option<Crop>> {
    let window = film.numbers("cropwindow")?.map(Crop::Shares);
    let crop = window.or(film.numbers("pixelbounds")?.map(|bounds| Crop::Pixels(bounds, size)));
    match crop.map(|crop| crop.edges(size)) {
        Some([left, right, top, bottom]) if left == right || top == bottom => {
            Err(film.fault("the film's crop holds no pixels"))
        }
        _ => Ok(crop),
    }
}

fn filter(entity: &Entity) -> Result<(Filter, Option<f32>)> {
    let (filter, usual, shape): (_, _, &[(&str, f64)]) = match entity.kind()? {
        "box" => (Filter::Box, 0.5, &[]),
        "triangle" => (Filter::Triangle, 2.0, &[]),
        "gaussian" => (Filter::Gaussian, if entity.is_version_3() { 2.0 } else { 1.5 }, &[]),
        "mitchell" => (Filter::Mitchell, 2.0, &[("B", 1.0 / 3.0), ("C", 1.0 / 3.0)]),
        "sinc" => (Filter::Lanczos, 4.0, &[("tau", 3.0)]),
        other => return Err(entity.unknown("filter", other, &["box", "triangle", "gaussian", "mitchell", "sinc"])),
    };
    let range = || 0.0..=f64::from(Settings::MAX_FILTER_RADIUS);
    let along = |name, old_name| entity.within(name, entity.within(old_name, usual, range())?, range());
    let (across, down) = (along("xradius", "xwidth")?, along("yradius", "ywidth")?);
    if across != down {
        entity.warn("the filter has the mean of its two radii both ways");
    }
    for &(name, usual) in shape {
        if (entity.number(name, usual)? - usual).abs() > 0.01 {
            entity.warn(format!("the filter's `{name}` is taken as {usual:.2}"));
        }
    }
    let mut radius = (across + down) / 2.0;
    if filter == Filter::Gaussian {
        // Burnish's ends at 3σ. One that is cut off much sooner is a parabola, whose σ is its radius over √5.
        let sigma = entity.within("sigma", (0.5 / entity.within("alpha", 2.0, POSITIVE)?).sqrt(), NOT_NEGATIVE)?;
        radius = (3.0 * sigma.min(radius / 5f64.sqrt())).min(*range().end());
    }
    Ok((filter, Some(radius as f32).filter(|&radius| radius != filter.radius())))
}

fn samples(sampler: &Entity) -> Result<u64> {
    sampler.ignore(&["randomization", "jitter", "dimensions", "samplepixelcenter"]);
    let usual = match sampler.kind()? {
        "stratified" => sampler.whole("xsamples", 4, 1..=1 << 16)? * sampler.whole("ysamples", 4, 1..=1 << 16)?,
        "independent" | "random" => 4,
        _ => USUAL_SAMPLES,
    };
    sampler.whole("pixelsamples", usual, 1..=Settings::MAX_SAMPLES)
}

fn depth(integrator: &Entity) -> Result<u64> {
    let kind = integrator.kind()?;
    if !matches!(kind, "path" | "volpath") {
        integrator.warn(format!("Burnish traces paths in place of the integrator {}", quoted(kind)));
        integrator.ignore_all();
    }
    integrator.ignore(&["lightsampler", "lightsamplestrategy", "rrthreshold"]);
    Ok(integrator.whole("maxdepth", USUAL_DEPTH, 0..=u32::MAX.into())?.min(Settings::MAX_BOUNCES.into()))
}
