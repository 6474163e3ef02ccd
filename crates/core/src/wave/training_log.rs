//! Every bounce of every path of a training, from which it follows what each bounce has led to.

use super::path::Path;
use crate::simd::*;

/// A path has gone on from a vertex.
#[derive(Clone, Copy)]
pub struct Bounce {
    pub pixel: u32,
    pub index: u32,
    /// How often the path has scattered, with this time.
    pub depth: u32,
    pub class: u32,
    pub position: glam::Vec3,
    pub wi: glam::Vec3,
    /// That of the BSDF alone. It is 0 for a specular lobe.
    pub pdf: f32,
    /// That with which the path has gone on, had the guide no say in this bounce.
    pub brightness: f32,
}

/// Light is the mean of the channels.
#[derive(Default)]
pub struct TrainingLog {
    pub bounces: Vec<Bounce>,
    /// For each bounce, the light that its path had by then, with that of the vertex's own shadow rays.
    pub gathered: Vec<f32>,
    /// The light of all samples of one pixel, and then that of the next one's.
    pub samples: Vec<f32>,
}

impl TrainingLog {
    /// `factor` is that by which the guide has changed the throughput.
    #[inline(always)]
    pub fn note_bounces<S: Simd>(&mut self, path: &Path<S>, class: Uint<S>, factor: Float<S>, continues: Mask<S>) {
        let brightness = path.brightness() / factor;
        self.bounces.extend(set_bits(continues.to_bitmask()).map(|lane| Bounce {
            pixel: path.owner[lane],
            index: path.sampler.index[lane],
            depth: path.depth[lane] + 1,
            class: class[lane],
            position: path.ray.origin.lane(lane).into(),
            wi: path.ray.direction.lane(lane).into(),
            pdf: path.pdf[lane],
            brightness: brightness[lane],
        }));
    }

    /// It takes the blocks in the order in which they have bounced.
    #[inline(always)]
    pub fn note_light<S: Simd>(&mut self, path: &Path<S>, continues: Mask<S>) {
        let light = path.radiance.mean().to_array();
        self.gathered.extend(set_bits(continues.to_bitmask()).map(|lane| light[lane]));
    }
}
