//! The state of scenes and polygons, as bytes that only the same version reads.

use crate::error::{Result, argument};
use serde::Serialize;
use serde::de::DeserializeOwned;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn store(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(&(VERSION, value)).map_err(argument)
}

pub fn restore<T: DeserializeOwned>(state: &[u8]) -> Result<T> {
    match postcard::take_from_bytes::<&str>(state).map_err(argument)? {
        (VERSION, value) => postcard::from_bytes(value).map_err(argument),
        (other, _) => Err(argument(format!("it was pickled by Drypoint {other}, and this is {VERSION}"))),
    }
}
