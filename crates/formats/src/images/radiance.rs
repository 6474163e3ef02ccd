//! Radiance HDR images. They stay in their four bytes a pixel, where `image` would make twelve of them.

use std::borrow::Cow;

use burnish_core::scene::{Image, Pixels};
use glam::{DMat3, DVec3};

use super::raster::Orientation;
use super::{Colors, Decoded, Result, check_size};
use crate::color_space::{ColorSpace, D65};
use crate::error::quoted;

/// A run takes two bytes for at most 127 values of one channel.
const MOST_PIXELS_A_BYTE: usize = 16;

pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    let mut rest = bytes;
    let mut lines = std::iter::from_fn(|| {
        let line;
        (line, rest) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
        Some(String::from_utf8_lossy(line.trim_ascii_end()))
    });
    let colors = colors(lines.by_ref().take_while(|line| !line.is_empty()))?;
    let size = lines.next().ok_or("the image is cut off in its header")?;
    let (orientation, length, rows) =
        layout(&size).ok_or_else(|| format!("{} is not a size such as `-Y 512 +X 1024`", quoted(&size)))?;
    let (width, height) = check_size(length, rows)?;
    let count = width as usize * height as usize;
    if count > rest.len() * MOST_PIXELS_A_BYTE {
        return Err(format!(
            "the header promises {width}x{height} pixels, more than {} bytes can hold; is it cut off?",
            rest.len()
        ));
    }
    let mut pixels = vec![[0; 4]; count];
    for (number, row) in pixels.chunks_exact_mut(length).enumerate() {
        rest = read_row(rest, row)
            .ok_or_else(|| format!("the image is damaged or cut off in row {} of {height}", number + 1))?;
    }
    Ok(Decoded::new(orientation.upright(Image { width, height, channels: 3, pixels: Pixels::Rgbe(pixels) }), colors))
}

/// What undoes the factors that the pixels have been multiplied by, and takes them to Rec. 709.
fn colors<'a>(header: impl Iterator<Item = Cow<'a, str>>) -> Result<Colors> {
    let mut applied = DVec3::ONE;
    let mut space = ColorSpace::SRGB;
    for line in header {
        // An indented line is a copy from an earlier file's header, and so matches no key.
        let Some((key, value)) = line.split_once('=') else { continue };
        let numbers: Vec<f64> = value.split_whitespace().map_while(|word| word.parse().ok()).collect();
        match (key, &numbers[..]) {
            ("FORMAT", _) if value.contains("_xyze") => {
                return Err("the image is in XYZ colour; convert it to RGB".into());
            }
            // Some programs write 0 for an exposure that they do not know.
            ("EXPOSURE", &[factor]) if factor > 0.0 => applied *= factor,
            ("COLORCORR", &[red, green, blue]) if red.min(green).min(blue) > 0.0 => {
                applied *= DVec3::new(red, green, blue)
            }
            // Radiance's usual white is of equal energy, which would look pink, so white is taken to be white.
            ("PRIMARIES", &[xr, yr, xg, yg, xb, yb, _, _]) => space = ColorSpace([[xr, yr], [xg, yg], [xb, yb], D65]),
            _ => {}
        }
    }
    if !applied.as_vec3().to_array().iter().all(|factor| factor.is_normal()) {
        return Err("the header's EXPOSURE and COLORCORR are out of range".into());
    }
    Ok(Colors::matrix(space.stated_conversion() * DMat3::from_diagonal(applied.recip())))
}

/// The order of the pixels, the length of a stored row, and the number of rows. Y runs up.
fn layout(size: &str) -> Option<(Orientation, usize, usize)> {
    let [first, rows, second, length] = size.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let in_columns = first.ends_with('X');
    let (x @ ("+X" | "-X"), y @ ("+Y" | "-Y")) = (if in_columns { (first, second) } else { (second, first) }) else {
        return None;
    };
    let orientation = Orientation { in_columns, from_right: x == "-X", from_bottom: y == "+Y" };
    Some((orientation, length.parse().ok()?, rows.parse().ok()?))
}

/// Returns what follows the row.
fn read_row<'a>(bytes: &'a [u8], row: &mut [[u8; 4]]) -> Option<&'a [u8]> {
    let (&[2, 2, high @ ..128, low], mut rest) =
        bytes.split_first_chunk().filter(|_| (8..32_768).contains(&row.len())).unwrap_or((&[0; 4], bytes))
    else {
        return read_plain_row(bytes, row);
    };
    if usize::from(u16::from_be_bytes([high, low])) != row.len() {
        return None;
    }
    for channel in 0..4 {
        let mut left = &mut *row;
        while !left.is_empty() {
            let (&code, after) = rest.split_first().filter(|&(&code, _)| code > 0)?;
            let (length, stored) = if code > 128 { (code - 128, 1) } else { (code, code) };
            let (values, run);
            (values, rest) = after.split_at_checked(stored.into())?;
            (run, left) = left.split_at_mut_checked(length.into())?;
            run.iter_mut().zip(values.iter().cycle()).for_each(|(pixel, &value)| pixel[channel] = value);
        }
    }
    Some(rest)
}

/// Whole pixels, of which (1, 1, 1, n) repeats the one before. Each such mark in a row counts 256 times the last.
fn read_plain_row<'a>(mut rest: &'a [u8], row: &mut [[u8; 4]]) -> Option<&'a [u8]> {
    let mut done = 0;
    let mut unit = 1usize;
    while done < row.len() {
        let pixel;
        (pixel, rest) = rest.split_first_chunk()?;
        let (value, count) = match *pixel {
            [1, 1, 1, count] if done > 0 => (row[done - 1], unit.checked_mul(count.into())?),
            value => (value, 1),
        };
        row.get_mut(done..)?.get_mut(..count)?.fill(value);
        done += count;
        unit = if value == *pixel { 1 } else { unit.checked_mul(256)? };
    }
    Some(rest)
}
