//! Which films may be continued or merged. An error is the cause, in words.

use burnish_core::ESTIMATOR;
use burnish_core::film::Pass;
use burnish_core::scene::Named;
use burnish_formats::film::{Label, Split, Subject};

/// `whose` is where `wanted` comes from, in words.
pub fn check_subject(saved: &Subject, wanted: &Subject, whose: &str) -> Result<(), String> {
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

pub fn check_passes(held: &[Pass], wanted: &[Pass]) -> Result<(), String> {
    match wanted.iter().find(|pass| !held.contains(pass)) {
        None => Ok(()),
        Some(pass) => Err(format!(
            "the film was begun without the {} pass, which cannot be added to samples that it holds",
            pass.name()
        )),
    }
}

pub fn check_estimators(label: &Label, mix_versions: bool) -> Result<(), String> {
    match label.estimators.iter().find(|&&estimator| estimator != ESTIMATOR) {
        Some(other) if !mix_versions => Err(format!(
            "the film has samples of estimator {other}, and this version has estimator {ESTIMATOR}; --mix-versions \
             joins them all the same, but the result then matches neither version byte for byte"
        )),
        _ => Ok(()),
    }
}

pub fn check_split(saved: &Label, wanted: &Label) -> Result<(), String> {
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
