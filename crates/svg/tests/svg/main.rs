//! Tests of the SVG reader through its public interface.

mod limits;
mod links;
