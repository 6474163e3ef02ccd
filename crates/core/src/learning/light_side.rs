//! What light paths add to one sample. A training traces none, and more paths from the camera change none of it.

use super::pilot::SIDE;

#[derive(Default)]
pub struct LightSide {
    /// For each of the pilot's pixels. It is empty without light paths.
    pub light: Vec<f32>,
    /// It is relative to the pixels' values.
    pub variance: f32,
    pub rays: f32,
}

impl LightSide {
    pub fn mean(&self) -> f32 {
        self.light.iter().sum::<f32>() / (SIDE * SIDE) as f32
    }

    /// For a pixel of a frame of any size.
    pub fn light_at(&self, (x, y): (u32, u32), (width, height): (u32, u32)) -> f32 {
        self.light.get((y * SIDE / height * SIDE + x * SIDE / width) as usize).copied().unwrap_or(0.0)
    }
}
