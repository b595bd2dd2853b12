//! Decoding the next few images of a document on other threads, while the one that is needed now is decoded.
//!
//! This only saves time. Each image is still found, charged and reported when the walk reaches it.

use std::sync::atomic::{AtomicU64, Ordering};

use drypoint_codecs::decode::{self, Header};
use drypoint_codecs::file;
use drypoint_scene::Surface;
use foldhash::HashMap;

use crate::Options;
use crate::links::{self, Sandbox};

/// An image with fewer pixels than this is decoded in about the time that it takes to wake a thread.
const FEWEST_PIXELS: u64 = 1 << 14;
const IMAGES_PER_THREAD: usize = 4;

type Decoded = Result<Surface, decode::Error>;

/// The images that were decoded early, by their links.
#[derive(Default)]
pub(super) struct DecodedAhead<'a> {
    images: HashMap<&'a str, Decoded>,
    /// An image may turn out never to be drawn, so these are held to the document's limits too.
    read_bytes: AtomicU64,
    pixels: AtomicU64,
}

impl<'a> DecodedAhead<'a> {
    /// Decodes the image at `link`, whose bytes and header are given, along with some of the `following` ones.
    pub fn decode(
        &mut self,
        link: &str,
        (header, bytes): (Header, &[u8]),
        following: impl Iterator<Item = &'a str>,
        sandbox: Sandbox,
        options: &Options,
    ) -> Decoded {
        if let Some(known) = self.images.remove(link) {
            return known;
        }
        if header.pixels() < FEWEST_PIXELS {
            return header.decode(bytes);
        }
        let threads = if options.threads == 0 { drypoint_threads::available() } else { options.threads };
        let count = if threads > 1 { threads.saturating_mul(IMAGES_PER_THREAD) } else { 0 };
        let mut jobs: Vec<(Option<&'a str>, Option<Decoded>)> = vec![(None, None)];
        for next in following.take(count.saturating_sub(1)) {
            if next != link && !self.images.contains_key(next) && jobs.iter().all(|(known, _)| *known != Some(next)) {
                jobs.push((Some(next), None));
            }
        }
        drypoint_threads::for_each(&mut vec![(); threads.min(jobs.len())], jobs.iter_mut(), |(), (link, result)| {
            *result = link.map_or_else(|| Some(header.decode(bytes)), |link| self.fetch(link, sandbox, options));
        });
        let mut results = jobs.into_iter();
        let own = results.next().and_then(|(_, result)| result).expect("the first job always has a result");
        self.images.extend(results.filter_map(|(link, result)| link.zip(result)));
        own
    }

    /// Returns `None` if the link gives no raster image within the limits.
    fn fetch(&self, link: &str, sandbox: Sandbox, options: &Options) -> Option<Decoded> {
        let is_within = |spent: &AtomicU64, amount: u64, limit: u64| {
            let add = |spent: u64| spent.checked_add(amount).filter(|&total| total <= limit);
            spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok()
        };
        let bytes = if links::is_data_url(link) {
            links::decode_data_url(link)?
        } else {
            let path = sandbox.find(link)?;
            let size = path.metadata().ok()?.len();
            is_within(&self.read_bytes, size, options.limits.file_bytes).then_some(())?;
            file::read_at_most(&path, size).ok()?
        };
        let header = Header::read(&bytes).ok()?;
        is_within(&self.pixels, header.pixels(), options.limits.image_pixels).then(|| header.decode(&bytes))
    }
}
