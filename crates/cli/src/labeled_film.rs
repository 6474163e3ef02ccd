//! A film together with all that is saved beside its sums.

use std::path::Path;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use burnish_core::World;
use burnish_core::film::{Film, Gauge, Pass, Samples};
use burnish_formats::film::{FilmFile, Label};
use burnish_formats::{Error, Output, Picture, Placement};

use crate::compatibility::{check_estimators, check_passes, check_split, check_world};

/// How a saved film is taken up.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResumeOptions {
    /// Whether its samples may be from another version's estimator.
    pub mix_versions: bool,
    /// Whether it keeps its estimate of the noise.
    pub with_gauge: bool,
}

/// What [`LabeledFilm::resume`] gives.
pub struct Resumed {
    pub labeled: LabeledFilm,
    /// If only its picture shows that the film is of the same scene.
    pub warning: Option<String>,
}

/// A film, with all that is saved beside its sums.
pub struct LabeledFilm {
    pub label: Label,
    pub film: Film,
    gauge: RwLock<Gauge>,
}

impl LabeledFilm {
    pub fn new(label: Label, film: Film) -> Self {
        Self { label, film, gauge: RwLock::default() }
    }

    /// Takes up a saved film, if it is of the render that `label` describes. It keeps the passes that it has.
    pub fn resume(mut label: Label, world: &World, path: &Path, options: ResumeOptions) -> Result<Resumed, Error> {
        let file = FilmFile::open(path)?;
        let saved = file.label.clone();
        let refuse = |cause| Error::new(path, cause);
        let warning = check_world(path, &saved, &label, world, options.mix_versions)?.warning(path);
        check_split(&saved, &label).map_err(refuse)?;
        check_passes(&file.passes(), &label.passes).map_err(refuse)?;
        let film = world.film_with(&file.passes()).map_err(|cause| Error::new(path, cause))?;
        let contents = file.add_to(&film)?;
        let held = contents.coverage.everywhere;
        if Samples::from(label.share()).without(&held).is_empty() {
            // This version adds nothing to it.
            label.estimators.clear();
            label.subject = saved.subject.clone();
        } else {
            check_estimators(&saved, options.mix_versions).map_err(refuse)?;
        }
        label.absorb(&saved);
        let gauge =
            contents.gauge.filter(|gauge| options.with_gauge && gauge.samples <= held.count()).unwrap_or_default();
        Ok(Resumed { labeled: Self { label, film, gauge: RwLock::new(gauge) }, warning })
    }

    /// The picture so far, in the label's view, with its recipe and those of these passes that the film has.
    pub fn picture(&self, passes: &[Pass]) -> Picture {
        let Label { subject, view, exposure, .. } = &self.label;
        let place = |[x, y, ..]: [u32; 4]| Placement { x, y, frame_width: subject.width, frame_height: subject.height };
        Picture {
            view: *view,
            exposure: *exposure,
            recipe: self.label.recipe(&self.film.coverage()),
            placement: subject.crop.map(place),
            ..Picture::of(&self.film, passes)
        }
    }

    /// May be called while other threads render.
    pub fn save(&self, output: &Output) -> Result<(), Error> {
        burnish_formats::film::save(output, &self.label, &self.film, Some(&self.gauge()))
    }

    /// The estimated relative RMS error, if a noise target had it measured.
    pub fn noise(&self) -> Option<f64> {
        self.gauge().noise(self.film.samples())
    }

    /// The state of that estimate.
    pub fn gauge(&self) -> RwLockReadGuard<'_, Gauge> {
        self.gauge.read().expect("a panic ends the render")
    }

    pub(crate) fn gauge_mut(&self) -> RwLockWriteGuard<'_, Gauge> {
        self.gauge.write().expect("a panic ends the render")
    }
}
