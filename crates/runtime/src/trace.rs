//! Commands in a trace.

use std::sync::Arc;
use std::time::Instant;

use bulkhead_settings::trace::{Detail, Span, Trace};
use opencl_sys::*;

use crate::device::{Device, Failure};
use crate::work::Work;
use crate::{Event, Queue, Result, Submission};

/// The category and the name of each kind of command, but for launches and those that only order others.
fn describe(command_type: cl_command_type) -> Option<(&'static str, &'static str)> {
    let transfer = match command_type {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT => "read buffer",
        CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT => "write buffer",
        CL_COMMAND_COPY_BUFFER | CL_COMMAND_COPY_BUFFER_RECT => "copy buffer",
        CL_COMMAND_FILL_BUFFER => "fill buffer",
        CL_COMMAND_READ_IMAGE => "read image",
        CL_COMMAND_WRITE_IMAGE => "write image",
        CL_COMMAND_COPY_IMAGE => "copy image",
        CL_COMMAND_FILL_IMAGE => "fill image",
        CL_COMMAND_COPY_IMAGE_TO_BUFFER => "copy image to buffer",
        CL_COMMAND_COPY_BUFFER_TO_IMAGE => "copy buffer to image",
        CL_COMMAND_SVM_MEMCPY => "copy SVM",
        CL_COMMAND_SVM_MEMFILL => "fill SVM",
        CL_COMMAND_MEMCPY_INTEL => "copy USM",
        CL_COMMAND_MEMFILL_INTEL => "fill USM",
        CL_COMMAND_MAP_BUFFER | CL_COMMAND_MAP_IMAGE | CL_COMMAND_SVM_MAP => "map",
        CL_COMMAND_UNMAP_MEM_OBJECT | CL_COMMAND_SVM_UNMAP => "unmap",
        CL_COMMAND_MIGRATE_MEM_OBJECTS | CL_COMMAND_SVM_MIGRATE_MEM | CL_COMMAND_MIGRATEMEM_INTEL => {
            "migrate"
        }
        CL_COMMAND_NATIVE_KERNEL => return Some(("command", "native kernel")),
        CL_COMMAND_COMMAND_BUFFER_KHR => return Some(("command", "command buffer")),
        _ => return None,
    };
    Some(("transfer", transfer))
}

fn span(command_type: cl_command_type, kernel: Option<&str>, work: &dyn Work) -> Option<Span> {
    let (category, name) = kernel.map(|name| ("kernel", name)).or_else(|| describe(command_type))?;
    Some(Span { category, name: name.into(), details: work.details() })
}

/// Work on the host's threads, which records each of its runs.
struct Timed {
    work: Box<dyn Work>,
    span: Span,
    trace: &'static Trace,
}

impl Work for Timed {
    fn is_brief(&self) -> bool {
        self.work.is_brief()
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        let started = Instant::now();
        let outcome = self.work.run(device);
        self.trace.record(started, || {
            let mut span = self.span.clone();
            span.details.extend(outcome.is_err().then_some(("failed", Detail::Flag(true))));
            span
        });
        outcome
    }
}

impl Queue {
    pub fn trace(&self) -> &'static Trace {
        &self.context.builder.settings().trace
    }

    /// The same work, which leaves its runs in the trace unless they happen on a GPU. `kernel` names a launch.
    pub fn timed(
        &self,
        command_type: cl_command_type,
        kernel: Option<&str>,
        work: Box<dyn Work>,
    ) -> Box<dyn Work> {
        match span(command_type, kernel, &*work).filter(|_| self.trace().is_on() && self.pipeline.is_none()) {
            Some(span) => Box::new(Timed { work, span, trace: self.trace() }),
            None => work,
        }
    }

    /// As [`Self::enqueue`], and the command is traced.
    pub fn enqueue_traced(
        self: &Arc<Self>,
        how: &Submission,
        kernel: Option<&str>,
        work: Box<dyn Work>,
    ) -> Result<Option<Arc<Event>>> {
        let Some(span) = span(how.command_type, kernel, &*work).filter(|_| self.pipeline.is_some()) else {
            return self.enqueue(how, self.timed(how.command_type, kernel, work));
        };
        // Only a command's event knows when the GPU ran it.
        let Some(event) = self.enqueue(&Submission { wants_event: true, ..*how }, work)? else {
            return Ok(None);
        };
        let (own, trace, track) = (event.clone(), self.trace(), (Arc::as_ptr(self).addr() as u32) >> 1);
        event.on_end(move || {
            if let [Ok(start), Ok(end)] = [CL_RUNNING, CL_COMPLETE].map(|status| own.time_of(status)) {
                trace.record_at([start, end], track, &span);
            }
        });
        Ok(how.wants_event.then_some(event))
    }
}
