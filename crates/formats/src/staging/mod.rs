//! Makes a scene of a file's description: it picks the camera, the size, the lighting and the exposure.
//!
//! The lighting follows from the file alone, so all its cameras see the same radiance at any size. The camera that is
//! looked through only sets the exposure, and gets a lamp if it would otherwise stand in the dark.

mod cameras;
mod exposure;
mod fill;
mod framing;
mod lighting;
mod meter;
mod studio;
mod survey;

use std::fmt::Display;
use std::path::Path;

use burnish_core::scene::{Scene, Settings, Viewpoint};
use glam::{DAffine3, DMat3, DVec3};
use survey::Survey;

use crate::Error;
use crate::assets::Assets;
use crate::description::{CompleteScene, Description, FileCamera, Model};

/// The lighting is judged through no more of a file's cameras, since each costs a build of the scene.
const MOST_REFERENCES: usize = 4;
const Z_UP_TO_Y_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

/// What the user asks for the file at `path`.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub assets: &'a Assets,
    pub path: &'a Path,
    /// A camera's name or index.
    pub camera: Option<&'a str>,
    pub size: Option<(u32, u32)>,
    pub light_scale: Option<f64>,
    pub replaces_environment: bool,
    /// Whether a scene file adds its own camera or lights, so that a dark view here says nothing of the picture.
    pub is_restaged: bool,
}

/// A viewpoint, with the size that the file gives its picture.
#[derive(Clone, PartialEq)]
struct Vantage {
    viewpoint: Viewpoint,
    size: (u32, u32),
}

impl Vantage {
    fn new(viewpoint: Viewpoint, size: Option<(u32, u32)>) -> Self {
        let Settings { width, height, .. } = Settings::default();
        Self { viewpoint, size: size.unwrap_or((width, height)) }
    }

    /// Whether the file's author chose it.
    fn is_a_camera(&self) -> bool {
        matches!(self.viewpoint, Viewpoint::Camera(_))
    }
}

/// A model that is being lit.
struct Stage<'a> {
    request: Request<'a>,
    scene: Scene,
    survey: Survey,
    light_conversion: Option<f64>,
}

impl Stage<'_> {
    fn note(&self, note: impl Display) {
        self.request.assets.note(self.request.path, note);
    }

    fn look_from(&mut self, vantage: &Vantage) {
        self.scene.viewpoint = vantage.viewpoint.clone();
        (self.scene.settings.width, self.scene.settings.height) = vantage.size;
    }
}

pub fn stage(description: Description, request: Request) -> Result<Scene, Error> {
    let has_cameras = matches!(description, Description::Model(Model { cameras: Some(_), .. }));
    if request.camera.is_some() && !has_cameras {
        return Err(Error::new(request.path, "only glTF files have cameras to choose from"));
    }
    let mut complete = match description {
        Description::Model(model) => CompleteScene { scene: stage_model(model, request)?, camera: None, crop: None },
        Description::Complete(complete) => *complete,
    };
    resize(&mut complete, request.size);
    Ok(complete.scene)
}

/// What a scene file builds on if it imports nothing.
pub fn empty_scene(size: Option<(u32, u32)>) -> Scene {
    let mut empty = CompleteScene { scene: Scene::default(), camera: None, crop: None };
    resize(&mut empty, size);
    empty.scene
}

/// This is the one place where a picture gets the size that the user asks for.
fn resize(CompleteScene { scene, camera, crop }: &mut CompleteScene, size: Option<(u32, u32)>) {
    let Some((width, height)) = size else { return };
    (scene.settings.width, scene.settings.height) = (width, height);
    scene.settings.crop = crop.map(|crop| crop.at_size((width, height)));
    if let Some(camera) = camera {
        scene.viewpoint = Viewpoint::Camera(camera.at_aspect(f64::from(width) / f64::from(height)));
    }
}

fn stage_model(model: Model, request: Request) -> Result<Scene, Error> {
    let Model { mut objects, lights, cameras, is_z_up, has_reliable_winding, light_conversion } = model;
    if is_z_up {
        objects.iter_mut().for_each(|object| object.transform = DAffine3::from_mat3(Z_UP_TO_Y_UP) * object.transform);
    }
    let survey = Survey::of(&objects);
    let through = |view: &FileCamera| Vantage::new(Viewpoint::Camera(cameras::aimed(view, survey.bounds)), view.size);
    let chosen = cameras.as_ref().map_or(Ok(None), |cameras| cameras::chosen(cameras, request.camera));
    let chosen = chosen.map_err(|cause| Error::new(request.path, cause))?.map(through);
    let own_views = cameras.iter().flat_map(cameras::in_scene).flat_map(|camera_node| &camera_node.view);
    let own_vantages: Vec<Vantage> = own_views.take(MOST_REFERENCES).map(through).collect();
    let framing = Vantage::new(framing::from_the_front(&survey, has_reliable_winding), None);

    let mut stage = Stage { request, scene: Scene { objects, lights, ..Scene::default() }, survey, light_conversion };
    let keeps_its_lighting = request.light_scale.is_some() && !stage.scene.lights.is_empty();
    let reference = lighting::choose(&mut stage, &own_vantages, framing);
    let vantage = chosen.unwrap_or_else(|| reference.vantage.clone());
    stage.look_from(&vantage);
    if vantage != reference.vantage && !keeps_its_lighting {
        lighting::adapt_to_another_camera(&mut stage);
    } else if let Some(reading) = &reference.reading {
        exposure::expose(&mut stage, reading);
    }
    Ok(stage.scene)
}
