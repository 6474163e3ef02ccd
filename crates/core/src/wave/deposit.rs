//! One bounce of a light path: it leaves a photon, is connected to the camera, and turns.

use super::direct::MEETING;
use super::emit::Launch;
use super::journal::{Contribution, FirstHit, Journal};
use super::meeting::is_wide;
use super::path::{History, Path, RayPayload};
use super::roulette::Roulette;
use super::scatter::{Scratch, Shading, Site, Vertex};
use super::sort::Block;
use crate::batch::{Batch, Deposits, Photon, PhotonPlace, Splat};
use crate::bsdf::BsdfQuery;
use crate::bvh::RayQuery;
use crate::camera::Projected;
use crate::material::fading;
use crate::plan::LightPlan;
use crate::ray::Ray;
use crate::sampling::{Decision, light_share};
use crate::simd::*;

/// The chunk of light paths that a wave is tracing.
pub struct Chunk<'c> {
    pub plan: &'c LightPlan,
    pub batch: &'c Batch,
    pub deposits: &'c mut Deposits,
}

impl Chunk<'_> {
    /// The sample index of a path, counted from the batch's first.
    #[inline(always)]
    fn index_of(&self, owner: u32) -> u32 {
        owner / self.plan.paths
    }

    /// Leaves a photon at each vertex but the first, since direct light is the camera's. The paths have been dimmed by the
    /// `opacity` of the surface, and a camera path will be so too.
    #[inline(always)]
    pub fn leave_photons<S: Simd>(
        &mut self,
        site: &Site<S>,
        path: &Path<S>,
        opacity: Float<S>,
        active: Mask<S>,
    ) -> u32 {
        let power = path.radiance * path.throughput / opacity;
        let lanes = active & path.depth.simd_gt(0) & power.is_lit();
        let is_only_way = is_only_way(path);
        for lane in set_bits(lanes.to_bitmask()) {
            let position = site.position.lane(lane).into();
            let index = self.batch.indices.start as u32 + self.index_of(path.owner[lane]);
            self.deposits.add_photon(Photon {
                place: PhotonPlace { position, key: self.batch.grid.key_at(position, index) },
                wi: -glam::Vec3::from(path.ray.direction.lane(lane)),
                normal: site.normal.lane(lane).into(),
                power: power.lane(lane).into(),
                odds: path.meeting[lane],
                depth: path.depth[lane],
                is_only_way: is_only_way.test(lane),
                path: path.sampler.index[lane],
            });
        }
        count_lanes(lanes)
    }

    /// Keeps the connections of a block that nothing has blocked.
    #[inline(always)]
    pub fn leave_splats<S: Simd>(&mut self, block: &Block<S>, light: Color<S>, lanes: Mask<S>) {
        let [column, row, _] = &block.notes;
        for lane in set_bits(lanes.to_bitmask()) {
            let key = self.batch.canvas.key_at(column[lane], row[lane], self.index_of(block.path.owner[lane]));
            self.deposits.add_splat(Splat {
                key,
                column: column[lane],
                row: row[lane],
                radiance: light.lane(lane).into(),
            });
        }
    }
}

/// Camera paths cannot find such light, so it meets them at this vertex even if the lobe is narrow.
#[inline(always)]
fn is_only_way<S: Simd>(path: &Path<S>) -> Mask<S> {
    path.meeting.simd_eq(0.0) & path.is_sharp()
}

