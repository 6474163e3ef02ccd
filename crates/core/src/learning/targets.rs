//! Finds the balls that light paths are aimed at.
//!
//! At first those are around whatever can cast a caustic, and around the sharp surfaces that camera paths come to. Later most of
//! them are around the first hits of the paths that have added to the picture.

use glam::{Vec3, Vec3A};

use crate::aabb::Aabb;
use crate::compiled::CompiledScene;
use crate::light::{Aim, DISTANT_GROUP, GROUPS, TARGETS, Target};
use crate::material::RareFlags;
use crate::medium::MediumId;

/// This many targets stay around the casters, so that some paths reach each, whatever the probes have found.
const CASTERS: usize = 3;
/// Some light comes from just beyond what a probe has found. If only unaimed paths brought it, they would be fireflies. So there
/// are balls around all the learned ones, with these radii relative to the least that holds them, and these shares.
const HALOS: [(f32, f64); 3] = [(1.3, 0.08), (2.6, 0.05), (6.5, 0.03)];
const LEARNED: usize = TARGETS - 1 - CASTERS - HALOS.len();
/// The shares of a group's paths that are not aimed, and that head for the casters.
const UNAIMED_SHARE: f64 = 0.04;
const CASTER_SHARE: f64 = 0.04;
/// The share of all paths that is divided among the groups without regard to their use.
const FAIR_SHARE: f64 = 0.05;
/// No more primitives of a shape than about this are looked at.
const MOST_PRIMITIVES: usize = 1 << 12;
/// A ball is this many times as large as its points need, since they are only a sample.
const MARGIN: f32 = 1.1;

/// The first hit of a light path, and how much that path has added to the picture.
pub struct UsefulHit {
    pub position: Vec3,
    pub group: usize,
    pub weight: f64,
}

/// Something to aim at.
#[derive(Clone, Copy)]
struct Item {
    bounds: Aabb,
    weight: f64,
    /// The group of lights for which it counts, if not for all.
    group: Option<usize>,
}

/// A ball, and its weight for each group.
struct Cluster {
    target: Target,
    weights: [f64; GROUPS],
}

pub struct Targets {
    bounds: Aabb,
    /// By the square roots of their intensities. It is 0 for a group that sends no paths.
    fair_pmfs: [f64; GROUPS],
    casters: Vec<Cluster>,
    learned: Vec<Cluster>,
    /// How much each group has added to the picture, once that is known.
    uses: Option<[f64; GROUPS]>,
}

impl Targets {
    /// It is `None` if no light can send paths, or if they would meet nothing.
    pub fn new(scene: &CompiledScene) -> Option<Self> {
        let bounds = scene.bounds().filter(|bounds| bounds.diagonal().max_element() > 0.0)?;
        let local = normalized(scene.light_hierarchy.branch_pmfs().map(|pmf| f64::from(pmf).sqrt()));
        // A light path from afar cannot know whether the scene's own medium ends before it gets there.
        let is_open =
            scene.distant_lights.is_sampled() && scene.own_medium.is_none_or(|medium| medium == MediumId::CLEAR);
        let fair_pmfs =
            normalized(std::array::from_fn(
                |group| if group == DISTANT_GROUP { f64::from(is_open) } else { local[group] },
            ));
        let casters = clusters(casters(scene), CASTERS, bounds);
        (fair_pmfs != [0.0; GROUPS]).then_some(Self { bounds, fair_pmfs, casters, learned: Vec::new(), uses: None })
    }

    pub fn add_sharp_places(&mut self, places: &[Vec3]) {
        let item = |&place: &Vec3| Item { bounds: Aabb::from_point(place.into()), weight: 1.0, group: None };
        self.learned = clusters(places.iter().map(item).collect(), LEARNED, self.bounds);
    }

    pub fn learn(&mut self, hits: &[UsefulHit]) {
        let item = |hit: &UsefulHit| Item {
            bounds: Aabb::from_point(hit.position.into()),
            weight: hit.weight,
            group: Some(hit.group),
        };
        self.learned = clusters(hits.iter().map(item).collect(), LEARNED, self.bounds);
        self.uses = Some(std::array::from_fn(|group| self.learned.iter().map(|cluster| cluster.weights[group]).sum()));
    }

