//! Textures, and the images under them. Each image is decoded once, however often the file holds or names it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use burnish_core::scene::{Channel, Encoding, Image, ImageTexture, Mapping, Texture, Wrap};
use glam::{Affine2, DAffine2, DMat2, DVec2};
use rayon::prelude::*;

use super::schema::{Map, MapTransform, Whole};
use super::{At, File, Result, uri};
use crate::images::{self, Interpretation, Purpose};

/// In all the images that a file holds itself: 256 of 4,096 square.
const MOST_PIXELS: u64 = 1 << 32;
const NEAREST: Whole = Whole(9728);
const STAND_IN: &str = "the material without it";

#[derive(Clone, Copy)]
struct Sampling {
    image: Whole,
    wrap: [Wrap; 2],
    nearest: bool,
}

enum Source<'a> {
    File(PathBuf),
    Inside(Cow<'a, [u8]>),
}

/// Textures that are alike are one object, since the renderer looks each up for all the hits that share it.
type Likeness = (Whole, [u8; 2], usize, [u32; 6]);

pub struct Textures<'a> {
    file: &'a File<'a>,
    /// By texture; `None` if Burnish can read none of its images.
    samplings: BTreeMap<Whole, Option<Sampling>>,
    /// Those that could be read, each with whether its alpha is 1 everywhere.
    images: BTreeMap<Whole, (Arc<Image>, OnceLock<bool>)>,
    made: BTreeMap<Likeness, Arc<Texture>>,
}

impl<'a> Textures<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, samplings: BTreeMap::new(), images: BTreeMap::new(), made: BTreeMap::new() }
    }

    /// Puts a texture in use.
    pub fn add(&mut self, index: Whole) -> Result<()> {
        let document = self.file.document;
        let texture = index.of("textures", &document.textures)?;
        let sampler = texture.sampler.map(|sampler| sampler.of("samplers", &document.samplers));
        let sampler = sampler.transpose().at("textures", index)?.cloned().unwrap_or_default();
        // Basis Universal loses more than a plain image does.
        let image = texture.extensions.webp.source.or(texture.source).or(texture.extensions.basis.source);
        if let Some(image) = image {
            image.of("images", &document.images).at("textures", index)?;
        } else {
            let what = match &texture.extensions {
                own if own.avif.is_some() => "an AVIF texture of EXT_texture_avif",
                _ => "a texture without a PNG, JPEG, WebP or KTX2 image",
            };
            self.file.unfaithful(format!("textures[{index}]"), what, STAND_IN);
        }
        let wrap = [sampler.wrap_s, sampler.wrap_t].map(wrap);
        let nearest = sampler.mag_filter == Some(NEAREST);
        self.samplings.insert(index, image.map(|image| Sampling { image, wrap, nearest }));
        Ok(())
    }

    /// Reads those of the textures in use, in parallel.
    pub fn read_images(&mut self) -> Result<()> {
        let file = self.file;
        let assets = self.file.import.assets;
        let mut indices: Vec<Whole> = self.samplings.values().flatten().map(|sampling| sampling.image).collect();
        indices.sort();
        indices.dedup();
        let sources: Vec<_> = indices.par_iter().map(|&index| source(file, index).at("images", index)).collect();
        let sources: Vec<Source> = sources.into_iter().collect::<Result<_>>()?;

        let mut paths = Vec::new();
        let mut inside = HashMap::<&[u8], Result<Arc<Image>>>::new();
        for source in &sources {
            match source {
                Source::File(path) => paths.push(path.clone()),
                Source::Inside(bytes) => drop(inside.insert(bytes, Err(String::new()))),
            }
        }
        let pixels: u64 = inside.keys().map(|bytes| images::claimed_pixels(bytes).min(MOST_PIXELS)).sum();
        if pixels > MOST_PIXELS {
            return Err(format!("its images claim {pixels} pixels in all, and the limit is {MOST_PIXELS}"));
        }
        // glTF says to ignore what an image states about its colours.
        let decode = |(bytes, image): (&&[u8], &mut _)| {
            *image = images::decode(bytes, Path::new(""), Purpose::Texture).map(|decoded| decoded.raw)
        };
        rayon::join(|| assets.preload(paths), || inside.par_iter_mut().for_each(decode));

        for (index, source) in indices.into_iter().zip(&sources) {
            let image = match source {
                Source::File(path) => assets.image(path, Interpretation::Raw).map_err(|cause| cause.to_string()),
                Source::Inside(bytes) => inside[&**bytes].clone(),
            };
            match image {
                Ok(image) => drop(self.images.insert(index, (image, OnceLock::new()))),
                Err(cause) => {
                    file.unfaithful(format!("images[{index}]"), format!("an unreadable image: {cause}"), STAND_IN)
                }
            }
        }
        Ok(())
    }

    /// `slot` counts a mesh's sets of (u, v). There is no texture where it would be 1 everywhere.
    pub fn texture(&mut self, map: &Map, encoding: Encoding, channel: Channel, slot: usize) -> Option<Arc<Texture>> {
        let Sampling { image, wrap, nearest } = self.samplings[&map.index]?;
        let (image, opaque) = self.images.get(&image)?;
        if channel == Channel::Alpha && *opaque.get_or_init(|| image.is_opaque()) {
            return None;
        }
        let transform = transform(&map.extensions.transform);
        let likeness = (map.index, [encoding as u8, channel as u8], slot, transform.to_cols_array().map(f32::to_bits));
        let make = || {
            let plain =
                Texture::Image(ImageTexture { image: image.clone(), encoding, channel, wrap, transform, nearest });
            Arc::new(if slot == 0 { plain } else { Texture::Mapped(plain.into(), Mapping::MoreUvs(slot - 1)) })
        };
        Some(self.made.entry(likeness).or_insert_with(make).clone())
    }
}

fn source<'a>(file: &'a File, index: Whole) -> Result<Source<'a>> {
    let image = &file.document.images[index.0];
    Ok(match (image.buffer_view, image.uri.as_deref()) {
        (Some(view), _) => Source::Inside(file.buffers.view(view)?.into()),
        (None, Some(name)) if uri::is_data(name) => Source::Inside(uri::data(name)?.into()),
        (None, Some(name)) => Source::File(uri::file(file.import.assets, file.path, name)?),
        (None, None) => return Err("it has neither `uri` nor `bufferView`".into()),
    })
}

fn wrap(code: Option<Whole>) -> Wrap {
    match code {
        Some(Whole(33071)) => Wrap::Clamp,
        Some(Whole(33648)) => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}

/// glTF's v runs down the image and the core's runs up, so v is turned over before and after.
fn transform(own: &MapTransform) -> Affine2 {
    const FLIP: DAffine2 = DAffine2::from_cols(DVec2::X, DVec2::NEG_Y, DVec2::Y);
    let (sin, cos) = libm::sincos(own.rotation);
    let turn = DMat2::from_cols_array(&[cos, -sin, sin, cos]);
    let scale = DMat2::from_diagonal(own.scale.map_or(DVec2::ONE, DVec2::from));
    let flipped = FLIP * DAffine2::from_mat2_translation(turn * scale, own.offset.into()) * FLIP;
    let finite = |number: f64| if number.abs() < 1e15 { number as f32 } else { 0.0 };
    Affine2::from_cols_array(&flipped.to_cols_array().map(finite))
}
