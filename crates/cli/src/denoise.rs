//! Intel Open Image Denoise 2, loaded at run time. The declarations follow its `oidn.h`.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr::null;

use burnish_core::film::{Film, Pass};
use burnish_formats::Picture;
use libloading::Library;

type Handle = *mut c_void;

const CPU: c_int = 1;
const FLOAT3: c_int = 3;
const LIBRARY: &str = if cfg!(windows) {
    "OpenImageDenoise.dll"
} else if cfg!(target_os = "macos") {
    "libOpenImageDenoise.2.dylib"
} else {
    "libOpenImageDenoise.so.2"
};

/// Why a picture cannot be denoised.
#[derive(Debug, thiserror::Error)]
pub enum DenoiseError {
    #[error(
        "denoising needs Intel Open Image Denoise 2, which cannot be loaded: {0}\n\
         install it, for example with `micromamba create -p ~/oidn -c conda-forge openimagedenoise` or from \
         https://www.openimagedenoise.org, and name its folder in BURNISH_OIDN, as in `export BURNISH_OIDN=~/oidn`"
    )]
    Absent(String),
    #[error("Open Image Denoise failed: {0}")]
    Failed(String),
}

impl From<libloading::Error> for DenoiseError {
    fn from(error: libloading::Error) -> Self {
        Self::Absent(std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string))
    }
}

/// Calls a function of the library with these types of arguments and result.
macro_rules! call {
    ($library:expr, $name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {
        $library.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name))?($($value),*)
    };
}

/// A denoiser that has been found to work.
pub struct Denoiser {
    /// Its threads would crash if it were unloaded.
    library: ManuallyDrop<Library>,
}

impl Denoiser {
    /// The passes that keep edges and textures sharp. Without them, it still works.
    pub const GUIDES: [Pass; 2] = [Pass::Albedo, Pass::Normal];

    /// Takes the file or the installation that `BURNISH_OIDN` names. Without that, it looks in the active conda
    /// environment, and then where the system keeps libraries.
    pub fn load() -> Result<Self, DenoiseError> {
        let setting = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let within = |folder: &Path| {
            ["", "lib", "bin"].map(|part| folder.join(part).join(LIBRARY)).into_iter().find(|path| path.is_file())
        };
        let path = match setting("BURNISH_OIDN") {
            Some(named) if named.is_dir() => within(&named).unwrap_or(named.join(LIBRARY)),
            Some(named) => named,
            None => setting("CONDA_PREFIX").and_then(|folder| within(&folder)).unwrap_or(LIBRARY.into()),
        };
        // SAFETY: loading it runs only its own initialisers.
        let denoiser = Self { library: ManuallyDrop::new(unsafe { Library::new(path) }?) };
        // Its devices are libraries of their own, which may be missing too.
        denoiser.filter((1, 1), &[(c"color", &[1.0; 3])], &[]).map(|_| denoiser)
    }

    /// Denoises a picture of `film`, on as many threads as rayon's current pool has. Passes stay as they are,
    /// and after an error, all of it does.
    ///
    /// # Panics
    /// If the picture has another size than the film.
    pub fn denoise(&self, picture: &mut Picture, film: &Film) -> Result<(), DenoiseError> {
        let size = (picture.width as usize, picture.height as usize);
        let mut guides = Vec::new();
        // It takes no normals without an albedo. Denoising the guides first leaves 10 to 35% less error.
        for (pass, name, least) in [(Pass::Albedo, c"albedo", 0.0), (Pass::Normal, c"normal", -1.0)] {
            let Some(mut values) = film.pass(pass) else { break };
            values.iter_mut().for_each(|value| *value = value.clamp(least, 1.0));
            guides.push((name, self.filter(size, &[(name, &values)], &[])?));
        }
        let guided = |color: &[[f32; 3]], is_radiance: bool| {
            let guides = guides.iter().map(|(name, values)| (*name, values.as_flattened()));
            let switches = [is_radiance.then_some(c"hdr"), (guides.len() == 2).then_some(c"cleanAux")];
            self.filter(
                size,
                &Vec::from_iter(guides.chain([(c"color", color.as_flattened())])),
                &Vec::from_iter(switches.into_iter().flatten()),
            )
        };
        let pixels = guided(&picture.pixels, true)?;
        if let Some(alpha) = &mut picture.alpha {
            let smooth = guided(&Vec::from_iter(alpha.iter().map(|&alpha| [alpha; 3])), false)?;
            *alpha = (0..alpha.len())
                .map(|at| if is_even_around(alpha, size, at) { alpha[at] } else { smooth[at][1].clamp(0.0, 1.0) })
                .collect();
        }
        picture.pixels = pixels;
        let clear = picture.pixels.iter_mut().zip(picture.alpha.iter().flatten()).filter(|&(_, &alpha)| alpha == 0.0);
        clear.for_each(|(pixel, _)| *pixel = [0.0; 3]);
        picture.recipe.insert("denoised".into(), true.into());
        Ok(())
    }

