//! Turns pbrt's spectra into linear Rec. 709.

use burnish_core::color::Rgb;
use glam::DVec3;

use super::color_space::luminance;
use super::entity::Entity;
use super::report::Result;
use super::statements::{LARGEST, Param, Type};
use super::tables::{FIRST_WAVELENGTH, GLASSES, ILLUMINANTS, METALS, OBSERVER, WAVELENGTH_STEP};
use crate::color_space::from_xyz;
use crate::error::{quoted, suggestion};
use crate::files;

/// Planck's second constant, and Wien's, in nanometre kelvins.
const RADIATION: f64 = 1.438_777e7;
const DISPLACEMENT: f64 = 2.897_772e6;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A reflectance or a coefficient. It is seen in daylight, and a flat spectrum is grey.
    Factor,
    /// The same, but its ends go on beyond its samples, since an index of 0 means nothing.
    Index,
    Light,
}

impl Entity<'_> {
    pub fn color(&self, name: &str, role: Role) -> Result<Option<Rgb>> {
        let Some(param) = self.find(name) else { return Ok(None) };
        let color = match (param.kind, &param.numbers[..]) {
            (Type::Number, &[grey]) => return Ok(Some(Rgb::splat(grey as f32))),
            (Type::Rgb | Type::Number, _) => {
                let conversion = self.color_space.conversion();
                let white = if role == Role::Light { DVec3::ONE } else { conversion * DVec3::ONE };
                conversion * DVec3::from(param.exactly()?) / white
            }
            (Type::Xyz, _) => from_xyz(param.exactly()?.into()),
            // Version 3 gives a scale too, for a curve whose peak is 1.
            (Type::Blackbody, &[kelvin, scale]) if self.is_version_3() => as_light(|at| black_body(kelvin, at)) * scale,
            (Type::Blackbody, &[kelvin, scale]) => unit(as_light(|at| black_body(kelvin, at))) * scale,
            (Type::Blackbody, _) => {
                let [kelvin] = param.exactly()?;
                unit(as_light(|at| black_body(kelvin, at)))
            }
            (Type::Spectrum, []) => match named(param.text()?) {
                Some(color) => color,
                None => self.sampled(param, &self.spectrum_file(param)?, role)?,
            },
            (Type::Spectrum, numbers) => self.sampled(param, numbers, role)?,
            (Type::Text | Type::Texture, _) => return Err(param.needs("a colour or a spectrum")),
        };
        Ok(Some(color.max(DVec3::ZERO).min(DVec3::splat(LARGEST)).as_vec3()))
    }

    fn sampled(&self, param: &Param, numbers: &[f64], role: Role) -> Result<DVec3> {
        let (samples @ [_, ..], []) = numbers.as_chunks::<2>() else {
            return Err(param.needs("pairs of a wavelength and a value"));
        };
        let mut samples = samples.to_vec();
        samples.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let goes_on = role == Role::Index || self.is_version_3() || samples.len() == 1;
        let curve = |wavelength: f64| {
            let next = samples.partition_point(|sample| sample[0] < wavelength);
            match (samples[..next].last(), samples.get(next)) {
                (Some(&[start, low]), Some(&[end, high])) => low + (high - low) * (wavelength - start) / (end - start),
                (Some(&[at, value]), _) | (_, Some(&[at, value])) if goes_on || at == wavelength => value,
                _ => 0.0,
            }
        };
        Ok(match role {
            Role::Light if self.is_version_3() => as_light(curve),
            Role::Light => unit(as_light(curve)),
            _ => seen(|at, daylight| curve(at) * daylight) / seen(|_, daylight| daylight),
        })
    }

    fn spectrum_file(&self, param: &Param) -> Result<Vec<f64>> {
        let name = param.text()?;
        let place = param.place;
        let assets = self.reader.import.assets;
        let path = self.reader.sources.resolve(assets, name, place)?;
        let bytes = assets.read(&path).map_err(|cause| {
            if name.contains('.') || assets.exists(&path) {
                return place.fault(cause);
            }
            let names = METALS.iter().map(|row| row.0).chain(GLASSES.iter().map(|row| row.0));
            let hint = suggestion(name, names.chain(ILLUMINANTS.iter().map(|row| row.0)));
            place.fault(format!("{} is neither a named spectrum nor a file\n{hint}", quoted(name)))
        })?;
        let text = files::text(&bytes);
        let lines = text.split(['\r', '\n']).map(|line| line.split_once('#').map_or(line, |(data, _)| data));
        let number = |word: &str| {
            let value = word.parse().ok().filter(|value: &f64| value.abs() <= LARGEST);
            value.ok_or_else(|| place.fault(format!("{} has {}, which is not a number", quoted(name), quoted(word))))
        };
        lines.flat_map(str::split_whitespace).map(number).collect()
    }
}

pub fn named(name: &str) -> Option<DVec3> {
    let metal = METALS.iter().find(|row| row.0 == name).map(|row| row.1.into());
    let glass = GLASSES.iter().find(|row| row.0 == name).map(|row| DVec3::splat(row.1));
    metal.or(glass).or_else(|| ILLUMINANTS.iter().find(|row| row.0 == name).map(|row| of_chromaticity(row.1)))
}

/// The CIE's illuminant D, or a black body where that is not defined, with a luminance of 1.
pub fn daylight(kelvin: f64) -> Rgb {
    if kelvin < 4000.0 {
        return unit(as_light(|at| black_body(kelvin, at))).as_vec3();
    }
    let terms =
        if kelvin <= 7000.0 { [-4.607, 2.9678, 0.09911, 0.244_063] } else { [-2.0064, 1.9018, 0.24748, 0.23704] };
    let x = terms.iter().fold(0.0, |sum, term| sum * 1e3 / kelvin + term);
    of_chromaticity([x, (2.87 - 3.0 * x) * x - 0.275]).as_vec3()
}

fn of_chromaticity([x, y]: [f64; 2]) -> DVec3 {
    from_xyz(DVec3::new(x, y, 1.0 - x - y) / y)
}

/// Planck's law, with a peak of 1.
fn black_body(kelvin: f64, wavelength: f64) -> f64 {
    let planck = |product: f64| libm::pow(product, -5.0) / libm::expm1(RADIATION / product);
    if kelvin >= 1.0 { planck(wavelength * kelvin) / planck(DISPLACEMENT) } else { 0.0 }
}

/// Version 4 gives every light's spectrum a luminance of 1.
fn unit(color: DVec3) -> DVec3 {
    if luminance(color) > 0.0 { color / luminance(color) } else { DVec3::ZERO }
}

/// A flat spectrum of 1 has a luminance of 1.
fn as_light(curve: impl Fn(f64) -> f64) -> DVec3 {
    seen(|at, _| curve(at)) / luminance(seen(|_, _| 1.0))
}

/// The colour, up to a factor, of a curve that is given the wavelength and the power of daylight there.
fn seen(curve: impl Fn(f64, f64) -> f64) -> DVec3 {
    let mut sum = DVec3::ZERO;
    for (row, pair) in OBSERVER.windows(2).enumerate() {
        for step in 0..WAVELENGTH_STEP {
            let share = step as f64 / WAVELENGTH_STEP as f64;
            let [x, y, z, daylight] = [0, 1, 2, 3].map(|at| pair[0][at] + (pair[1][at] - pair[0][at]) * share);
            sum += DVec3::new(x, y, z) * curve((FIRST_WAVELENGTH + row * WAVELENGTH_STEP + step) as f64, daylight);
        }
    }
    from_xyz(sum)
}
