//! Adds films together, one at a time.

use std::cmp::Reverse;
use std::path::PathBuf;

use burnish_core::film::{Coverage, Film, Layer, Pass, Samples};
use burnish_core::scene::Named;
use burnish_formats::Error;
use burnish_formats::film::{FilmFile, Label, Split};

use crate::Reel;
use crate::rules::{check_estimators, check_passes, check_subject};

/// What [`merge`] gives.
pub struct Merged {
    pub reel: Reel,
    /// If the films are of a set of shards, what it still lacks, in words.
    pub gaps: Option<String>,
}

/// Adds film files together. The result does not depend on their order.
/// Each must have these `passes`, and all that any of them was asked for.
///
/// # Panics
/// If there are none.
pub fn merge(paths: &[PathBuf], passes: &[Pass], mix_versions: bool) -> Result<Merged, Error> {
    // All headers come first, so that a stranger among the films is found at once.
    let header = |path: &PathBuf| FilmFile::open(path).map(|file| (file.label, file.layers));
    let (labels, layers): (Vec<Label>, Vec<Vec<Layer>>) = paths.iter().map(header).collect::<Result<_, _>>()?;
    let mut label = labels.iter().max_by_key(|label| rank(label)).expect("there is a film").clone();
    labels.iter().for_each(|other| label.absorb(other));
    label.passes.extend(passes);
    label.passes.sort();
    label.passes.dedup();
    let check = |path: &PathBuf, own: &Label, layers: &[Layer]| {
        check_subject(&own.subject, &labels[0].subject, &paths[0].to_string_lossy())
            .and(check_passes(&Vec::from_iter(layers.iter().map(|layer| layer.pass)), &label.passes))
            .and(check_estimators(own, mix_versions || paths.len() == 1))
            .map_err(|cause| Error::new(path, cause))
    };
    paths.iter().zip(&labels).zip(&layers).try_for_each(|((path, label), own)| check(path, label, own))?;

    // Guides that some film lacks are of no use.
    let finest = |&Layer { pass, .. }: &Layer| {
        let steps = layers.iter().map(|own| Some(own.iter().find(|layer| layer.pass == pass)?.step_exponent));
        Some(Layer { pass, step_exponent: steps.min()?? })
    };
    let (region, finest) = (label.subject.region(), layers[0].iter().filter_map(finest).collect());
    let (film, mut gauge) =
        (Film::new(region.width, region.height, finest).map_err(|cause| Error::new(&paths[0], cause))?, None);
    for path in paths {
        // A render may have replaced the file since its header was read.
        let file = FilmFile::open(path)?;
        check(path, &file.label, &file.layers)?;
        gauge = file.add_to(&film)?.gauge.filter(|_| paths.len() == 1);
    }

    let gaps = label.split.and_then(|split| gaps(split, label.goal(), &film.coverage()));
    let split = label
        .split
        .filter(|_| gaps.is_some())
        .map(|split| Split { index: split.index.filter(|_| paths.len() == 1), ..split });
    let reel = Reel::new(Label { split, ..label }, film);
    *reel.gauge_mut() = gauge.unwrap_or_default();
    Ok(Merged { reel, gaps })
}

/// The merged film takes the view and the goal of the highest: the first shard of the longest render.
fn rank(label: &Label) -> impl Ord + use<> {
    let Label { split, samples, view, exposure, .. } = *label;
    let ties = (split.map(|split| (split.shards, split.from)), samples, view.name(), exposure.to_bits());
    (split.is_some(), label.goal(), Reverse(label.share().start), ties)
}

fn gaps(split: Split, samples: u64, coverage: &Coverage) -> Option<String> {
    let lacks = |range| coverage.everywhere.gaps(range).next().is_some();
    let [mut missing, mut unfinished] = [Samples::default(), Samples::default()];
    for index in (0..split.shards).filter(|&index| lacks(split.range(index, samples))) {
        let is_begun = !Samples::from(split.range(index, samples)).intersection(&coverage.somewhere).is_empty();
        if is_begun { &mut unfinished } else { &mut missing }.insert(index.into()..u64::from(index) + 1);
    }
    let phrase = |(shards, state): (Samples, &str)| match shards.count() {
        0 => None,
        1 => Some(format!("shard {shards} of {} is {state}", split.shards)),
        _ => Some(format!("shards {shards} of {} are {state}", split.shards)),
    };
    let base =
        lacks(0..split.from).then(|| format!("the film of {} samples that the shards extend is missing", split.from));
    let causes: Vec<_> =
        [(missing, "missing"), (unfinished, "unfinished")].into_iter().filter_map(phrase).chain(base).collect();
    (!causes.is_empty()).then(|| causes.join("; "))
}
