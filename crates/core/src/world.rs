//! The easy way in: a compiled scene, one shot of it, and the plans for that shot.

use std::ops::Range;
use std::sync::Arc;

use crate::batch::BatchCache;
use crate::compiled::{BuildError, CompiledScene, Summary};
use crate::diagnosis::{Diagnosis, diagnose};
use crate::film::{Film, FilmTooLarge, Pass, Tile, TileSums};
use crate::learning::{self, Pilot, Stages, Training};
use crate::plan::Plan;
use crate::scene::{Camera, Scene, Settings};
use crate::shot::Shot;
use crate::simd::{SimdLevel, SimdUnavailable};
use crate::wave::{Setup, TileRenderer, tile_renderer};

/// A picture that is ready to be rendered. Any number of threads may render it at once.
pub struct World {
    scene: Arc<CompiledScene>,
    shot: Shot,
    stages: Stages,
    diagnosis: Option<Diagnosis>,
}

impl World {
    /// Builds on rayon's current pool. The result does not depend on its size.
    pub fn new(scene: &Scene) -> Result<Self, BuildError> {
        let compiled = Arc::new(CompiledScene::new(scene)?);
        Self::of_shot(&compiled, &compiled.summary().camera, &scene.settings)
    }

    /// A picture of a scene that is compiled already, which takes a few milliseconds, or a tenth of a second if it needs light paths.
    pub fn of_shot(scene: &Arc<CompiledScene>, camera: &Camera, settings: &Settings) -> Result<Self, BuildError> {
        let shot = Shot::new(scene, camera, settings)?;
        let pilot = Pilot::render(scene, &shot, &Plan::CAUTIOUS);
        let stages = learning::plan(scene, &shot, &pilot);
        // Light paths are only chosen if they have found light.
        let diagnosis = if stages.untrained().light_paths.is_some() { None } else { diagnose(scene, &shot, &pilot) };
        Ok(Self { scene: scene.clone(), shot, stages, diagnosis })
    }

    /// Other shots can share it: see [`of_shot`](Self::of_shot).
    pub fn scene(&self) -> &Arc<CompiledScene> {
        &self.scene
    }

    pub fn settings(&self) -> &Settings {
        &self.shot.settings
    }

    pub fn summary(&self) -> &Summary {
        self.scene.summary()
    }

    /// It is `None` if paths start only at the camera.
    pub fn light_paths(&self) -> Option<LightPaths> {
        let plan = self.stages.untrained().light_paths.as_ref()?;
        Some(LightPaths { per_sample: plan.paths, samples_at_once: plan.indices_at_once() })
    }

    /// Learns, on rayon's current pool, where the work of the samples below `end` should go. Returns whether it has finished.
    ///
    /// A renderer does this by itself when it must. But several that start together would each do all of it.
    pub fn train(&self, end: u64, should_stop: &(dyn Fn() -> bool + Sync)) -> bool {
        self.stages.before((&self.scene, &self.shot), end, should_stop).is_some()
    }

    /// The samples from `index` up to this one cost alike, and need no more [training](Self::train) than it does.
    pub fn end_of_stage(&self, index: u64) -> u64 {
        self.stages.end_of_stage(index)
    }

    /// Those that have been done, in order.
    pub fn trainings(&self) -> impl Iterator<Item = &Training> {
        self.stages.trainings()
    }

    /// The same picture with all its training still to do, for timing a whole render again.
    pub fn anew(&self) -> Self {
        Self {
            scene: self.scene.clone(),
            shot: self.shot.clone(),
            stages: self.stages.anew(),
            diagnosis: self.diagnosis,
        }
    }

    /// Why the picture will be black or empty, if it will.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        self.diagnosis
    }

    /// An empty film for this world's sums.
    pub fn film(&self) -> Result<Film, FilmTooLarge> {
        self.film_with(&[])
    }

    /// An empty film with these passes too.
    pub fn film_with(&self, passes: &[Pass]) -> Result<Film, FilmTooLarge> {
        let region = self.settings().region();
        let mut film = Film::new(region.width, region.height, self.shot.layers(passes))?;
        film.view = self.settings().view;
        film.exposure = self.settings().exposure;
        Ok(film)
    }

    /// Whether this world's sums can be added to a film.
    pub fn fits(&self, film: &Film) -> bool {
        let region = self.settings().region();
        (film.width(), film.height()) == (region.width, region.height)
            && film.layers() == self.shot.layers(&Vec::from_iter(film.passes()))
    }
}

/// The paths that start at the lights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LightPaths {
    /// How many there are for each sample index. They serve the whole frame.
    pub per_sample: u32,
    /// A render is quickest if all its tiles take this many samples before any takes more.
    pub samples_at_once: u64,
}

/// The light paths that the renderers of one world share, so that each is traced once.
pub struct LightBatches<'a> {
    world: &'a World,
    cache: Arc<BatchCache>,
}

impl<'a> LightBatches<'a> {
    pub fn new(world: &'a World) -> Self {
        Self { world, cache: Arc::default() }
    }

    /// Like [`Renderer::with_passes`].
    pub fn renderer(&self, level: SimdLevel, passes: &[Pass]) -> Result<Renderer<'a>, SimdUnavailable> {
        level.check()?;
        let World { scene, shot, stages, .. } = self.world;
        let setup = Setup { scene, shot, plan: stages.untrained() };
        Ok(Renderer { world: self.world, wave: tile_renderer(setup, level, passes, Some(self.cache.clone())) })
    }
}

/// Renders tiles on the calling thread, and keeps its buffers from one to the next.
pub struct Renderer<'a> {
    world: &'a World,
    wave: Box<dyn TileRenderer<'a> + Send + 'a>,
}

impl<'a> Renderer<'a> {
    /// Its sums fit [`World::film`]. It traces all the light paths that it needs itself: see [`LightBatches`].
    pub fn new(world: &'a World, level: SimdLevel) -> Result<Self, SimdUnavailable> {
        Self::with_passes(world, level, &[])
    }

    /// Its sums fit [`World::film_with`].
    pub fn with_passes(world: &'a World, level: SimdLevel, passes: &[Pass]) -> Result<Self, SimdUnavailable> {
        LightBatches::new(world).renderer(level, passes)
    }

    /// Traces these samples of each pixel of a tile. There are none past [`Settings::MAX_SAMPLES`], and the sums say which
    /// they hold.
    pub fn render(&mut self, tile: Tile, samples: Range<u64>) -> TileSums {
        self.render_unless(tile, samples, &|| false).expect("it never gives up")
    }

    /// Like [`render`](Self::render), but asks after each bounce whether to drop the work.
    pub fn render_unless(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<TileSums> {
        let end = samples.end.min(Settings::MAX_SAMPLES);
        let World { scene, shot, stages, .. } = self.world;
        let later = stages.before((scene, shot), end, &|| false)?;
        self.wave.render(tile, samples.start.min(end)..end, &later, give_up)
    }
}
