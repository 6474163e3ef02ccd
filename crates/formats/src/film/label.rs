//! What a film says about itself, apart from its sums.

use std::fmt;
use std::ops::Range;

use burnish_core::ESTIMATOR;
use burnish_core::film::{Coverage, Pass, Tile};
use burnish_core::scene::{Filter, Integrator, Named, Scene, Settings, Shade, View};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::fingerprint;
use crate::Recipe;

/// All that decides the value of each sample. Sums can be added only if this is the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The hash of the camera, objects, materials, textures and lights.
    pub scene: String,
    pub seed: u64,
    pub width: u32,
    pub height: u32,
    /// X, Y, width and height.
    pub crop: Option<[u32; 4]>,
    pub max_bounces: u32,
    #[serde(serialize_with = "write_name", deserialize_with = "read_name")]
    pub filter: Filter,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filter_radius: Option<f32>,
    #[serde(serialize_with = "write_name", deserialize_with = "read_name")]
    pub shade: Shade,
    #[serde(
        default,
        skip_serializing_if = "is_automatic",
        serialize_with = "write_name",
        deserialize_with = "read_name"
    )]
    pub integrator: Integrator,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub transparent: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clamp: Option<f32>,
}

fn is_automatic(integrator: &Integrator) -> bool {
    *integrator == Integrator::Auto
}

impl Subject {
    /// Takes the scene's fingerprint.
    pub fn of(scene: &Scene) -> Self {
        let Settings {
            width,
            height,
            crop: _,
            max_bounces,
            seed,
            filter,
            filter_radius,
            shade,
            integrator,
            transparent,
            clamp,
            samples: _,
            view: _,
            exposure: _,
            automatic_exposure: _,
        } = scene.settings;
        let region = scene.settings.region();
        let crop =
            Some([region.x, region.y, region.width, region.height]).filter(|&crop| crop != [0, 0, width, height]);
        Self {
            scene: fingerprint::of_scene(scene).to_string(),
            seed,
            width,
            height,
            crop,
            max_bounces,
            filter,
            filter_radius,
            shade,
            integrator,
            transparent,
            clamp,
        }
    }

    /// The pixels that the film has.
    pub fn region(&self) -> Tile {
        let [x, y, width, height] = self.crop.unwrap_or([0, 0, self.width, self.height]);
        Tile { x, y, width, height }
    }

    /// Sixteen hexadecimal digits that stand for all of it.
    pub fn fingerprint(&self) -> String {
        blake3::hash(&serde_json::to_vec(self).expect("it is plain data")).to_hex()[..16].into()
    }

    /// What an image with this [recipe](Label::recipe) is of, if that is the same scene, with whatever settings.
    pub fn with_settings_of(&self, recipe: &Recipe) -> Option<Self> {
        let mut parts = recipe.clone();
        parts.insert("scene".into(), self.scene.clone().into());
        let subject: Self = serde_json::from_value(parts.into()).ok()?;
        (*recipe.get("fingerprint")? == subject.fingerprint()).then_some(subject)
    }

    /// Each part's name and value, in words.
    pub fn parts(&self) -> [(&'static str, String); 10] {
        [
            ("scene", self.scene.chars().take(16).flat_map(char::escape_debug).collect()),
            ("seed", self.seed.to_string()),
            ("size", format!("{}x{}", self.width, self.height)),
            ("crop", self.crop.map_or("none".into(), |crop| crop.map(|number| number.to_string()).join(","))),
            ("bounce limit", self.max_bounces.to_string()),
            (
                "filter",
                self.filter_radius
                    .map_or(self.filter.name().into(), |radius| format!("{} of radius {radius}", self.filter.name())),
            ),
            ("shade", self.shade.name().into()),
            ("integrator", self.integrator.name().into()),
            ("background", if self.transparent { "transparent" } else { "opaque" }.into()),
            ("clamp", self.clamp.map_or("none".into(), |clamp| clamp.to_string())),
        ]
    }
}

/// How the samples are divided among shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    pub shards: u32,
    /// The samples below this are in a film that the shards extend.
    pub from: u64,
    /// Which shard this film is, unless it is a merge of some.
    pub index: Option<u32>,
}

impl Split {
    pub const MAX_SHARDS: u32 = 1_000_000;

    /// The share of one shard, when the whole render has this many samples.
    pub fn range(self, index: u32, samples: u64) -> Range<u64> {
        let start = |index: u32| self.from + (samples - self.from) * u64::from(index) / u64::from(self.shards);
        start(index)..start(index + 1)
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "shard {index}/{}", self.shards)?,
            None => write!(f, "a partial merge of {} shards", self.shards)?,
        }
        if self.from > 0 { write!(f, " after the first {} samples", self.from) } else { Ok(()) }
    }
}