    /// With their shares. None is larger than the scene.
    fn halos(&self) -> Vec<(Target, f64)> {
        let balls = || self.learned.iter().map(|cluster| (Vec3A::from(cluster.target.center), cluster.target.radius));
        let center = Aabb::around(balls().flat_map(|(center, radius)| [center - radius, center + radius])).center();
        let Some(reach) = balls().map(|(own, radius)| own.distance(center) + radius).reduce(f32::max) else {
            return Vec::new();
        };
        let halos = HALOS.map(|(scale, share)| (Target { center: center.into(), radius: scale * reach }, share));
        halos.into_iter().filter(|(halo, _)| halo.radius < Target::around(self.bounds).radius).collect()
    }

    pub fn aim(&self) -> Aim {
        let mut targets = [Target::default(); TARGETS];
        targets[0] = Target::around(self.bounds);
        let halos = self.halos();
        let mut target_pmfs = [[0.0; TARGETS]; GROUPS];
        let (unaimed, for_casters) = if self.uses.is_some() { (UNAIMED_SHARE, CASTER_SHARE) } else { (0.25, 0.25) };
        for (group, pmfs) in target_pmfs.iter_mut().enumerate() {
            let mut weights = [0.0; TARGETS];
            weights[0] = unaimed;
            for (first, clusters, share) in
                [(1, &self.casters, for_casters), (1 + CASTERS, &self.learned, 1.0 - unaimed - for_casters)]
            {
                let total: f64 = clusters.iter().map(|cluster| cluster.weights[group]).sum();
                for (place, cluster) in (first..).zip(clusters) {
                    targets[place] = cluster.target;
                    weights[place] = share * cluster.weights[group] / total.max(f64::MIN_POSITIVE);
                }
            }
            for (place, &(target, share)) in (TARGETS - HALOS.len()..).zip(&halos) {
                targets[place] = target;
                weights[place] = share;
            }
            *pmfs = normalized(weights).map(|pmf| pmf as f32);
        }
        let uses = normalized(self.uses.unwrap_or_default());
        let group_pmfs = normalized(std::array::from_fn(|group| {
            FAIR_SHARE * self.fair_pmfs[group] + (1.0 - FAIR_SHARE) * uses[group]
        }));
        Aim { scene_bounds: self.bounds, targets, group_pmfs: group_pmfs.map(|pmf| pmf as f32), target_pmfs }
    }
}

fn normalized<const N: usize>(weights: [f64; N]) -> [f64; N] {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.map(|weight| weight / total)
}

/// A sample of the primitives and the instances that have a narrow lobe.
fn casters(scene: &CompiledScene) -> Vec<Item> {
    let CompiledScene { geometry, materials, .. } = scene;
    if !materials.any_has_rare(RareFlags::FOCUSES) {
        return Vec::new();
    }
    let focuses = |primitive: u32, instance: u32| {
        materials.has_rare(geometry.material_of(primitive, instance), RareFlags::FOCUSES)
    };
    let direct: Vec<u32> = geometry.placed_directly().filter(|&primitive| focuses(primitive, 0)).collect();
    let direct = direct.iter().step_by(direct.len() / MOST_PRIMITIVES + 1).map(|&primitive| geometry.bounds(primitive));
    let instances =
        (1..geometry.instances.len()).step_by(geometry.instances.len() / MOST_PRIMITIVES + 1).flat_map(|instance| {
            let primitives = geometry.shared[geometry.instances[instance].shape].clone();
            let sample = primitives
                .clone()
                .step_by(primitives.len() / 16 + 1)
                .filter(move |&primitive| focuses(primitive, instance as u32));
            sample.map(move |primitive| geometry.bounds(primitive).transformed(geometry.instance_to_world(instance)))
        });
    direct.chain(instances).map(|bounds| Item { bounds, weight: 1.0, group: None }).collect()
}

