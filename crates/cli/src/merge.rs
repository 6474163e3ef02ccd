//! Adds films together, one at a time.

use std::cmp::Reverse;
use std::path::PathBuf;

use burnish_core::film::{Coverage, Film, Layer, Samples};
use burnish_formats::Error;
use burnish_formats::film::{FilmFile, Label, Split};

use crate::Reel;
use crate::reel::{check_estimators, check_subject, joined_estimators, optional_names};

/// What [`merge`] gives.
pub struct Merged {
    pub reel: Reel,
    /// If the films are of a set of shards, what it still lacks, in words.
    pub gaps: Option<String>,
}

/// Adds film files together. The result does not depend on the order of the films.
///
/// # Panics
/// If there are none.
pub fn merge(paths: &[PathBuf], mix_versions: bool) -> Result<Merged, Error> {
    // All headers come first, so that a stranger among the films is found at once.
    let header = |path: &PathBuf| FilmFile::open(path).map(|file| (file.label, file.layers));
    let (labels, layers): (Vec<Label>, Vec<Vec<Layer>>) = paths.iter().map(header).collect::<Result<_, _>>()?;
    let passes = |layers: &[Layer]| optional_names(&Vec::from_iter(layers.iter().map(|layer| layer.pass)));
    let check = |path: &PathBuf, label: &Label, own: &[Layer]| {
        let (first, own, usual) = (paths[0].to_string_lossy(), passes(own), passes(&layers[0]));
        check_subject(&label.subject, &labels[0].subject, &first)
            .and(
                (own == usual)
                    .then_some(())
                    .ok_or(format!("the film has other passes ({own}, where {first} has {usual})")),
            )
            .and(check_estimators(label, mix_versions || paths.len() == 1))
            .map_err(|cause| Error::new(path, cause))
    };
    paths.iter().zip(&labels).zip(&layers).try_for_each(|((path, label), own)| check(path, label, own))?;

    let (region, mut finest) = (labels[0].subject.region(), layers[0].clone());
    for own in &layers {
        finest
            .iter_mut()
            .zip(own)
            .for_each(|(layer, own)| layer.step_exponent = layer.step_exponent.min(own.step_exponent));
    }
    let film = Film::new(region.width, region.height, finest).map_err(|cause| Error::new(&paths[0], cause))?;
    for path in paths {
        // A render may have replaced the file since its header was read.
        let file = FilmFile::open(path)?;
        check(path, &file.label, &file.layers)?;
        file.add_to(&film)?;
    }

    let leader = labels.iter().max_by_key(|label| (label.split.is_some(), label.goal(), Reverse(label.share().start)));
    let leader = leader.expect("there is a film");
    let gaps = leader.split.and_then(|split| gaps(split, leader.goal(), &film.coverage()));
    let split = leader
        .split
        .filter(|_| gaps.is_some())
        .map(|split| Split { index: split.index.filter(|_| paths.len() == 1), ..split });
    Ok(Merged {
        reel: Reel::new(Label { split, estimators: joined_estimators(&labels), ..leader.clone() }, film),
        gaps,
    })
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
