//! The driver's side of the socket, kept as simple as can be.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, ExitStatus, Stdio};

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::code::{Isa, Rung, Variant};
use bulkhead_protocol::job::*;
use bulkhead_protocol::wire;

pub struct Worker {
    socket: UnixStream,
    process: Child,
}

/// All that a request got.
#[derive(Default)]
pub struct Answer {
    pub listings: Vec<(String, String)>,
    /// `None` if the worker died or spoke nonsense.
    pub reply: Option<Reply>,
}

impl Answer {
    pub fn module(self) -> Module {
        match self.reply {
            Some(Reply::Module(module)) => module,
            other => panic!("expected a module, got {other:?}"),
        }
    }

    pub fn rejection(self) -> String {
        match self.reply {
            Some(Reply::Rejected { log }) => log,
            other => panic!("expected a rejection, got {other:?}"),
        }
    }
}

impl Worker {
    pub fn start() -> Self {
        let (socket, far_end) = UnixStream::pair().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"exec "$0" 3<&0"#, env!("CARGO_BIN_EXE_bulkhead-compiler")]);
        Self { socket, process: shell.stdin(OwnedFd::from(far_end)).stderr(Stdio::piped()).spawn().unwrap() }
    }

    pub fn send(&mut self, request: &Request) {
        self.socket.write_all(&wire::frame(request).unwrap()).unwrap();
    }

    pub fn receive(&mut self) -> Option<Reply> {
        wire::read(&mut self.socket).ok()
    }

    pub fn ask(&mut self, request: &Request) -> Answer {
        self.send(request);
        let (mut answer, mut stage) = (Answer::default(), String::new());
        loop {
            match self.receive() {
                Some(Reply::Stage(name)) => stage = name,
                Some(Reply::Listing(text)) => answer.listings.push((stage.clone(), text)),
                Some(Reply::Reading(_)) => {}
                reply => return Answer { reply, ..answer },
            }
        }
    }

    pub fn run(&mut self, job: Job) -> Answer {
        self.ask(&request(job))
    }

    /// Closes the socket. Returns how the worker ended, and what it said.
    pub fn hang_up(mut self) -> (ExitStatus, String) {
        drop(self.socket);
        let mut said = String::new();
        self.process.stderr.take().unwrap().read_to_string(&mut said).unwrap();
        (self.process.wait().unwrap(), said)
    }
}

pub fn request(job: Job) -> Request {
    Request {
        job,
        limits: Limits { cpu_milliseconds: 60_000, memory_bytes: 3 << 30 },
        fault: None,
        listings: false,
    }
}

pub fn source(text: impl Into<Vec<u8>>, arguments: &str) -> Compile {
    Compile {
        capabilities: Capabilities::CPU,
        source: text.into(),
        headers: Vec::new(),
        arguments: arguments.split_whitespace().map(Vec::from).collect(),
        directory: Vec::new(),
        bounds: bulkhead_protocol::job::SourceBounds::DEFAULT,
        disk: None,
        output: ModuleKind::Executable,
    }
}

pub fn compile(job: Compile) -> Answer {
    Worker::start().run(Job::Compile(job))
}

pub fn generate(module: &Module, entry: EntryPoint, isa: Isa) -> Job {
    let module = module.bitcode.clone();
    Job::Generate(Generate {
        module,
        entry,
        processor: bulkhead_protocol::code::Processor::Cpu(isa),
        assembler: Vec::new(),
        variant: Variant::default(),
        rung: Rung::Full,
        tuning: Default::default(),
        debug: false,
    })
}
