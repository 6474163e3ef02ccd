//! Adds a scene's infinite lights up into one environment.

mod map;

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::{Encoding, Environment, Image, Pixels};
use glam::{DMat3, DVec3};
use map::{Layout, Map};
use rayon::prelude::*;

use super::entity::Entity;
use super::lights::{amount, checked, emitted};

use super::report::Result;
use super::statements::LARGEST;
use crate::images::Colors;

const ROWS: std::ops::RangeInclusive<usize> = 256..=8192;
/// Each is resampled for the whole environment.
const MOST_MAPS: usize = 16;
/// Along each side of a pixel that is near a sun.
const FINE_SAMPLES: usize = 6;

struct Layer {
    map: Map,
    to_light: DMat3,
    /// From the map's pixels to radiance.
    response: DMat3,
}

pub fn read(lights: &[Entity], gain: Rgb) -> Result<Environment> {
    let mut constant = Rgb::ZERO;
    let mut layers = Vec::new();
    for entity in lights {
        if entity.kind()? != "infinite" {
            continue;
        }
        if entity.reader.import.replaces_environment {
            entity.ignore_all();
            continue;
        }
        if entity.find("portal").is_some() {
            entity.warn("this light comes from all sides, and not only through its portal");
        }
        match layer(entity, gain)? {
            Some(_) if layers.len() == MOST_MAPS => {
                return Err(entity.fault(format!("at most {MOST_MAPS} infinite lights may have images")));
            }
            Some(layer) => layers.push(layer),
            None => {
                let strength = amount(entity, "illuminance")?.map_or(1.0, |illuminance| illuminance / PI);
                constant = checked(entity, constant + emitted(entity, "L", gain * strength as f32)?)?;
            }
        }
    }
    if layers.is_empty() {
        return Ok(Environment::Constant(constant));
    }
    Ok(Environment::Image { image: Arc::new(resampled(&layers, constant)), strength: 1.0, rotate: 0.0 })
}

fn layer(entity: &Entity, gain: Rgb) -> Result<Option<Layer>> {
    let old_name = entity.file("mapname")?;
    let is_old = old_name.is_some();
    let Some((path, _)) = old_name.or(entity.file("filename")?) else { return Ok(None) };
    let Some(sky) = entity.readable(entity.reader.import.assets.sky(&path), "an even sky") else { return Ok(None) };
    let image = &*sky.raw;
    let layout = if is_old || image.width != image.height { Layout::LatitudeLongitude } else { Layout::EqualArea };
    if layout == Layout::LatitudeLongitude && !is_old {
        entity.warn("this light's image is not square, so it is read by latitude and longitude, as in version 3");
    }
    let colors = colors(image, if is_old { Encoding::Linear } else { Encoding::Srgb });
    let map = Map::new(layout, image.width as usize, colors);
    // The skies that pbrt's `imgtool` makes are in ACES.
    let conversion = if let Colors::Matrix(matrix) = sky.colors { matrix } else { DMat3::IDENTITY };
    let illuminances = amount(entity, "illuminance")?.map(|wanted| (wanted, map.illuminance(conversion)));
    let strength = illuminances.filter(|&(_, own)| own > 0.0).map_or(1.0, |(wanted, own)| wanted / own);
    let factor = emitted(entity, "L", gain * strength as f32)?.as_dvec3();
    Ok(Some(Layer {
        map,
        to_light: entity.placement()?.matrix3.inverse(),
        response: DMat3::from_diagonal(factor) * conversion,
    }))
}

/// In rows from the top.
pub fn colors(image: &Image, encoding: Encoding) -> Vec<Rgb> {
    let pixel = |index: u32| image.pixel(index % image.width, index / image.width, encoding);
    (0..image.width * image.height).into_par_iter().map(pixel).collect()
}

/// Equirectangular, and as fine as the finest layer.
fn resampled(layers: &[Layer], constant: Rgb) -> Image {
    let rows = layers.iter().map(|layer| layer.map.rows_needed()).fold(*ROWS.start(), usize::max).min(*ROWS.end());
    let columns = 2 * rows;
    // The sine and cosine at each place across and each place down, for `side` × `side` samples in a pixel.
    let angles = |side: usize| {
        let at = |index: usize, count: usize| (index as f64 + 0.5) / (count * side) as f64;
        let across: Vec<_> = (0..columns * side).map(|index| libm::sincos(TAU * (at(index, columns) - 0.5))).collect();
        let down: Vec<_> = (0..rows * side).map(|index| libm::sincos(PI * at(index, rows))).collect();
        (across, down)
    };
    let coarse = angles(1);
    let fine = angles(FINE_SAMPLES);
    let pixel = |Layer { map, to_light, response }: &Layer, column: usize, row: usize| {
        let place = |(side, ahead): (f64, f64), (ring, rise): (f64, f64)| {
            map.place((*to_light * DVec3::new(side * ring, rise, -ahead * ring)).normalize())
        };
        let middle = place(coarse.0[column], coarse.1[row]);
        if !map.is_near_sun(middle) {
            return *response * map.color(middle);
        }
        let mut sum = DVec3::ZERO;
        let mut weight = 0.0;
        for &down in &fine.1[row * FINE_SAMPLES..][..FINE_SAMPLES] {
            for &across in &fine.0[column * FINE_SAMPLES..][..FINE_SAMPLES] {
                sum += map.color(place(across, down)) * down.0;
                weight += down.0;
            }
        }
        *response * sum / weight
    };
    let mut values = vec![0.0; 3 * columns * rows];
    values.par_chunks_mut(3 * columns).enumerate().for_each(|(row, values)| {
        for (column, value) in values.as_chunks_mut().0.iter_mut().enumerate() {
            let sum = layers.iter().fold(constant.as_dvec3(), |sum, layer| sum + pixel(layer, column, row));
            *value = sum.max(DVec3::ZERO).min(DVec3::splat(LARGEST)).as_vec3().to_array();
        }
    });
    Image { width: columns as u32, height: rows as u32, channels: 3, pixels: Pixels::F32(values) }
}
