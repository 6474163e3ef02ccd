//! glTF files, made here, whose pictures are known.

mod cameras;
mod compression;
mod containers;
mod faults;
mod geometry;
mod lighting;
mod maker;
mod materials;
mod staging;
mod textures;
