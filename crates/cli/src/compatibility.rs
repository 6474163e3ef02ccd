//! Which films may be continued or merged.

use std::path::Path;

use burnish_core::film::Pass;
use burnish_core::scene::Named;
use burnish_core::{ESTIMATOR, World};
use burnish_formats::Error;
use burnish_formats::film::{Label, Split};

use crate::thumbnail::Thumbnail;

/// The default of the first release. Like any higher limit, it was meant as none.
const FIRST_DEFAULT_BOUNCES: u32 = 1024;

/// What two films' hashes tell of their scenes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SceneMatch {
    Same,
    /// They differ, but were taken by two versions, which may read the same files differently.
    Unknown,
}

impl SceneMatch {
    /// For a film that was taken because its picture is alike.
    pub fn warning(self, path: &Path) -> Option<String> {
        let warning = "another version began it, and its scene has another hash; the pictures are alike, but a small \
                       change to the scene would go unnoticed";
        (self == Self::Unknown).then(|| format!("{}: {warning}", path.display()))
    }
}

/// That of the version which last added samples, and so wrote the subject.
pub fn newest_estimator(label: &Label) -> Option<u32> {
    label.estimators.iter().copied().max()
}

/// `whose` is where `wanted` comes from, in words. Between versions, what a version itself changes may differ.
pub fn check_subject(saved: &Label, wanted: &Label, whose: &str) -> Result<SceneMatch, String> {
    let scene_match = if saved.subject.scene == wanted.subject.scene { SceneMatch::Same } else { SceneMatch::Unknown };
    let mut subject = saved.subject.clone();
    if newest_estimator(saved) != newest_estimator(wanted) {
        subject.scene = wanted.subject.scene.clone();
        if subject.max_bounces.min(wanted.subject.max_bounces) == FIRST_DEFAULT_BOUNCES {
            subject.max_bounces = wanted.subject.max_bounces;
        }
    }
    if subject == wanted.subject {
        return Ok(scene_match);
    }
    let pairs = subject.parts().into_iter().zip(wanted.subject.parts()).filter(|(saved, wanted)| saved != wanted);
    let causes = pairs.map(|((part, saved), (_, wanted))| match part {
        "scene" => format!("another scene than {whose} (an object, material, texture, light or the camera differs)"),
        _ => format!("another {part} ({saved}, where {whose} has {wanted})"),
    });
    Err(format!("the film is of {}", causes.collect::<Vec<_>>().join(", and ")))
}

/// Checks that the film at `path` is of this render. Where the hashes cannot tell, the pictures must be alike.
pub fn check_world(
    path: &Path,
    saved: &Label,
    wanted: &Label,
    world: &World,
    mix_versions: bool,
) -> Result<SceneMatch, Error> {
    let refuse = |cause| Error::new(path, cause);
    let scene_match = check_subject(saved, wanted, "this render").map_err(refuse)?;
    if scene_match == SceneMatch::Unknown {
        if !Thumbnail::shows_world(path, world)? {
            return Err(another_picture(path, "this render"));
        }
        check_estimators(saved, mix_versions).map_err(refuse)?;
    }
    Ok(scene_match)
}

pub fn another_picture(path: &Path, whose: &str) -> Error {
    let cause = "the pictures differ, because the scene has changed or this version reads it differently";
    Error::new(path, format!("the film is of another scene than {whose} ({cause})"))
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
