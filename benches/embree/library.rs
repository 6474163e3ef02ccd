//! The few calls of Embree 4 that the comparison needs, as `rtcore.h` declares them.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

use burnish_core::glam::DVec3;
use burnish_core::scene::Mesh;
use libloading::Library;

type Handle = *mut c_void;

const TRIANGLES: u32 = 0;
const INDEX_BUFFER: u32 = 0;
const VERTEX_BUFFER: u32 = 1;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;
const HIGH_QUALITY: u32 = 2;
const COHERENT: u32 = 1 << 16;
const INVALID: u32 = u32::MAX;

// The fields of `RTCRayHit`, each of which is `N` wide in a packet. There is room for any depth of instances.
const FIELDS: usize = 32;
const FAR: usize = 8;
const MASK: usize = 9;
const PRIMITIVE: usize = 17;
const GEOMETRY: usize = 18;

#[repr(C, align(64))]
struct Aligned<T>(T);

/// `RTCIntersectArguments`, with room for a last field that some builds have.
#[repr(C)]
struct Arguments {
    flags: u32,
    features: u32,
    unused: [usize; 4],
}

pub struct Embree {
    /// Its threads would crash if it were unloaded.
    library: ManuallyDrop<Library>,
    scene: Handle,
}

/// The origins and directions of `N` rays, in the order of `RTCRay`.
pub type Packet<const N: usize> = [[u32; N]; FAR];

pub fn packets<const N: usize>(rays: &[[DVec3; 2]]) -> Vec<Packet<N>> {
    let fields =
        |[origin, direction]: [DVec3; 2]| [origin, direction].map(|vector| vector.as_vec3().extend(0.0).to_array());
    let packet =
        |rays: &[_; N]| std::array::from_fn(|field| rays.map(|ray| fields(ray).as_flattened()[field].to_bits()));
    rays.as_chunks().0.iter().map(packet).collect()
}

impl Embree {
    /// With its best tree. The scene lives to the end of the process.
    pub fn new(library: &Path, mesh: &Mesh) -> Result<Self, libloading::Error> {
        // SAFETY: the library is Embree 4, and each signature is that of its header. Every handle is one that it has
        // just returned, and each buffer is as large as the slice that is copied into it.
        unsafe {
            let library = ManuallyDrop::new(Library::new(library)?);
            let device =
                library.get::<unsafe extern "C" fn(*const c_char) -> Handle>("rtcNewDevice")?(std::ptr::null());
            let scene = library.get::<unsafe extern "C" fn(Handle) -> Handle>("rtcNewScene")?(device);
            let geometry =
                library.get::<unsafe extern "C" fn(Handle, u32) -> Handle>("rtcNewGeometry")?(device, TRIANGLES);
            let buffer = library.get::<unsafe extern "C" fn(Handle, u32, u32, u32, usize, usize) -> Handle>(
                "rtcSetNewGeometryBuffer",
            )?;
            let positions = &mesh.positions;
            let triangles = &mesh.triangles;
            buffer(geometry, VERTEX_BUFFER, 0, FLOAT3, 12, positions.len())
                .cast::<[f32; 3]>()
                .copy_from(positions.as_ptr(), positions.len());
            buffer(geometry, INDEX_BUFFER, 0, UINT3, 12, triangles.len())
                .cast::<[u32; 3]>()
                .copy_from(triangles.as_ptr(), triangles.len());
            library.get::<unsafe extern "C" fn(Handle)>("rtcCommitGeometry")?(geometry);
            library.get::<unsafe extern "C" fn(Handle, Handle) -> u32>("rtcAttachGeometry")?(scene, geometry);
            library.get::<unsafe extern "C" fn(Handle, u32)>("rtcSetSceneBuildQuality")?(scene, HIGH_QUALITY);
            library.get::<unsafe extern "C" fn(Handle)>("rtcCommitScene")?(scene);
            Ok(Self { library, scene })
        }
    }

    /// The triangle that each ray hits first, by `rtcIntersect1` or `rtcIntersect16`.
    pub fn trace<const N: usize>(&self, packets: &[Packet<N>], coherent: bool) -> Vec<Option<u32>> {
        const { assert!(N == 1 || N == 16) };
        // SAFETY: the signatures are those of the header.
        let (single, sixteen) = unsafe {
            (
                *self
                    .library
                    .get::<unsafe extern "C" fn(Handle, Handle, *const Arguments)>("rtcIntersect1")
                    .expect("it is Embree 4"),
                *self
                    .library
                    .get::<unsafe extern "C" fn(*const i32, Handle, Handle, *const Arguments)>("rtcIntersect16")
                    .expect("it is Embree 4"),
            )
        };
        let arguments = Arguments { flags: if coherent { COHERENT } else { 0 }, features: u32::MAX, unused: [0; 4] };
        let valid = Aligned([-1; 16]);
        let mut query = Aligned([[0; N]; FIELDS]);
        let mut found = Vec::with_capacity(N * packets.len());
        for packet in packets {
            query.0[..FAR].copy_from_slice(packet);
            query.0[FAR] = [f32::INFINITY.to_bits(); N];
            query.0[MASK] = [u32::MAX; N];
            query.0[GEOMETRY] = [INVALID; N];
            let fields = query.0.as_mut_ptr().cast();
            // SAFETY: the scene is committed, and the query is aligned and at least as large as Embree's own.
            unsafe {
                if N == 1 {
                    single(self.scene, fields, &arguments)
                } else {
                    sixteen(valid.0.as_ptr(), self.scene, fields, &arguments)
                }
            }
            found.extend((0..N).map(|lane| (query.0[GEOMETRY][lane] != INVALID).then_some(query.0[PRIMITIVE][lane])));
        }
        found
    }
}
