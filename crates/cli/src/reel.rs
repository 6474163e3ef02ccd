//! A film together with all that is saved beside its sums.

use std::path::Path;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use burnish_core::World;
use burnish_core::film::{Film, Gauge, Pass, Samples};
use burnish_formats::film::{FilmFile, Label};
use burnish_formats::{Error, Output, Picture};

use crate::rules::{check_estimators, check_passes, check_split, check_subject};

/// A film, with all that is saved beside its sums.
pub struct Reel {
    pub label: Label,
    pub film: Film,
    gauge: RwLock<Gauge>,
}

impl Reel {
    pub fn new(label: Label, film: Film) -> Self {
        Self { label, film, gauge: RwLock::default() }
    }

    /// Takes up a saved film, if it is of the render that `label` describes. It keeps the passes that it has, and
    /// `with_gauge`, its estimate of the noise.
    pub fn resume(
        mut label: Label,
        world: &World,
        path: &Path,
        mix_versions: bool,
        with_gauge: bool,
    ) -> Result<Self, Error> {
        let file = FilmFile::open(path)?;
        let (saved, refuse) = (file.label.clone(), |cause| Error::new(path, cause));
        check_subject(&saved.subject, &label.subject, "this render").map_err(refuse)?;
        check_split(&saved, &label).map_err(refuse)?;
        check_passes(&file.passes(), &label.passes).map_err(refuse)?;
        let film = world.film_with(&file.passes()).map_err(|cause| Error::new(path, cause))?;
        let contents = file.add_to(&film)?;
        let held = contents.coverage.everywhere;
        if !Samples::from(label.share()).without(&held).is_empty() {
            check_estimators(&saved, mix_versions).map_err(refuse)?;
        } else {
            label.estimators.clear();
        }
        label.absorb(&saved);
        let gauge = contents.gauge.filter(|gauge| with_gauge && gauge.samples <= held.count()).unwrap_or_default();
        Ok(Self { label, film, gauge: RwLock::new(gauge) })
    }

    /// The picture so far, in the label's view, with its recipe and those of these passes that the film has.
    pub fn picture(&self, passes: &[Pass]) -> Picture {
        let Self { label: label @ Label { view, exposure, .. }, film, .. } = self;
        Picture {
            view: *view,
            exposure: *exposure,
            recipe: label.recipe(&film.coverage()),
            ..Picture::of(film, passes)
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

/// The sample count and the passes of a finished film that shards with this `label` are to extend.
pub fn extended_film(path: &Path, label: &Label, mix_versions: bool) -> Result<(u64, Vec<Pass>), Error> {
    let (file, refuse) = (FilmFile::open(path)?, |cause| Error::new(path, cause));
    check_subject(&file.label.subject, &label.subject, "this render").map_err(refuse)?;
    check_estimators(&file.label, mix_versions).map_err(refuse)?;
    check_passes(&file.passes(), &label.passes).map_err(refuse)?;
    let (split, passes, coverage) = (file.label.split, file.passes(), file.inspect()?.coverage);
    match split {
        Some(split) => Err(refuse(format!("it holds {split}; merge the whole set before extending it"))),
        None if coverage.is_even() && coverage.everywhere.is_prefix() => Ok((coverage.everywhere.count(), passes)),
        None => Err(refuse(format!(
            "it is unfinished; before extending it, render it on one machine with --samples {}",
            coverage.somewhere.end()
        ))),
    }
}
