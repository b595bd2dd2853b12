//! Tests of the SVG reader through its public interface.

mod css;
mod drawing;
mod files;
mod html;
mod limits;
mod links;
mod support;
mod text;
