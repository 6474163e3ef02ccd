//! Adds films together, one at a time.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use burnish_core::film::{Film, Layer, Pass};
use burnish_core::scene::Named;
use burnish_formats::Error;
use burnish_formats::film::{FilmFile, Label, Split};

use crate::compatibility::{
    SceneMatch, another_picture, check_estimators, check_passes, check_subject, newest_estimator,
};
use crate::thumbnail::Thumbnail;
use crate::{Reel, shards};

/// What [`merge`] gives.
pub struct Merged {
    pub reel: Reel,
    /// If the films are of a set of shards, what it still lacks, in words.
    pub gaps: Option<String>,
    pub warnings: Vec<String>,
}

/// Why films cannot be merged.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("there are no films to merge")]
    NoFilms,
    #[error(transparent)]
    File(#[from] Error),
}

struct Header<'a> {
    path: &'a Path,
    label: Label,
    layers: Vec<Layer>,
}

/// Adds film files together. The result does not depend on their order.
/// Each must have these `passes`, and all that any of them was asked for.
pub fn merge(paths: &[PathBuf], passes: &[Pass], mix_versions: bool) -> Result<Merged, MergeError> {
    // All headers come first, so that a stranger among the films is found at once.
    let headers = paths
        .iter()
        .map(|path| FilmFile::open(path).map(|file| Header { path, label: file.label, layers: file.layers }));
    let headers: Vec<Header> = headers.collect::<Result<_, _>>()?;
    let newest =
        headers.iter().min_by_key(|header| Reverse(newest_estimator(&header.label))).ok_or(MergeError::NoFilms)?;
    let highest = headers.iter().max_by_key(|header| rank(&header.label)).unwrap_or(newest);
    let mut label = Label { subject: newest.label.subject.clone(), ..highest.label.clone() };
    headers.iter().for_each(|header| label.absorb(&header.label));
    label.passes.extend(passes);
    label.passes.sort();
    label.passes.dedup();

    let check = |path: &Path, own: &Label, layers: &[Layer]| {
        let refuse = |cause| Error::new(path, cause);
        let scene_match = check_subject(own, &newest.label, &newest.path.to_string_lossy()).map_err(refuse)?;
        check_passes(&Vec::from_iter(layers.iter().map(|layer| layer.pass)), &label.passes).map_err(refuse)?;
        check_estimators(own, mix_versions || paths.len() == 1).map_err(refuse)?;
        Ok::<_, Error>(scene_match)
    };
    let mut compared_scenes = HashSet::new();
    let mut warnings = Vec::new();
    for Header { path, label: own, layers } in &headers {
        let scene_match = check(path, own, layers)?;
        if scene_match == SceneMatch::Unknown && compared_scenes.insert(&own.subject.scene) {
            if !Thumbnail::read(path)?.0.is_like(&Thumbnail::read(newest.path)?.0) {
                return Err(another_picture(path, &newest.path.to_string_lossy()).into());
            }
            warnings.extend(scene_match.warning(path));
        }
    }

    let region = label.subject.region();
    let film = Film::new(region.width, region.height, common_layers(&headers))
        .map_err(|cause| Error::new(newest.path, cause))?;
    // In the order of their samples, each film's ranges go at the end of those that are there.
    let mut in_order = Vec::from_iter(&headers);
    in_order.sort_by_key(|header| header.label.share().start);
    let mut gauge = None;
    for Header { path, .. } in in_order {
        // A render may have replaced the file since its header was read.
        let file = FilmFile::open(path)?;
        check(path, &file.label, &file.layers)?;
        gauge = file.add_to(&film)?.gauge.filter(|_| paths.len() == 1);
    }

    let gaps = label.split.and_then(|split| shards::gaps(split, label.goal(), &film.coverage()));
    let split = label
        .split
        .filter(|_| gaps.is_some())
        .map(|split| Split { index: split.index.filter(|_| paths.len() == 1), ..split });
    let reel = Reel::new(Label { split, ..label }, film);
    *reel.gauge_mut() = gauge.unwrap_or_default();
    Ok(Merged { reel, gaps, warnings })
}

/// Those that all films have, each in its finest step. Guides that some film lacks are of no use.
fn common_layers(headers: &[Header]) -> Vec<Layer> {
    let finest = |&Layer { pass, .. }: &Layer| {
        let steps =
            headers.iter().map(|header| Some(header.layers.iter().find(|layer| layer.pass == pass)?.step_exponent));
        Some(Layer { pass, step_exponent: steps.min()?? })
    };
    headers[0].layers.iter().filter_map(finest).collect()
}

/// The merged film takes the view and the goal of the highest: the first shard of the longest render.
fn rank(label: &Label) -> impl Ord + use<> {
    let Label { split, samples, view, exposure, automatic_exposure, .. } = *label;
    let exposures = [exposure, automatic_exposure].map(f32::to_bits);
    let ties = (split.map(|split| (split.shards, split.from)), samples, view.name(), exposures);
    (split.is_some(), label.goal(), Reverse(label.share().start), ties)
}
