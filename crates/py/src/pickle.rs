//! The state of scenes and polygons, as bytes that only the same version reads.
//!
//! The state is their inner arrays, whose indices the engines trust. A checksum at its end therefore turns damage into
//! an error. It is no defence against a pickle made on purpose, which can run any code anyway.

use crate::error::{Result, argument};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn store(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut state = postcard::to_allocvec(&(VERSION, value)).map_err(argument)?;
    state.extend(xxh3_64(&state).to_le_bytes());
    Ok(state)
}

pub fn restore<T: DeserializeOwned>(state: &[u8]) -> Result<T> {
    let whole = state.split_last_chunk().filter(|&(body, &checksum)| xxh3_64(body) == u64::from_le_bytes(checksum));
    let (body, _) =
        whole.ok_or_else(|| argument("the pickle is damaged, or comes from another version of Drypoint"))?;
    match postcard::take_from_bytes::<&str>(body).map_err(argument)? {
        (VERSION, value) => postcard::from_bytes(value).map_err(argument),
        (other, _) => Err(argument(format!("it was pickled by Drypoint {other}, and this is {VERSION}"))),
    }
}
