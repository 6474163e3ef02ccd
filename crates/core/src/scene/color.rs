//! Linear Rec. 709 colour, and the sRGB curve of IEC 61966-2-1.

/// Linear, with the primaries of sRGB.
pub type Rgb = glam::Vec3;

pub fn srgb_to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::powf((encoded + 0.055) / 1.055, 2.4) }
}

pub fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055 }
}

/// The mean of the channels. Unlike luminance, it treats noise in blue as seriously as noise in green.
pub fn brightness(color: Rgb) -> f32 {
    (color / 3.0).element_sum()
}
