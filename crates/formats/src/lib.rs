//! Scene, mesh and image files in; image files out.
