//! Views: from radiance to the values that a display shows.

use std::sync::LazyLock;

use burnish_core::color::{Rgb, srgb_to_linear};
use burnish_core::scene::View;
use glam::Mat3;
use rayon::prelude::*;

use super::Picture;

const LEAST_PIXELS_A_TASK: usize = 4096;

/// Eight bits a channel.
pub fn display_bytes(picture: &Picture) -> Vec<u8> {
    let show = viewer(picture);
    let pixels = picture.pixels.par_iter().with_min_len(LEAST_PIXELS_A_TASK);
    pixels.map(|&pixel| show(pixel.into())).collect::<Vec<_>>().into_flattened()
}

/// The colours are those of the covered part of each pixel, and are not multiplied by alpha.
pub fn display_bytes_with_alpha(picture: &Picture, alpha: &[f32]) -> Vec<u8> {
    let show = viewer(picture);
    let bytes = |(&pixel, &alpha): (&[f32; 3], &f32)| {
        let [r, g, b] = if alpha > 0.0 { show(Rgb::from(pixel) / alpha) } else { [0; 3] };
        [r, g, b, byte(alpha)]
    };
    picture
        .pixels
        .par_iter()
        .zip(alpha)
        .with_min_len(LEAST_PIXELS_A_TASK)
        .map(bytes)
        .collect::<Vec<_>>()
        .into_flattened()
}

fn byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

fn viewer(picture: &Picture) -> impl Fn(Rgb) -> [u8; 3] + Sync {
    static SRGB: LazyLock<SrgbBytes> = LazyLock::new(SrgbBytes::new);
    let gain = libm::exp2f(picture.exposure);
    let view = picture.view;
    let srgb = &*SRGB;
    move |radiance| {
        let color = (radiance * gain).clamp(Rgb::ZERO, Rgb::splat(1e18));
        match view {
            View::Srgb => color.to_array().map(|value| srgb.byte(value)),
            View::Gamma2 => color.to_array().map(f32::sqrt).map(byte),
            View::Linear => color.to_array().map(byte),
            View::Agx => agx(color).to_array().map(byte),
            View::Neutral => neutral(color).to_array().map(|value| srgb.byte(value)),
        }
    }
}

/// The sRGB curve by tables. A power for each value would take as long as a sample does.
struct SrgbBytes {
    /// Where each byte ends.
    ends: [f32; 256],
    /// The byte at the start of each even step, which is too short to hold two ends.
    starts: [u8; Self::STEPS + 1],
}

impl SrgbBytes {
    const STEPS: usize = 4096;

    fn new() -> Self {
        let ends: [f32; 256] = std::array::from_fn(|byte| srgb_to_linear((byte as f32 + 0.5) / 255.0));
        let start = |step: usize| ends.partition_point(|&end| end <= step as f32 / Self::STEPS as f32) as u8;
        Self { ends, starts: std::array::from_fn(start) }
    }

    fn byte(&self, linear: f32) -> u8 {
        let start = self.starts[((linear * Self::STEPS as f32) as usize).min(Self::STEPS)];
        start.saturating_add((linear >= self.ends[usize::from(start)]).into())
    }
}

/// Sobotka's AgX with Wrensch's polynomial for its curve, which is near Blender's but not the same.
fn agx(color: Rgb) -> Rgb {
    const INSET: Mat3 = Mat3::from_cols_array_2d(&[
        [0.842_479_05, 0.042_328_24, 0.042_375_654],
        [0.078_433_6, 0.878_468_63, 0.078_433_6],
        [0.079_223_745, 0.079_166_13, 0.879_143],
    ]);
    const CURVE: [f32; 7] = [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232];
    const DARKEST_STOP: f32 = -12.473_93;
    const STOPS: f32 = 16.5;
    let curve = |value: f32| {
        let place = ((libm::log2f(value) - DARKEST_STOP) / STOPS).clamp(0.0, 1.0);
        CURVE.iter().fold(0.0, |sum, coefficient| sum * place + coefficient)
    };
    INSET.inverse() * (INSET * color).map(curve)
}

/// Khronos PBR Neutral: true colours up to a knee, and a fade to white above it.
fn neutral(color: Rgb) -> Rgb {
    const FRESNEL: f32 = 0.04;
    const KNEE: f32 = 0.8 - FRESNEL;
    const FADE: f32 = 0.15;
    let least = color.min_element();
    let color = color - if least < 2.0 * FRESNEL { least - least * least / (4.0 * FRESNEL) } else { FRESNEL };
    let peak = color.max_element();
    if peak <= KNEE {
        return color;
    }
    let new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let kept = 1.0 / (FADE * (peak - new_peak) + 1.0);
    color * (new_peak / peak * kept) + new_peak * (1.0 - kept)
}

#[cfg(test)]
mod tests {
    use burnish_core::color::linear_to_srgb;

    use super::*;

    #[test]
    fn the_tables_give_the_nearest_byte_of_the_srgb_curve() {
        let tables = SrgbBytes::new();
        for linear in (0..300_000).map(|step| step as f32 / 2.5e5).flat_map(|value| [value, value * 0.01]) {
            let exact = linear_to_srgb(linear).min(1.0) * 255.0;
            assert!((f32::from(tables.byte(linear)) - exact).abs() < 0.5001, "{linear}");
        }
        assert_eq!([-1.0, 1e18].map(|linear| tables.byte(linear)), [0, 255]);
    }
}
