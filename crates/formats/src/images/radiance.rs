//! Radiance HDR images. They stay in their four bytes a pixel, where `image` would make twelve of them.

use burnish_core::scene::{Image, Pixels};

use super::{Result, check_size};
use crate::error::quoted;

/// A run takes two bytes for at most 127 values of one channel.
const MOST_PIXELS_A_BYTE: usize = 16;

pub fn decode(bytes: &[u8]) -> Result<Image> {
    let mut rest = bytes;
    let mut lines = std::iter::from_fn(|| {
        let line;
        (line, rest) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
        Some(String::from_utf8_lossy(line.trim_ascii()))
    });
    if lines.by_ref().take_while(|line| !line.is_empty()).filter(|line| line.contains("_xyze")).count() > 0 {
        return Err("the image is in XYZ colour; convert it to RGB".into());
    }
    let size = lines.next().ok_or("the image is cut off in its header")?;
    let unreadable = || format!("{} is not a size such as `-Y 512 +X 1024`", quoted(&size));
    let [vertical @ ("-Y" | "+Y"), height, "+X", width] = size.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(unreadable());
    };
    let (width, height) =
        check_size(width.parse().map_err(|_| unreadable())?, height.parse().map_err(|_| unreadable())?)?;
    let count = width as usize * height as usize;
    if count > rest.len() * MOST_PIXELS_A_BYTE {
        return Err(format!(
            "the header promises {width}x{height} pixels, more than {} bytes can hold; is it cut off?",
            rest.len()
        ));
    }
    let mut pixels = vec![[0; 4]; count];
    for number in 0..height as usize {
        let row = if vertical == "-Y" { number } else { height as usize - 1 - number };
        let row = &mut pixels[row * width as usize..][..width as usize];
        rest = read_row(rest, row)
            .ok_or_else(|| format!("the image is damaged or cut off in row {} of {height}", number + 1))?;
    }
    Ok(Image { width, height, channels: 3, pixels: Pixels::Rgbe(pixels) })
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
    let (mut done, mut unit) = (0, 1usize);
    while done < row.len() {
        let pixel;
        (pixel, rest) = rest.split_first_chunk()?;
        let (value, count) = match *pixel {
            [1, 1, 1, count] if done > 0 => (row[done - 1], unit.checked_mul(count.into())?),
            value => (value, 1),
        };
        row.get_mut(done..)?.get_mut(..count)?.fill(value);
        (done, unit) = (done + count, if value == *pixel { 1 } else { unit.checked_mul(256)? });
    }
    Some(rest)
}
