//! Portable float maps: a header of four words, then rows from the bottom.

use burnish_core::scene::{Image, Pixels};

use super::{Purpose, Result, check_size};

pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let mut rest = bytes;
    let [kind, width, height, scale] = [(); 4].map(|()| {
        rest = rest.trim_ascii_start();
        let word;
        (word, rest) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        std::str::from_utf8(word).unwrap_or_default()
    });
    let (Ok(width), Ok(height), Ok(scale)) = (width.parse(), height.parse(), scale.parse::<f32>()) else {
        return Err("the PFM header must give a width, a height and a scale".into());
    };
    let (width, height) = check_size(width, height)?;
    let channels = if kind == "Pf" { 1 } else { 3 };
    let row_bytes = width as usize * channels * size_of::<f32>();
    let needed = row_bytes * height as usize;
    let data = rest.strip_prefix(b"\r\n").filter(|data| data.len() >= needed).or(rest.get(1..)).unwrap_or_default();
    let data =
        data.get(..needed).ok_or_else(|| format!("the image is cut off: it has {} of {needed} bytes", data.len()))?;
    // The sign of the scale tells the byte order.
    let decode = if scale < 0.0 { f32::from_le_bytes } else { f32::from_be_bytes };
    let mut values = Vec::with_capacity(needed / size_of::<f32>());
    for row in data.chunks_exact(row_bytes).rev() {
        values.extend(row.as_chunks().0.iter().map(|&bytes| purpose.take(decode(bytes) * scale.abs())));
    }
    Ok(Image { width, height, channels, pixels: Pixels::F32(values) })
}
