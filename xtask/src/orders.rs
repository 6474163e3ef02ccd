//! Searches for the order in which each early decision of a path takes the Sobol points.
//!
//! Every decision uses the same four dimensions, so only the orders decide how well two decisions are stratified
//! together. An order is a triangular bit matrix. Column by column, each is chosen to minimise the variance that Owen
//! scrambling leaves for a typical integrand (Owen 1997, "Monte Carlo Variance of Scrambled Net Quadrature"). No scene
//! takes part in this.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const BITS: usize = 16;
/// How much of an integrand's variance each halving of the scale keeps. A single sharp edge gives 0.5.
const DECAY: f64 = 0.65;
/// The weight of interactions between decisions.
const COUPLING: f64 = 0.15;
const CANDIDATES: usize = 256;
const SWEEPS: usize = 6;

/// How much each bounce matters.
const DEPTHS: [f64; 4] = [1.0, 0.6, 0.35, 0.2];
/// In the order of the sampler's `Decision`: how much each matters, and each of its four dimensions.
const DECISIONS: [(f64, [f64; 4]); 5] = [
    (1.0, [0.6, 0.6, 0.3, 0.3]),
    (1.0, [1.0, 1.0, 0.25, 0.0]),
    (0.5, [0.7, 0.7, 0.7, 0.0]),
    (0.25, [0.7, 0.7, 0.2, 0.0]),
    (0.1, [1.0, 0.0, 0.0, 0.0]),
];

/// The text of the sampler's table.
pub fn source() -> String {
    let kernels = DECISIONS.map(|(_, dimensions)| kernel(dimensions));
    // Only the first bounce has a camera decision.
    let weight = |depth: usize, decision: usize| {
        if decision == 0 && depth > 0 { 0.0 } else { COUPLING * DEPTHS[depth] * DECISIONS[decision].0 }
    };
    let slots = (0..DEPTHS.len()).flat_map(|depth| (0..DECISIONS.len()).map(move |decision| (depth, decision)));
    let mut orders: Vec<Order> = slots
        .map(|(depth, decision)| Order {
            weight: weight(depth, decision),
            kernel: &kernels[decision],
            indices: vec![0],
        })
        .collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for bit in 0..BITS {
        add_columns(&mut orders, || 1 << bit | random.random_range(0..1 << bit));
    }

    let mut text = String::from("//! Written by `cargo xtask generate`, which explains it.\n\n");
    text += "/// For each early bounce and each decision, the columns of the bit matrix that reorders the samples.\n#[rustfmt::skip]\n";
    let _ = writeln!(text, "pub const ORDERS: [[[u16; {BITS}]; {}]; {}] = [", DECISIONS.len(), DEPTHS.len());
    for depth in orders.chunks(DECISIONS.len()) {
        let rows = depth
            .iter()
            .map(|order| format!("        {:?},\n", (0..BITS).map(|bit| order.indices[1 << bit]).collect::<Vec<_>>()));
        let _ = writeln!(text, "    [\n{}    ],", rows.collect::<String>());
    }
    text + "];\n"
}

struct Order<'a> {
    weight: f64,
    kernel: &'a [f64],
    /// The point that each sample takes, for the columns so far.
    indices: Vec<u16>,
}

impl Order<'_> {
    /// This decision's factor in the term of each sample that one more column adds.
    fn factors(&self, column: u16) -> impl Iterator<Item = f64> {
        self.indices.iter().map(move |index| 1.0 + self.weight * self.kernel[usize::from(index ^ column)])
    }
}

/// Improves one order's next column at a time, with the others held.
fn add_columns(orders: &mut [Order], mut candidate: impl FnMut() -> u16) {
    let mut columns: Vec<u16> = orders.iter().map(|_| candidate()).collect();
    for own in (0..orders.len()).cycle().take(SWEEPS * orders.len()) {
        let mut others = vec![1.0; orders[own].indices.len()];
        for other in (0..orders.len()).filter(|&other| other != own) {
            others
                .iter_mut()
                .zip(orders[other].factors(columns[other]))
                .for_each(|(product, factor)| *product *= factor);
        }
        let variance = |column: u16| {
            orders[own].factors(column).zip(&others).map(|(factor, product)| factor * product).sum::<f64>()
        };
        let tried = std::iter::once(columns[own]).chain(std::iter::repeat_with(&mut candidate).take(CANDIDATES));
        columns[own] = tried
            .map(|column| (variance(column), column))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |(_, column)| column);
    }
    for (order, column) in orders.iter_mut().zip(columns) {
        let added: Vec<u16> = order.indices.iter().map(|index| index ^ column).collect();
        order.indices.extend(added);
    }
}

/// For each Sobol point, how alike the integrand is expected to be there and at the first point.
fn kernel(weights: [f64; 4]) -> Vec<f64> {
    let likeness = |index: u32, dimension: u32| {
        let shared_digits =
            sobol_burley::parts::sobol_rev(index.reverse_bits(), dimension).trailing_zeros().min(BITS as u32);
        1.0 - (2.0 - DECAY) * libm::pow(DECAY, shared_digits.into())
    };
    (0..1 << BITS)
        .map(|index| {
            (0..).zip(weights).map(|(dimension, weight)| 1.0 + weight * likeness(index, dimension)).product::<f64>()
                - 1.0
        })
        .collect()
}
