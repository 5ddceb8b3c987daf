//! Barriers, and the functions of work-groups and sub-groups.

use super::super::Result;
use super::super::arithmetic::Operation::*;
use super::super::code::{Collective, Meeting, Query, Step};
use super::super::types::UINT;
use super::Translator;
use super::library::operation;
use super::values::Value;

/// The functions of a sub-group that any part of it may call, besides those that say so.
const FOR_ANY_PART: [&str; 5] = ["elect", "ballot", "broadcast_first", "shuffle", "clustered"];

impl Translator<'_> {
    /// `name` is what follows `work_group_` or `sub_group_`.
    pub(super) fn collective(
        &mut self,
        name: &str,
        is_of_sub_group: bool,
        arguments: &[Value],
    ) -> Result<Value> {
        // Bulkhead lets work-items return before a barrier.
        let allows_absence = name.starts_with("non_uniform_")
            || FOR_ANY_PART.iter().any(|start| name.starts_with(start))
            || name == "barrier" && !is_of_sub_group;
        let name = name.trim_start_matches("non_uniform_");
        let lane =
            self.ask(if is_of_sub_group { Query::SubGroupLocalId } else { Query::GlobalId }, None, true);
        let [mut value, mut argument] = [0, 1].map(|index| arguments.get(index).unwrap_or(&lane).clone());
        let combining = name.rsplit_once('_').and_then(|(kind, last)| Some((kind, operation(last)?)));
        let collective = match (name, combining) {
            ("barrier", _) => Collective::Barrier,
            ("broadcast" | "shuffle", _) if arguments.len() == 2 => Collective::Pick,
            ("shuffle_xor", _) => {
                argument = self.operate(Xor, &lane, &argument)?;
                Collective::Pick
            }
            ("broadcast_first" | "elect", _) => Collective::First,
            ("ballot", _) => Collective::Ballot,
            ("any" | "all", _) => {
                value = self.test(Unequal, &value)?;
                Collective::Reduce(if name == "any" { Or } else { And })
            }
            (_, Some(("reduce", operation))) => Collective::Reduce(operation),
            (_, Some(("clustered_reduce", operation))) => Collective::ReduceCluster(operation),
            (_, Some(("scan_inclusive", operation))) => Collective::Inclusive(operation),
            (_, Some(("scan_exclusive", operation))) => Collective::Exclusive(operation),
            _ => return Err("the function is unknown".into()),
        };
        let (ty, argument) = (value.shape()?.0, argument.registers[0]);
        let meet = |&value| {
            let meeting =
                |to| Meeting { is_of_sub_group, allows_absence, collective, ty, to, value, argument };
            self.compute(|to| Step::Meet(meeting(to)))
        };
        let result = Value::vector(ty, value.registers.iter().map(meet).collect());
        match name {
            "elect" => self.operate(Equal, &result, &lane),
            "ballot" => {
                let zero = self.constant(UINT, 0).registers[0];
                Ok(Value::vector(UINT, vec![result.registers[0], zero, zero, zero]))
            }
            _ => Ok(result),
        }
    }
}