#[inline(always)]
pub fn scatter<S: Simd>(
    shading: &mut Shading<S>,
    chunk: &Chunk,
    vertex: &impl Vertex<S>,
    roulette: Roulette<S>,
    block: &mut Block<S>,
) {
    let Shading { setup, interiors, shadow_rays, journal, scratch: Scratch { numbers, answer }, .. } = shading;
    let Block { path, hit, active, continues, direct_light, notes, first_slot, .. } = block;
    let camera = &setup.shot.camera;
    let site = vertex.site();
    let is_first = *active & path.depth.simd_eq(0);
    let launch = Launch::of(path);
    if let Some(journal) = journal {
        record_first_hits(journal, &launch, &site, path, is_first);
    }

    let mut view = None;
    if camera.takes_connections() && vertex.takes_light_samples() && (*active & !is_first).any_true() {
        let projected = camera.project(site.position, path.sampler.draw(Decision::Meeting, path.depth + (1 << 24)));
        let to_camera = (projected.ray.origin - site.position).normalize();
        let [[left, top], [right, bottom]] = chunk.batch.canvas.edges();
        let Projected { column, row, pixels_per_area, .. } = projected;
        let is_on_canvas = column.simd_ge(left) & column.simd_lt(right) & row.simd_ge(top) & row.simd_lt(bottom);
        let is_seen =
            *active & !is_first & is_on_canvas & pixels_per_area.simd_gt(0.0) & !vertex.is_culled_from(to_camera);
        view = is_seen.any_true().then_some((projected, to_camera, is_seen));
    }

    [numbers.u, numbers.v, numbers.choice] = path.sampler.draw(Decision::Scatter, path.depth);
    if vertex.needs_more_numbers() {
        outlined!(site.position.simd, numbers.more = path.sampler.draw(Decision::MoreScatter, path.depth));
    }
    if vertex.takes_light_samples() && vertex.may_be_tilted() {
        numbers.wide = path.sampler.draw(Decision::Meeting, path.depth);
    }
    let directions = [None, None, view.as_ref().map(|(_, to_camera, _)| to_camera), None];
    vertex.answer_for_light(&BsdfQuery { directions, numbers, wants_albedo: false }, answer);

    if let Some((projected, to_camera, is_seen)) = &view {
        let bsdf = &answer.values[MEETING];
        let area = 1.0 / (projected.pixels_per_area * site.cosine(*to_camera));
        let strength = site.strength(chunk.plan, area, path.ray.direction, bsdf.pdf);
        let weight = projected.pixels_per_area * light_share(path.meeting, strength);
        let light = path.radiance * path.throughput * bsdf.f_cos * weight;
        let has_ray = *is_seen & (is_wide(bsdf.pdf) | is_only_way(path)) & light.is_lit();
        if has_ray.any_true() {
            let (origin, interior) = vertex.leave_true_surface(*to_camera);
            let query = RayQuery::new(Ray { origin, direction: *to_camera }, projected.distance);
            let payload = RayPayload { interior, ..path.payload(light) };
            direct_light[MEETING] = shadow_rays.submit_connection(interiors, *first_slot, query, payload, has_ray);
            *notes = [projected.column, projected.row, strength / path.meeting];
        }
    }

    let sample = &answer.sample;
    path.meeting = is_first.select(launch.odds_at(hit.distance).total(sample.pdf), path.meeting);
    path.history.set(History::<S>::HAS_SPREAD, !sample.is_specular());
    (path.ray, path.interior) = vertex.spawn_ray(sample);
    path.throughput *= sample.weight * fading(launch.inverse_range, hit.distance).only_or(is_first, 1.0);
    // The next vertex scatters it once more, towards the camera.
    let may_go_on = *active & (path.depth + 1).simd_lt(setup.shot.settings.max_bounces);
    *continues = roulette.play_for_light(path, may_go_on) & Mask::splat(may_go_on.token(), vertex.is_reversible());
    path.depth += 1;
}

#[inline(always)]
fn record_first_hits<S: Simd>(
    journal: &mut Journal,
    launch: &Launch<S>,
    site: &Site<S>,
    path: &Path<S>,
    lanes: Mask<S>,
) {
    for lane in set_bits(lanes.to_bitmask()) {
        let position = site.position.lane(lane).into();
        journal.first_hits.push(FirstHit {
            path: path.sampler.index[lane],
            group: launch.group[lane] as usize,
            position,
        });
    }
}

/// For a probe, whose whole frame of this size is rendered.
#[inline(always)]
pub fn record_connections<S: Simd>(
    journal: &mut Journal,
    (width, height): (u32, u32),
    block: &Block<S>,
    light: Color<S>,
    lanes: Mask<S>,
) {
    let [column, row, advantage] = &block.notes;
    let value = light.mean();
    for lane in set_bits(lanes.to_bitmask()) {
        let [x, y] = [column[lane], row[lane]].map(|place| (place + 0.5).floor() as i32 as u32);
        if x < width && y < height {
            let path = block.path.sampler.index[lane];
            journal.contributions.push(Contribution {
                path,
                pixel: y * width + x,
                value: value[lane],
                advantage: advantage[lane],
                multiplicity: 1.0,
            });
        }
    }
}
