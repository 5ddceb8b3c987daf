//! `BULKHEAD_KEEP_TEMPS`: a directory for each job, with its input and each stage's output.

use std::io;
use std::path::PathBuf;

use bulkhead_os::files::create_private_directory;
use bulkhead_settings::Settings;
use bulkhead_settings::log::{Log, Topic};
use serde::Serialize;

use crate::cache::Key;
use crate::{Listing, files};

pub struct Temps {
    pub directory: PathBuf,
}

impl Temps {
    /// `None` unless the user has asked for temporaries. The same facts give the same directory.
    pub fn new(settings: &Settings, label: &str, facts: &impl Serialize) -> Option<Self> {
        let root = settings.cache_directory.as_ref().filter(|_| settings.keep_temps)?;
        let directory = root.join("temps").join(format!("{}-{:.12}", plain(label), Key::of(facts)?));
        let made = create_private_directory(&directory);
        let temps = Self { directory };
        temps.reported(made)?;
        Log::ALL.print(Topic::Compile, format_args!("temporaries are in {}", temps.directory.display()));
        Some(temps)
    }

    pub fn keep(&self, name: &str, bytes: &[u8]) {
        self.reported(files::replace(&self.directory.join(plain(name)), bytes));
    }

    pub fn keep_listings(&self, listings: &[Listing]) {
        for (index, Listing { stage, text }) in listings.iter().enumerate() {
            self.keep(&format!("{index:02}-{stage}.txt"), text.as_bytes());
        }
    }

    fn reported(&self, outcome: io::Result<()>) -> Option<()> {
        let directory = self.directory.display();
        outcome
            .map_err(|error| {
                Log::ALL.print(Topic::Error, format_args!("cannot write to {directory}: {error}"))
            })
            .ok()
    }
}

/// A short file name with no separator in it, whatever the program calls its kernels and headers.
pub fn plain(name: &str) -> String {
    name.chars()
        .take(100)
        .map(|c| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '_' })
        .collect()
}
