//! A film together with all that is saved beside its sums.

use std::path::Path;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use burnish_core::World;
use burnish_core::film::{Film, Gauge, Pass, Samples};
use burnish_formats::film::{FilmFile, Label};
use burnish_formats::{Error, Output, Picture, Placement};

use crate::compatibility::{check_estimators, check_passes, check_split, check_world};

/// A film, with all that is saved beside its sums.
pub struct Reel {
    pub label: Label,
    pub film: Film,
    /// Set if it was resumed, and only its picture shows that it is of the same scene.
    pub warning: Option<String>,
    gauge: RwLock<Gauge>,
}

impl Reel {
    pub fn new(label: Label, film: Film) -> Self {
        Self { label, film, warning: None, gauge: RwLock::default() }
    }

    /// Takes up a saved film, if it is of the render that `label` describes. It keeps the passes that it has, and
    /// `with_gauge`, its estimate of the noise. With `mix_versions`, its samples may be from another version.
    pub fn resume(
        mut label: Label,
        world: &World,
        path: &Path,
        mix_versions: bool,
        with_gauge: bool,
    ) -> Result<Self, Error> {
        let file = FilmFile::open(path)?;
        let saved = file.label.clone();
        let refuse = |cause| Error::new(path, cause);
        let warning = check_world(path, &saved, &label, world, mix_versions)?.warning(path);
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
            check_estimators(&saved, mix_versions).map_err(refuse)?;
        }
        label.absorb(&saved);
        let gauge = contents.gauge.filter(|gauge| with_gauge && gauge.samples <= held.count()).unwrap_or_default();
        Ok(Self { label, film, warning, gauge: RwLock::new(gauge) })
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
