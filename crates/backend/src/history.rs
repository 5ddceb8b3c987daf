//! Finds the integer arguments and fields that stay the same from launch to launch.

use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};

/// Fewer launches than this say nothing about the next.
const CONVINCING_LAUNCHES: u32 = 2;

#[derive(Default)]
pub struct History {
    launches: u32,
    first_arguments: Vec<u8>,
    unchanged: Vec<u32>,
}

impl History {
    pub fn note(&mut self, signature: &KernelSignature, arguments: &[u8]) {
        if self.launches == 0 {
            self.first_arguments = arguments.to_vec();
            let all = (0..).zip(signature.slots());
            self.unchanged =
                all.filter(|(_, argument)| is_integer(argument)).map(|(index, _)| index).collect();
        }
        self.launches = self.launches.saturating_add(1);
        self.unchanged.retain(|slot| {
            signature
                .slot(*slot)
                .is_some_and(|slot| slot.value_in(arguments) == slot.value_in(&self.first_arguments))
        });
    }

    /// The stable slots, once enough launches have been seen.
    pub fn stable(&self) -> Option<&[u32]> {
        (self.launches >= CONVINCING_LAUNCHES).then_some(&self.unchanged)
    }
}

/// Sizes, strides and switches shape loops and addresses. A floating-point value only fills a register.
fn is_integer(argument: &Argument) -> bool {
    let is_float = |name: &str| ["half", "float", "double"].iter().any(|float| name.starts_with(float));
    argument.kind == ArgumentKind::Value
        && argument.bytes <= 8
        && !argument.info.as_ref().is_some_and(|info| is_float(&info.type_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_that_never_changed_are_stable() {
        let kinds = [ArgumentKind::Value, ArgumentKind::Value, ArgumentKind::Global];
        let arguments =
            (0..).zip(kinds).map(|(offset, kind)| Argument { kind, offset, bytes: 1, info: None });
        let signature = KernelSignature { arguments: arguments.collect(), ..KernelSignature::default() };
        let mut history = History::default();
        for step in [0, 1] {
            assert_eq!(history.stable(), None);
            history.note(&signature, &[step, 9, 9]);
        }
        assert_eq!(history.stable(), Some(&[1][..]));
    }
}
