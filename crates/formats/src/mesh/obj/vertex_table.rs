//! Numbers the distinct combinations of a position and something else, in the order in which they first occur.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Most positions occur in one combination, which is found without hashing.
pub struct VertexTable<K> {
    firsts: Vec<Option<(K, u32)>>,
    others: FxHashMap<(u32, K), u32>,
    count: u32,
}

impl<K: Copy + Eq + Hash> VertexTable<K> {
    pub fn new(positions: usize) -> Self {
        Self { firsts: vec![None; positions], others: FxHashMap::default(), count: 0 }
    }

    /// A new combination gets the number of those before it.
    pub fn number(&mut self, position: u32, key: K) -> u32 {
        let number = match *self.firsts[position as usize].get_or_insert((key, self.count)) {
            (first, number) if first == key => number,
            _ => *self.others.entry((position, key)).or_insert(self.count),
        };
        self.count = self.count.max(number + 1);
        number
    }
}
