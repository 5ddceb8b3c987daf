//! How a job tells of its progress, and how it ends early.

use bulkhead_llvm::Module;
use bulkhead_protocol::job::Reply;

pub type Result<T> = std::result::Result<T, Stop>;

#[derive(Debug)]
pub enum Stop {
    /// The input is at fault.
    Rejected(String),
    /// The compiler is at fault.
    Failed(String),
}

impl Stop {
    pub fn rejected(why: impl AsRef<str>) -> Self {
        Self::Rejected(format!("error: {}\n", why.as_ref().trim_end()))
    }
}

impl From<Stop> for Reply {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Rejected(log) => Self::Rejected { log },
            Stop::Failed(log) => Self::Failed { log },
        }
    }
}

/// Checks IR that we made ourselves.
pub fn verify(module: &Module) -> Result<()> {
    module.verify().map_err(|complaint| Stop::Failed(format!("invalid IR: {complaint}")))
}

pub struct Progress<'a> {
    send: &'a mut dyn FnMut(Reply),
    pub wants_listings: bool,
}

impl<'a> Progress<'a> {
    pub fn new(send: &'a mut dyn FnMut(Reply), wants_listings: bool) -> Self {
        Self { send, wants_listings }
    }

    pub fn send(&mut self, note: Reply) {
        (self.send)(note);
    }

    pub fn begin(&mut self, stage: &str) {
        self.send(Reply::Stage(stage.to_owned()));
    }

    /// Shows what the current stage has made.
    pub fn list(&mut self, module: &Module) {
        if self.wants_listings {
            self.send(Reply::Listing(module.to_text()));
        }
    }

    /// Ends the current stage, which has made `module`, and begins the next.
    pub fn advance(&mut self, module: &Module, stage: &str) {
        self.list(module);
        self.begin(stage);
    }
}
