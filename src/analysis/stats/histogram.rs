//! A gauge's distribution, weighted by time.
//!
//! A bucket is a float's top bits, so its width is under 0.8 % of its values. Buckets are kept in
//! pages, and only the pages in use take memory.

use super::mean::Range;
use crate::analysis::result::Statistics;

/// All but the top 7 of a float's 52 bits of fraction.
const DROPPED_BITS: u32 = 45;
/// Values nearer to 0 than this share its bucket. No metric is so fine.
const SMALLEST: f64 = 1.0 / 1024.0;
const PAGE_BUCKETS: i32 = 16;

type Page = [Bucket; PAGE_BUCKETS as usize];

#[derive(Clone, Copy, Default)]
struct Bucket {
    weight: f64,
    /// A real reading, so that a percentile is a value that was seen.
    example: f64,
}

#[derive(Clone, Default)]
pub(super) struct Histogram {
    range: Range,
    /// For each page number from `first_page` on, its place in `pages` if it is in use.
    places: Vec<Option<u16>>,
    first_page: i32,
    pages: Vec<Page>,
}

/// Rises with the value.
fn bucket_number(value: f64) -> i32 {
    let top_bits = value.abs().to_bits() >> DROPPED_BITS;
    let magnitude = top_bits.saturating_sub(SMALLEST.to_bits() >> DROPPED_BITS) as i32;
    if value < 0.0 { -magnitude } else { magnitude }
}

impl Histogram {
    pub(super) fn add(&mut self, value: f64, weight: f64) {
        self.range.add(value, weight);
        let number = bucket_number(value);
        let page = number.div_euclid(PAGE_BUCKETS);
        let place = match self.place_of(page) {
            Some(place) => place,
            None => self.open_page(page),
        };
        let bucket = &mut self.pages[usize::from(place)][number.rem_euclid(PAGE_BUCKETS) as usize];
        bucket.weight += weight;
        bucket.example = value;
    }

    fn place_of(&self, page: i32) -> Option<u16> {
        let offset = usize::try_from(page - self.first_page).ok()?;
        *self.places.get(offset)?
    }

    /// Returns its place. All finite values together need under 2^16 pages.
    #[cold]
    fn open_page(&mut self, page: i32) -> u16 {
        if self.places.is_empty() {
            self.first_page = page;
        }
        if page < self.first_page {
            let missing = (self.first_page - page) as usize;
            self.places.splice(..0, std::iter::repeat_n(None, missing));
            self.first_page = page;
        }
        let offset = (page - self.first_page) as usize;
        if offset >= self.places.len() {
            self.places.resize(offset + 1, None);
        }
        let place = self.pages.len() as u16;
        self.places[offset] = Some(place);
        if self.pages.len() == self.pages.capacity() {
            // Doubling would waste much, over the gauges of thousands of GPUs.
            self.pages.reserve_exact(1 + self.pages.len() / 4);
        }
        self.pages.push(Page::default());
        place
    }

    /// `None` without values.
    pub(super) fn statistics(&self) -> Option<Statistics> {
        Some(Statistics {
            p50: self.quantile(0.5),
            p95: self.quantile(0.95),
            ..self.range.statistics()?
        })
    }

    /// The lowest value with at least this share of the weight at or below it.
    fn quantile(&self, share: f64) -> Option<f64> {
        // A hair less, since the buckets' weights were summed in another order than the total.
        let mut left = self.range.mean.weight() * share * (1.0 - 1e-9);
        for &place in self.places.iter().flatten() {
            for bucket in &self.pages[usize::from(place)] {
                left -= bucket.weight;
                if bucket.weight > 0.0 && left <= 0.0 {
                    return Some(bucket.example);
                }
            }
        }
        None
    }
}
