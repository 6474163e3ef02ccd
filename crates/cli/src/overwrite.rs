//! The guards against replacing a file that is of value.

use std::path::{Path, PathBuf};

use burnish_formats::film::{FilmFile, Subject};
use burnish_formats::{Error, Output, read_recipe};

use crate::Reel;
use crate::compatibility::{SceneMatch, check_subject};
use crate::thumbnail::Thumbnail;

/// The role of an output that may replace a film.
pub(crate) const FILM: &str = "the film";

/// Files that no output may replace.
#[derive(Clone, Copy, Default)]
pub struct Sources<'a> {
    /// They are canonical.
    pub paths: &'a [PathBuf],
    /// What they are, in words.
    pub description: &'static str,
}

impl<'a> Sources<'a> {
    /// Those that a scene was read from, or names.
    pub fn of_scene(paths: &'a [PathBuf]) -> Self {
        Self { paths, description: "the scene's own files" }
    }
}

/// Why an output must not be written.
#[derive(Debug, thiserror::Error)]
pub enum OverwriteError {
    #[error("{} cannot be both {} and {}", .0.display(), .1, .2)]
    TwoRoles(PathBuf, &'static str, &'static str),
    #[error("{} is one of {}; name another output", .0.display(), .1)]
    Source(PathBuf, &'static str),
    #[error("{} is a film; name another file for {}", .0.display(), .1)]
    Film(PathBuf, &'static str),
    #[error(
        "{} holds samples or passes that the merged films do not, which would be lost; merge it too, or name another film",
        .0.display()
    )]
    Samples(PathBuf),
    #[error(transparent)]
    File(#[from] Error),
}

/// Each output comes with its role, in words. None may replace one with another role, a film, or one of the `sources`.
pub fn check_apart<'a>(
    outputs: impl Iterator<Item = (&'a Output, &'static str)>,
    sources: Sources,
) -> Result<(), OverwriteError> {
    let all: Vec<_> = outputs.filter(|(output, _)| output.is_replaceable()).collect();
    for &(output, role) in &all {
        let target = output.target();
        if let Some((_, other)) = all.iter().find(|&&(other, as_what)| other.target() == target && as_what != role) {
            return Err(OverwriteError::TwoRoles(output.path().into(), role, other));
        }
        if sources.paths.iter().any(|source| source == target) {
            return Err(OverwriteError::Source(output.path().into(), sources.description));
        }
        if role != FILM && target.exists() && FilmFile::is_one(target) {
            return Err(OverwriteError::Film(output.path().into(), role));
        }
    }
    Ok(())
}

/// Fails unless `merged` has all the samples and passes of the film at `path`, and so may replace it.
pub fn check_nothing_is_lost(path: &Path, merged: &Reel) -> Result<(), OverwriteError> {
    let old = FilmFile::open(path)?;
    let is_same_picture = match check_subject(&old.label, &merged.label, "") {
        Ok(SceneMatch::Same) => true,
        Ok(SceneMatch::Unknown) => Thumbnail::read(path)?.0.is_like(&Thumbnail::of(&merged.film)),
        Err(_) => false,
    };
    let is_contained = is_same_picture
        && old.label.estimators.iter().all(|estimator| merged.label.estimators.contains(estimator))
        && old.passes().iter().all(|old| merged.film.passes().any(|pass| pass == *old))
        && old.inspect()?.coverage.somewhere.without(&merged.film.coverage().everywhere).is_empty();
    if is_contained { Ok(()) } else { Err(OverwriteError::Samples(path.into())) }
}

/// If the image at `path` is of the same scene, and better than a picture of `subject` with this many `samples` for each
/// pixel, its own count.
pub(crate) fn samples_of_better_image(path: &Path, subject: &Subject, samples: u64) -> Option<u64> {
    let recipe = read_recipe(path).ok()??;
    let old_subject = subject.with_settings_of(&recipe)?;
    let old_samples = recipe.get("samples")?.as_u64()?;
    let total = |subject: &Subject, samples: u64| subject.region().pixels() as u128 * u128::from(samples);
    let old = (total(&old_subject, old_samples), recipe.contains_key("denoised"));
    (old > (total(subject, samples), false)).then_some(old_samples)
}
