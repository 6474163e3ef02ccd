//! Items sorted by a key, in parts that can be sorted by different threads.

/// The items of one part, in buckets by their keys. Those of one bucket keep their order.
pub struct Table<T> {
    starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Copy> Table<T> {
    /// Keys share a bucket if they are equal but for a multiple of `buckets`.
    pub fn new(lists: &[Vec<T>], buckets: usize, key: impl Fn(&T) -> u32) -> Self {
        let buckets = buckets.max(1).next_power_of_two();
        let all = || lists.iter().flatten();
        let bucket = |item: &T| key(item) as usize & (buckets - 1);
        // Each bucket's count is kept two places on, so that filling it leaves its end one place on.
        let mut starts = vec![0; buckets + 2];
        all().for_each(|item| starts[bucket(item) + 2] += 1);
        (2..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
        let mut items = all().next().map_or_default(|&first| vec![first; starts[buckets + 1] as usize]);
        for item in all() {
            let next = &mut starts[bucket(item) + 1];
            items[*next as usize] = *item;
            *next += 1;
        }
        starts.pop();
        Self { starts, items }
    }

    /// Where in `items` the bucket of a key is.
    #[inline]
    pub fn bucket(&self, key: u32) -> std::ops::Range<usize> {
        let bucket = key as usize & (self.starts.len() - 2);
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }
}