fn bounds_of(items: &[Item]) -> Aabb {
    items.iter().fold(Aabb::EMPTY, |all, item| all.union(&item.bounds))
}

/// Paths are wasted on the empty parts of a ball, so a set is worse the more weight it has and the wider it is.
fn waste(weight: f64, bounds: Aabb) -> f64 {
    weight.sqrt() * f64::from(bounds.diagonal().length())
}

/// Divides the items into at most `count` sets, each time by the cut that saves the most waste.
fn clusters(mut items: Vec<Item>, count: usize, scene_bounds: Aabb) -> Vec<Cluster> {
    items.retain(|item| item.weight > 0.0);
    let mut sets: Vec<(Cut, &mut [Item])> = Vec::new();
    if !items.is_empty() {
        sets.push((best_cut(&items), &mut items));
    }
    while sets.len() < count
        && let Some(worst) = (0..sets.len()).max_by(|&a, &b| sets[a].0.urgency.total_cmp(&sets[b].0.urgency))
        && sets[worst].0.urgency > 0.0
    {
        let (Cut { axis, place, .. }, set) = sets.remove(worst);
        set.sort_by_key(|item| item.bounds.center()[axis] >= place);
        let (low, high) = set.split_at_mut(set.partition_point(|item| item.bounds.center()[axis] < place));
        sets.extend([low, high].map(|set| (best_cut(set), set)));
    }
    let least_radius = 1e-5 * scene_bounds.magnitude().max_element();
    let typical_radius =
        sets.iter().map(|(_, set)| Target::around(bounds_of(set)).radius).sum::<f32>() / sets.len() as f32;
    sets.into_iter().map(|(_, set)| cluster(set, (0.1 * typical_radius).max(least_radius))).collect()
}

fn cluster(items: &[Item], least_radius: f32) -> Cluster {
    let center = bounds_of(items).center();
    let reach = |item: &Item| (item.bounds.min - center).abs().max((item.bounds.max - center).abs()).length();
    let radius = (MARGIN * items.iter().map(reach).fold(0.0, f32::max)).max(least_radius);
    let mut weights = [0.0; GROUPS];
    for item in items {
        item.group.map_or(0..GROUPS, |group| group..group + 1).for_each(|group| weights[group] += item.weight);
    }
    Cluster { target: Target { center: center.into(), radius }, weights }
}

#[derive(Clone, Copy, Default)]
struct Cut {
    axis: usize,
    place: f32,
    /// It is 0 if the set cannot be cut.
    urgency: f64,
}

fn best_cut(items: &[Item]) -> Cut {
    const BINS: usize = 16;
    let centers = Aabb::around(items.iter().map(|item| item.bounds.center()));
    let axis = centers.diagonal().max_position();
    let edge = |bin: usize| Vec3A::lerp(centers.min, centers.max, bin as f32 / BINS as f32)[axis];
    let edges: [f32; BINS - 1] = std::array::from_fn(|bin| edge(bin + 1));
    let mut bins = [(0.0, Aabb::EMPTY); BINS];
    for item in items {
        let (weight, bounds) = &mut bins[edges.partition_point(|&edge| edge <= item.bounds.center()[axis])];
        *weight += item.weight;
        *bounds = bounds.union(&item.bounds);
    }
    let waste_of = |bins: &[(f64, Aabb)]| {
        let (weight, bounds) = bins.iter().fold((0.0, Aabb::EMPTY), |all, bin| (all.0 + bin.0, all.1.union(&bin.1)));
        (weight > 0.0).then(|| waste(weight, bounds))
    };
    let cuts = (1..BINS).filter_map(|bin| Some((edges[bin - 1], waste_of(&bins[..bin])? + waste_of(&bins[bin..])?)));
    // An even sheet saves nothing by one cut, and much by two. So the waste itself counts a little too.
    let whole = waste_of(&bins).unwrap_or(0.0);
    cuts.min_by(|a, b| a.1.total_cmp(&b.1)).map_or_default(|(place, left)| Cut {
        axis,
        place,
        urgency: (whole - left).max(0.0) + 0.2 * whole,
    })
}
