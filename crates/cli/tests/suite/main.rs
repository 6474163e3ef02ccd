//! Whole renders, through the library and through the real binary.

mod answers;
#[cfg(unix)]
mod automatic_films;
mod black_pictures;
mod blocks;
mod book;
mod cameras;
mod changes;
mod coincident;
mod command;
mod denoising;
mod diff;
mod environments;
mod exposure;
mod film_refusals;
mod films;
mod gltf;
mod images;
#[cfg(unix)]
mod interruptions;
mod lanes;
mod layers;
mod learning;
mod library;
mod light_paths;
mod lights;
mod limits;
mod long_lists;
#[cfg(unix)]
mod manual;
mod media;
mod mesh_files;
mod mesh_habits;
mod meshes;
mod named_files;
mod outputs;
mod passes;
mod pbrt;
mod pinned;
mod random_scenes;
mod reference;
mod same_bytes;
mod scaling;
mod scene_errors;
#[cfg(unix)]
mod slurm;
mod solid_meshes;
mod solids;
mod stopping;
mod support;
mod tev;
mod textures;
mod versions;
mod warnings;