    /// Runs the ray tracing filter on these images, with these of its switches on.
    fn filter(
        &self,
        (width, height): (usize, usize),
        inputs: &[(&CStr, &[f32])],
        switches: &[&CStr],
    ) -> Result<Vec<[f32; 3]>, DenoiseError> {
        assert!(inputs.iter().all(|(_, values)| values.len() == 3 * width * height));
        let library = &self.library;
        let mut clean = vec![[0.0; 3]; width * height];
        let images = inputs
            .iter()
            .map(|&(name, values)| (name, values.as_ptr().cast_mut()))
            .chain([(c"output", clean.as_mut_ptr().cast())]);
        // SAFETY: each signature is that of the header. A handle is used only between its making and its release, and
        // a null one just sets an error. Every image has three floats for each pixel and outlives the filter, which
        // writes only to `clean`. The message is copied before the next call.
        let failure = unsafe {
            let device = call!(library, oidnNewDevice(CPU => c_int) -> Handle);
            let threads = rayon::current_num_threads() as c_int;
            call!(library, oidnSetDeviceInt(device => Handle, c"numThreads".as_ptr() => *const c_char, threads => c_int));
            call!(library, oidnSetDeviceBool(device => Handle, c"setAffinity".as_ptr() => *const c_char, false => bool));
            call!(library, oidnCommitDevice(device => Handle));
            let filter = call!(library, oidnNewFilter(device => Handle, c"RT".as_ptr() => *const c_char) -> Handle);
            for (name, values) in images {
                // The offset and the two strides are 0 for values that are packed.
                call!(library, oidnSetSharedFilterImage(
                    filter => Handle, name.as_ptr() => *const c_char, values => *mut f32, FLOAT3 => c_int,
                    width => usize, height => usize, 0 => usize, 0 => usize, 0 => usize
                ));
            }
            for name in switches {
                call!(library, oidnSetFilterBool(filter => Handle, name.as_ptr() => *const c_char, true => bool));
            }
            call!(library, oidnCommitFilter(filter => Handle));
            call!(library, oidnExecuteFilter(filter => Handle));
            let mut message = null();
            let code =
                call!(library, oidnGetDeviceError(device => Handle, &raw mut message => *mut *const c_char) -> c_int);
            let message = if message.is_null() { c"no reason given" } else { CStr::from_ptr(message) }
                .to_string_lossy()
                .into_owned();
            call!(library, oidnReleaseFilter(filter => Handle));
            call!(library, oidnReleaseDevice(device => Handle));
            (code != 0).then_some(DenoiseError::Failed(message))
        };
        failure.map_or(Ok(clean), Err)
    }
}

/// The filter would not keep alpha at exactly 0 or 1 where it has no noise.
fn is_even_around(values: &[f32], (width, height): (usize, usize), at: usize) -> bool {
    let near = |place: usize, size: usize| place.saturating_sub(2)..size.min(place + 3);
    near(at / width, height)
        .all(|y| values[y * width..][near(at % width, width)].iter().all(|&value| value == values[at]))
}
