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
/// are balls around all the learned ones, with these radii relative to the least that holds them.
const HALOS: [f32; 3] = [1.3, 2.6, 6.5];
const LEARNED: usize = TARGETS - 1 - CASTERS - HALOS.len();
const FIRST_LEARNED: usize = 1 + CASTERS;
const FIRST_HALO: usize = FIRST_LEARNED + LEARNED;
/// Whatever a probe has found, these shares of a group's paths are not aimed, head for the casters, and head for each halo.
const UNAIMED_SHARE: f64 = 0.04;
const CASTER_SHARE: f64 = 0.04;
const HALO_SHARE: f64 = 0.03;
/// A halo needs at least this share of the paths of the one inside it.
const OUTWARD_NEED: f64 = 0.8;
/// Under a wide sheet of water, light seeps in from all round. There the halos start from this share of all other needs.
const SEEPING_NEED: f64 = 0.4;
/// Before anything is known, the first two shares are this.
const FIRST_SHARE: f64 = 0.2;
/// The share of all paths that is divided among the groups without regard to their use.
const FAIR_SHARE: f64 = 0.05;
/// No more primitives of a shape than about this are looked at.
const MOST_PRIMITIVES: usize = 1 << 12;
/// A ball is this many times as large as its points need, since they are only a sample.
const MARGIN: f32 = 1.1;

/// The first hit of a light path, and how much that path has added to the picture, if anything.
pub struct RatedHit {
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
    /// How many paths each group should send to each target, up to a factor, once that is known.
    needs: Option<[[f64; TARGETS]; GROUPS]>,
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
        (fair_pmfs != [0.0; GROUPS]).then_some(Self { bounds, fair_pmfs, casters, learned: Vec::new(), needs: None })
    }

    pub fn add_sharp_places(&mut self, places: &[Vec3]) {
        let item = |&place: &Vec3| Item { bounds: Aabb::from_point(place.into()), weight: 1.0, group: None };
        self.learned = clusters(places.iter().map(item).collect(), LEARNED, self.bounds);
    }

    pub fn learn(&mut self, hits: &[RatedHit]) {
        let item = |hit: &RatedHit| Item {
            bounds: Aabb::from_point(hit.position.into()),
            weight: hit.weight,
            group: Some(hit.group),
        };
        self.learned = clusters(hits.iter().map(item).collect(), LEARNED, self.bounds);
        let targets = self.targets();
        let mut tallies = [[(0.0, 0.0); TARGETS]; GROUPS];
        for hit in hits {
            let holds =
                |&place: &usize| Vec3::from(targets[place].center).distance(hit.position) < targets[place].radius;
            let smallest =
                (FIRST_LEARNED..TARGETS).filter(holds).min_by(|&a, &b| targets[a].radius.total_cmp(&targets[b].radius));
            let (count, squares) = &mut tallies[hit.group][smallest.unwrap_or(0)];
            *count += 1.0;
            *squares += hit.weight * hit.weight;
        }
        // This is the allocation among strata that gives the least variance (Neyman 1934).
        let mut needs = tallies.map(|tallies| tallies.map(|(count, squares): (f64, f64)| (count * squares).sqrt()));
        // So few paths of a probe go far out that it may find nothing there. Each halo's light is a sign of some in the next.
        let is_in_wide_caster = self
            .casters
            .iter()
            .any(|caster| (f32::MIN_POSITIVE..caster.target.radius).contains(&targets[FIRST_HALO + 1].radius));
        for needs in &mut needs {
            let mut inner = if is_in_wide_caster { SEEPING_NEED * needs.iter().sum::<f64>() } else { 0.0 };
            for place in (FIRST_HALO..TARGETS).chain([0]).filter(|&place| targets[place].radius > 0.0) {
                needs[place] = needs[place].max(OUTWARD_NEED * inner);
                inner = needs[place];
            }
        }
        self.needs = Some(needs);
    }

    fn targets(&self) -> [Target; TARGETS] {
        let mut targets = [Target::default(); TARGETS];
        targets[0] = Target::around(self.bounds);
        for (first, clusters) in [(1, &self.casters), (FIRST_LEARNED, &self.learned)] {
            (first..).zip(clusters).for_each(|(place, cluster)| targets[place] = cluster.target);
        }
        let balls = || self.learned.iter().map(|cluster| (Vec3A::from(cluster.target.center), cluster.target.radius));
        let center = Aabb::around(balls().flat_map(|(center, radius)| [center - radius, center + radius])).center();
        let reach = balls().map(|(own, radius)| own.distance(center) + radius).fold(0.0, f32::max);
        for (place, scale) in (FIRST_HALO..).zip(HALOS) {
            if scale * reach < targets[0].radius {
                targets[place] = Target { center: center.into(), radius: scale * reach };
            }
        }
        targets
    }

    pub fn aim(&self) -> Aim {
        let targets = self.targets();
        let (unaimed, for_casters) =
            if self.needs.is_some() { (UNAIMED_SHARE, CASTER_SHARE) } else { (FIRST_SHARE, FIRST_SHARE) };
        let target_pmfs = std::array::from_fn(|group| {
            let by_weight = |first: usize, clusters: &[Cluster]| {
                let weight =
                    |place: usize| clusters.get(place.checked_sub(first)?).map(|cluster| cluster.weights[group]);
                normalized::<TARGETS>(std::array::from_fn(|place| weight(place).unwrap_or(0.0)))
            };
            let casters = by_weight(1, &self.casters);
            let learned =
                self.needs.map_or_else(|| by_weight(FIRST_LEARNED, &self.learned), |needs| normalized(needs[group]));
            let least = |place: usize| match place {
                0 => unaimed,
                FIRST_HALO.. if targets[place].radius > 0.0 => HALO_SHARE,
                _ => for_casters * casters[place],
            };
            normalized(std::array::from_fn(|place| least(place) + (1.0 - unaimed - for_casters) * learned[place]))
                .map(|pmf| pmf as f32)
        });
        let uses = normalized(self.needs.unwrap_or_default().map(|needs| needs.iter().sum()));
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
