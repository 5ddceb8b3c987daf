//! The kernel cache. In whatever state it is, it never changes a result: every error is a miss.

mod claim;
mod entry;
mod store;

pub(crate) use claim::Claim;
pub(crate) use entry::Key;
pub use store::{Store, Usage};

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bulkhead_os::files::create_private_directory;
use bulkhead_settings::Settings;
use bulkhead_settings::log::{Log, Topic};
use serde::Serialize;
use serde::de::DeserializeOwned;

const LONGEST_NAP: Duration = Duration::from_millis(20);

pub(crate) struct Cache {
    store: Store,
    log: Log,
    /// How long to wait for another's work, which may have been suspended.
    patience: Duration,
    compiler: OnceLock<Option<[u8; 32]>>,
}

pub(crate) enum Lookup<T> {
    Hit(T),
    /// With the claim, unless the entry cannot be stored.
    Miss(Option<Claim>),
}

/// Hashing the whole of the worker would take longer than a build. Its first page holds its build id.
pub(crate) fn identify(compiler: &Path) -> Option<[u8; 32]> {
    let file = File::open(compiler).ok()?;
    let status = file.metadata().ok()?;
    let mut facts = Vec::with_capacity(8192);
    file.take(4096).read_to_end(&mut facts).ok()?;
    facts.extend(
        [status.size() as i64, status.mtime(), status.mtime_nsec()].map(i64::to_le_bytes).as_flattened(),
    );
    facts.extend(env!("CARGO_PKG_VERSION").as_bytes());
    Some(*blake3::hash(&facts).as_bytes())
}

impl Cache {
    /// `None` if builds are not to use one.
    pub fn new(settings: &Settings) -> Option<Self> {
        let store =
            Store::new(settings).filter(|_| settings.cache && !settings.keep_temps && !settings.listings)?;
        Some(Self { store, log: settings.log, patience: settings.limits.cpu_time, compiler: OnceLock::new() })
    }

    pub fn is_new(&self) -> bool {
        !self.store.has_been_used()
    }

    pub fn key(&self, compiler: &Path, facts: &impl Serialize) -> Option<Key> {
        Key::of(&((*self.compiler.get_or_init(|| identify(compiler)))?, facts))
    }

    /// False once the compiler has been replaced on disk: what it makes now does not belong under our keys.
    pub fn is_for(&self, compiler: &Path) -> bool {
        self.compiler.get() == Some(&identify(compiler))
    }

    pub fn has(&self, key: Key) -> bool {
        self.store.path(key).exists()
    }

    pub fn load<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let value = key.open(&self.store.read(key, true).ok()?);
        if value.is_none() {
            self.log.print(Topic::Cache, format_args!("{key:.16} is damaged"));
        }
        value
    }

    /// Finds an entry, or waits for whoever is making it, or claims it.
    pub fn look_up<T: DeserializeOwned>(&self, key: Key, is_good: impl Fn(&T) -> bool) -> Lookup<T> {
        let started = Instant::now();
        let mut claim = None;
        loop {
            // After claiming too: the last holder may have finished in between.
            if let Some(value) = self.load(key).filter(&is_good) {
                self.log.print(Topic::Cache, format_args!("{key:.16} hit"));
                return Lookup::Hit(value);
            }
            if claim.is_some() || started.elapsed() > self.patience {
                break;
            }
            match self.claim(key) {
                Ok(None) => std::thread::sleep((started.elapsed() / 8).min(LONGEST_NAP)),
                Ok(won) => claim = won,
                Err(error) => {
                    self.complain(key, &error);
                    break;
                }
            }
        }
        self.log.print(Topic::Cache, format_args!("{key:.16} miss"));
        Lookup::Miss(claim)
    }

    fn claim(&self, key: Key) -> io::Result<Option<Claim>> {
        let path = self.store.path(key);
        match Claim::attempt(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                create_private_directory(self.store.directory())?;
                Claim::attempt(&path)
            }
            attempted => attempted,
        }
    }

    pub fn fulfil(&self, key: Key, claim: Claim, value: &impl Serialize) {
        let stored = key.seal(value).and_then(|entry| {
            self.store.make_room(entry.len() as u64)?;
            claim.fulfil(&entry)
        });
        match stored {
            Ok(()) => self.log.print(Topic::Cache, format_args!("{key:.16} stored")),
            Err(error) => self.complain(key, &error),
        }
    }

    /// Stores an entry, unless somebody else is doing so.
    pub fn put(&self, key: Key, value: &impl Serialize) {
        if let Ok(Some(claim)) = self.claim(key) {
            self.fulfil(key, claim, value);
        }
    }

    pub fn forget(&self, key: Key) {
        _ = fs::remove_file(self.store.path(key));
    }

    fn complain(&self, key: Key, error: &io::Error) {
        let directory = self.store.directory().display();
        self.log.print(Topic::Cache, format_args!("{key:.16} cannot be stored in {directory}: {error}"));
    }
}
