//! glTF files, made here, whose pictures are known.

mod cameras;
mod compression;
mod containers;
mod faults;
mod geometry;
mod lighting;
pub mod maker;
mod materials;
mod staging;
mod textures;
