//! Turns a film's sums into values.

use rayon::prelude::*;

use super::{BLOCK, Film, Pass};

impl Film {
    /// The mean radiance of each pixel, in rows from the top. A pixel without samples is black.
    pub fn picture(&self) -> Vec<[f32; 3]> {
        let mut pixels = vec![[0.0; 3]; self.width as usize * self.height as usize];
        self.develop(0, pixels.as_flattened_mut());
        pixels
    }

    /// The rows of the [`picture`](Self::picture) that are in one band. It uses only the calling thread.
    pub fn picture_of_band(&self, index: usize) -> Vec<[f32; 3]> {
        let mut pixels = vec![[0.0; 3]; self.pixels_in_band(index)];
        self.develop_band(0, index, pixels.as_flattened_mut());
        pixels
    }

    /// [`Pass::channels`] values for each pixel, in rows from the top, if the film has that pass.
    pub fn pass(&self, pass: Pass) -> Option<Vec<f32>> {
        let layer = self.layers.iter().position(|layer| layer.pass == pass)?;
        let mut values = vec![0.0; self.width as usize * self.height as usize * pass.channels()];
        self.develop(layer, &mut values);
        Some(values)
    }

    fn develop(&self, layer: usize, values: &mut [f32]) {
        let band_values = (self.width * BLOCK) as usize * self.layers[layer].pass.channels();
        values
            .par_chunks_mut(band_values)
            .enumerate()
            .for_each(|(index, values)| self.develop_band(layer, index, values));
    }

    fn develop_band(&self, layer: usize, index: usize, values: &mut [f32]) {
        let band = self.lock(index);
        let pass = self.layers[layer].pass;
        let [radiance_step, step] = [0, layer].map(|layer| libm::scalbn(1.0, self.layers[layer].step_exponent));
        let sums = &band.sums[layer];
        let channels = pass.channels();
        let value = |at: usize, count: f64| match pass {
            Pass::Radiance | Pass::Albedo | Pass::Normal => (sums[at] as f64 * step / count) as f32,
            Pass::Alpha => match [sums[2 * at], sums[2 * at + 1]].map(|sum| sum as f64) {
                [covered, clear] if covered + clear == 0.0 => 0.0,
                [covered, clear] => (covered / (covered + clear)).clamp(0.0, 1.0) as f32,
            },
            Pass::Variance if count < 2.0 => 0.0,
            Pass::Variance => {
                let sum = band.sums[0][at] as f64 * radiance_step;
                let squares = sums[at] as f64 * step;
                ((squares - sum * sum / count) / (count - 1.0)).clamp(0.0, f32::MAX.into()) as f32
            }
            Pass::Depth => f32::from_bits(sums[at] as u32),
            Pass::Id => sums[at] as f32,
        };
        let row_values = self.width as usize * channels;
        let block_values = BLOCK as usize * channels;
        for (row, values) in values.chunks_exact_mut(row_values).enumerate() {
            for (block, (values, held)) in values.chunks_mut(block_values).zip(&band.held).enumerate() {
                let start = row * row_values + block * block_values;
                let count = held.count().max(1) as f64;
                (start..).zip(values).for_each(|(at, place)| *place = value(at, count));
            }
        }
    }
}
