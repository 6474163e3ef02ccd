//! Whole renders, through the library and through the real binary.

mod answers;
mod book;
mod cameras;
mod changes;
mod command;
mod denoising;
mod diff;
mod environments;
mod film_refusals;
mod films;
mod gltf;
mod images;
#[cfg(unix)]
mod interruptions;
mod layers;
mod lights;
mod limits;
mod long_lists;
#[cfg(unix)]
mod manual;
mod media;
mod mesh_files;
mod meshes;
mod named_files;
mod outputs;
mod passes;
mod pbrt;
mod reference;
mod same_bytes;
mod scaling;
mod scene_errors;
#[cfg(unix)]
mod slurm;
mod stopping;
mod support;
mod tev;
mod textures;
