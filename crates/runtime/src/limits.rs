//! Limits and abilities that all devices share.

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::features::{language_extensions, language_features};

/// The width of 1D images, and the width and height of 2D ones.
pub const MAX_PLANE_EXTENT: usize = 32768;
pub const MAX_VOLUME_EXTENT: usize = 2048;
pub const MAX_IMAGE_LAYERS: usize = 2048;
/// The most pixels of an image made from a buffer.
pub const MAX_BUFFER_PIXELS: usize = 1 << 30;

/// Whether every device offers the extension or feature with this macro.
pub fn offers(name: &str) -> bool {
    language_features(Capabilities::COMMON)
        .chain(language_extensions(Capabilities::COMMON))
        .any(|known| known == name)
}

pub fn has_images() -> bool {
    offers("__opencl_c_images")
}
