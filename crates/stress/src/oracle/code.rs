//! The form in which a kernel is interpreted: steps on scalar registers.
//!
//! Nothing is recursive, so each function has registers and variables of its own, and there is no stack.

use super::arithmetic::Operation;
use super::types::Scalar;

pub type Register = usize;
/// An index into [`Program::labels`].
pub type Label = usize;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Constant {
        to: Register,
        bits: u64,
    },
    Move {
        to: Register,
        from: Register,
    },
    Binary {
        to: Register,
        a: Register,
        b: Register,
        operation: Operation,
        ty: Scalar,
    },
    Convert {
        to: Register,
        from: Register,
        source: Scalar,
        target: Scalar,
    },
    /// Takes the low bits as a value of this type.
    Reinterpret {
        to: Register,
        from: Register,
        ty: Scalar,
    },
    Select {
        to: Register,
        condition: Register,
        then: Register,
        otherwise: Register,
    },
    Offset {
        to: Register,
        pointer: Register,
        index: Register,
        scale: i64,
    },
    Load {
        to: Register,
        access: Access,
    },
    Store {
        from: Register,
        access: Access,
    },
    Jump(Label),
    JumpIf {
        condition: Register,
        is: bool,
        target: Label,
    },
    Call {
        target: Label,
        link: Register,
    },
    Return {
        link: Register,
    },
    Query {
        to: Register,
        query: Query,
        dimension: Register,
    },
    Meet(Meeting),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub pointer: Register,
    pub offset: usize,
    pub ty: Scalar,
    /// It is atomic or volatile, and so does not race with others that are.
    pub is_atomic: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Query {
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    GroupId,
    Groups,
    LocalLinearId,
    SubGroupLocalId,
    SubGroupId,
    SubGroupSize,
    SubGroups,
}

/// A barrier or a collective function.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    pub is_of_sub_group: bool,
    /// It is defined for those that arrive, even if others do not.
    pub allows_absence: bool,
    pub collective: Collective,
    pub ty: Scalar,
    pub to: Register,
    pub value: Register,
    /// The work-item to pick, or the size of a cluster.
    pub argument: Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    Barrier,
    Reduce(Operation),
    ReduceCluster(Operation),
    Inclusive(Operation),
    Exclusive(Operation),
    Pick,
    First,
    Ballot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Local,
    Private,
}

/// A variable that lives in memory.
#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub space: Space,
    pub size: usize,
}

/// From its first step, it initialises the program's variables.
#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// The step at each label.
    pub labels: Vec<usize>,
    pub registers: usize,
    pub variables: Vec<Variable>,
    /// The kernel's first step.
    pub kernel: usize,
    pub parameters: Vec<(Register, Scalar)>,
}