/// A film's header: what it is of, what was asked for, and how it is to be shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub subject: Subject,
    /// Those whose samples it holds, in rising order: one, unless versions were mixed on purpose.
    pub estimators: Vec<u32>,
    /// The count that was asked for, of all shards together. None, if only time or noise was to end the render.
    pub samples: Option<u64>,
    pub split: Option<Split>,
    #[serde(serialize_with = "write_name", deserialize_with = "read_name")]
    pub view: View,
    pub exposure: f32,
    /// The part of `exposure` that was chosen to suit the scene's lights.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub automatic_exposure: f32,
    /// Those that were asked for. The film may have more: the denoiser's guides.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "write_names",
        deserialize_with = "read_names"
    )]
    pub passes: Vec<Pass>,
}

impl Label {
    /// For a render of the whole of this scene.
    pub fn of(scene: &Scene) -> Self {
        let Settings { samples, view, exposure, automatic_exposure, .. } = scene.settings;
        Self {
            subject: Subject::of(scene),
            estimators: vec![ESTIMATOR],
            samples: Some(samples),
            split: None,
            view,
            exposure,
            automatic_exposure,
            passes: Vec::new(),
        }
    }

    /// Takes on the estimators and the passes of another film that goes into this one.
    pub fn absorb(&mut self, other: &Self) {
        fn join<T: Copy + Ord>(own: &mut Vec<T>, other: &[T]) {
            *own = std::collections::BTreeSet::from_iter(own.iter().chain(other).copied()).into_iter().collect();
        }
        join(&mut self.estimators, &other.estimators);
        join(&mut self.passes, &other.passes);
    }

    /// The count that the whole render goes to.
    pub fn goal(&self) -> u64 {
        self.samples.unwrap_or(Settings::MAX_SAMPLES)
    }

    /// The samples that the film holds when it is finished.
    pub fn share(&self) -> Range<u64> {
        self.split.and_then(|split| Some(split.range(split.index?, self.goal()))).unwrap_or(0..self.goal())
    }

    /// What it takes to make an image of these samples again.
    pub fn recipe(&self, coverage: &Coverage) -> Recipe {
        let mut recipe = serde_json::json!({
            "version": env!("CARGO_PKG_VERSION"),
            "estimators": self.estimators,
            "fingerprint": self.subject.fingerprint(),
            "samples": coverage.everywhere.count(),
        });
        if !coverage.everywhere.is_prefix() {
            // A JPEG's comment holds 64 kB, which is enough for this many ranges.
            recipe["indices"] = format!("{:.2000}", coverage.everywhere).into();
        }
        if !coverage.is_even() {
            recipe["interrupted"] = true.into();
        }
        // Through text, since a `Value` would give a single-precision number spurious digits.
        let subject = serde_json::to_string(&self.subject).and_then(|text| serde_json::from_str(&text));
        let parts = [recipe, subject.expect("it is plain data")].map(|part| part.as_object().cloned());
        parts.into_iter().flatten().flatten().filter(|(key, value)| key != "scene" && !value.is_null()).collect()
    }

    pub(super) fn is_sound(&self) -> bool {
        let Subject { width, height, .. } = self.subject;
        let split_fits = |Split { shards, from, index }| {
            (1..=Split::MAX_SHARDS).contains(&shards) && from <= self.goal() && index.is_none_or(|index| index < shards)
        };
        width.max(height) <= Settings::MAX_SIDE
            && self.subject.region().is_within(width, height)
            && self.goal() <= Settings::MAX_SAMPLES
            && self.split.is_none_or(split_fits)
            && self.exposure.abs() <= Settings::MAX_EXPOSURE
            && self.automatic_exposure.abs() <= Settings::MAX_EXPOSURE
            && !self.estimators.is_empty()
            && self.passes.is_sorted_by(|a, b| a < b)
            && self.passes.iter().all(|pass| Pass::OPTIONAL.contains(pass))
    }
}

/// A choice that is stored by its name.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Name<T: Named>(#[serde(serialize_with = "write_name", deserialize_with = "read_name")] pub T);

fn is_zero(number: &f32) -> bool {
    *number == 0.0
}

fn write_names<S: Serializer>(passes: &[Pass], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(passes.iter().copied().map(Name))
}

fn read_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Pass>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(|Name(pass)| pass).collect())
}

fn write_name<S: Serializer>(choice: &impl Named, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(choice.name())
}

fn read_name<'de, D: Deserializer<'de>, T: Named>(deserializer: D) -> Result<T, D::Error> {
    let name = String::deserialize(deserializer)?;
    T::from_name(&name).ok_or_else(|| serde::de::Error::custom(format!("unknown name {}", crate::error::quoted(&name))))
}
