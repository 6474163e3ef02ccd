//! What a probe or a training wants to know of its paths. A real render keeps none of this.

use glam::Vec3;

use super::training_log::TrainingLog;

#[derive(Default)]
pub struct Journal {
    /// Where camera paths have scattered by a narrow lobe. Such places may cast caustics that matter.
    pub sharp_places: Vec<Vec3>,
    /// How wide a pixel was wherever a camera path has looked for photons.
    pub footprints: Vec<f32>,
    pub first_hits: Vec<FirstHit>,
    pub contributions: Vec<Contribution>,
    /// Those of light paths alone.
    pub light_rays: u64,
    pub photons: u64,
    pub training: Option<TrainingLog>,
}

/// Where a light path has first scattered.
#[derive(Clone, Copy)]
pub struct FirstHit {
    pub path: u32,
    pub group: usize,
    pub position: Vec3,
}

/// Light that a light path has added to a sample.
#[derive(Clone, Copy)]
pub struct Contribution {
    pub path: u32,
    pub pixel: u32,
    /// The mean of the channels, with the light's share in it.
    pub value: f32,
    /// How much more densely the light's side finds this path than the camera's.
    pub advantage: f32,
    /// How many photons it stands for.
    pub multiplicity: f32,
}

impl Journal {
    pub fn append(&mut self, mut other: Self) {
        self.sharp_places.append(&mut other.sharp_places);
        self.footprints.append(&mut other.footprints);
        self.first_hits.append(&mut other.first_hits);
        self.contributions.append(&mut other.contributions);
        self.light_rays += other.light_rays;
        self.photons += other.photons;
    }
}
