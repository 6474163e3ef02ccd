//! Views: from radiance to the values that a display shows.

use burnish_core::color::{Rgb, linear_to_srgb};
use burnish_core::scene::View;
use glam::Mat3;
use rayon::prelude::*;

use super::Picture;

/// Eight bits a channel.
pub fn display_bytes(picture: Picture) -> Vec<u8> {
    let gain = libm::exp2f(picture.exposure);
    let bytes = |&pixel: &[f32; 3]| {
        let shown = show(picture.view, (Rgb::from(pixel) * gain).clamp(Rgb::ZERO, Rgb::splat(1e18)));
        shown.to_array().map(|value| (value * 255.0 + 0.5) as u8)
    };
    picture.pixels.par_iter().with_min_len(4096).map(bytes).collect::<Vec<_>>().into_flattened()
}

fn show(view: View, color: Rgb) -> Rgb {
    match view {
        View::Srgb => color.map(linear_to_srgb),
        View::Gamma2 => color.map(f32::sqrt),
        View::Linear => color,
        View::Agx => agx(color),
        View::Neutral => neutral(color).map(linear_to_srgb),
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
