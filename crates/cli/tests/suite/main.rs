//! Whole renders, through the library and through the real binary.

mod answers;
mod book;
mod cameras;
mod command;
mod environments;
mod lights;
mod mesh_files;
mod meshes;
mod outputs;
mod same_bytes;
mod scene_errors;
mod support;
mod textures;
