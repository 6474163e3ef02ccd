//! A film together with all that is saved beside its sums, and the rules for continuing one.

use std::path::Path;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use burnish_core::film::{Film, Gauge, Pass, Samples};
use burnish_core::scene::Named;
use burnish_core::{ESTIMATOR, World};
use burnish_formats::film::{FilmFile, Label, Split, Subject};
use burnish_formats::{Error, Output, Picture};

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
            label.estimators = joined_estimators([&label, &saved]);
        } else {
            label.estimators = saved.estimators;
        }
        let gauge = contents.gauge.filter(|gauge| with_gauge && gauge.samples <= held.count()).unwrap_or_default();
        Ok(Self { label, film, gauge: RwLock::new(gauge) })
    }

    /// The picture so far, as the label has it shown, with its recipe.
    pub fn picture(&self) -> Picture {
        let Self { label: label @ Label { view, exposure, passes, .. }, film, .. } = self;
        Picture {
            view: *view,
            exposure: *exposure,
            recipe: label.recipe(&film.coverage()),
            ..Picture::of(film, passes)
        }
    }

    /// Has its pictures show these passes, if the film has them.
    pub fn show(&mut self, passes: Vec<Pass>) -> Result<(), String> {
        check_passes(&Vec::from_iter(self.film.passes()), &passes).map(|()| self.label.passes = passes)
    }

    /// May be called while other threads render.
    pub fn save(&self, output: &Output) -> Result<(), Error> {
        burnish_formats::film::save(output, &self.label, &self.film, Some(&self.gauge()))
    }

    /// The estimated relative RMS error, if a noise target had it measured.
    pub fn noise(&self) -> Option<f64> {
        self.gauge().noise(self.film.samples())
    }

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

/// `whose` is where `wanted` comes from, in words.
pub(crate) fn check_subject(saved: &Subject, wanted: &Subject, whose: &str) -> Result<(), String> {
    if saved == wanted {
        return Ok(());
    }
    let pairs = saved.parts().into_iter().zip(wanted.parts()).filter(|(saved, wanted)| saved != wanted);
    let causes = pairs.map(|((part, saved), (_, wanted))| match part {
        "scene" => format!("another scene than {whose} (an object, material, texture, light or the camera differs)"),
        _ => format!("another {part} ({saved}, where {whose} has {wanted})"),
    });
    Err(format!("the film is of {}", causes.collect::<Vec<_>>().join(", and ")))
}

/// Such as "albedo,normal".
pub(crate) fn optional_names(passes: &[Pass]) -> String {
    let names: Vec<_> = Pass::OPTIONAL.into_iter().filter(|pass| passes.contains(pass)).map(Pass::name).collect();
    if names.is_empty() { "none".into() } else { names.join(",") }
}

fn check_passes(held: &[Pass], wanted: &[Pass]) -> Result<(), String> {
    match wanted.iter().find(|pass| !held.contains(pass)) {
        None => Ok(()),
        Some(pass) => Err(format!(
            "the film was begun without the {} pass, which cannot be added to samples that it holds; its passes: {}",
            pass.name(),
            optional_names(held)
        )),
    }
}

pub(crate) fn check_estimators(label: &Label, mix_versions: bool) -> Result<(), String> {
    match label.estimators.iter().find(|&&estimator| estimator != ESTIMATOR) {
        Some(other) if !mix_versions => Err(format!(
            "the film has samples of estimator {other}, and this version has estimator {ESTIMATOR}; --mix-versions \
             joins them all the same, but the result then matches neither version byte for byte"
        )),
        _ => Ok(()),
    }
}

pub(crate) fn joined_estimators<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Vec<u32> {
    let all: std::collections::BTreeSet<u32> =
        labels.into_iter().flat_map(|label| label.estimators.iter().copied()).collect();
    all.into_iter().collect()
}

fn check_split(saved: &Label, wanted: &Label) -> Result<(), String> {
    let shard = |label: &Label| label.split.filter(|Split { index, .. }| index.is_some());
    match (shard(saved), shard(wanted)) {
        (None, None) => Ok(()),
        (None, Some(_)) => Err("the film is not a shard's; to add to it in shards, name it with --extend, and give \
                                each shard a film of its own"
            .into()),
        (Some(held), None) => Err(format!("the film holds {held}; continue it with the same --shard, or merge it")),
        (Some(held), Some(asked)) if held != asked => Err(format!("the film holds {held}, not {asked}")),
        (Some(held), Some(_)) if saved.goal() != wanted.goal() => Err(format!(
            "the film holds {held} of {} samples, and another --samples would move the shards' ranges; to add samples, \
             finish and merge the set, and name the merged film with --extend",
            saved.goal()
        )),
        _ => Ok(()),
    }
}
