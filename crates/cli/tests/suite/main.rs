//! Whole renders, through the library and through the real binary.

mod answers;
mod book;
mod cameras;
mod command;
mod environments;
mod film_refusals;
mod films;
mod gltf;
#[cfg(unix)]
mod interruptions;
mod layers;
mod lights;
mod media;
mod mesh_files;
mod meshes;
mod outputs;
mod pbrt;
mod same_bytes;
mod scaling;
mod scene_errors;
#[cfg(unix)]
mod slurm;
mod stopping;
mod support;
mod textures;
