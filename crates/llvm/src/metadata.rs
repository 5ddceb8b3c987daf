//! Metadata, seen as values: a node's items are nodes, strings or constants.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMMetadataRef;

use crate::kind::Kind;
use crate::text::{c_string, copy};
use crate::{Module, Types, Value};

impl Types {
    pub fn string_node(self, text: &str) -> Value {
        let string = llvm!(LLVMMDStringInContext2(self.0, text.as_ptr().cast(), text.len()));
        Value::wrap(llvm!(LLVMMetadataAsValue(self.0, string)))
    }

    /// A node of one constant comes back as that constant.
    pub fn node(self, items: &[Value]) -> Value {
        Value::wrap(llvm!(LLVMMetadataAsValue(self.0, self.raw_node(items))))
    }

    fn raw_node(self, items: &[Value]) -> LLVMMetadataRef {
        let mut items: Vec<_> = items.iter().map(|item| llvm!(LLVMValueAsMetadata(item.raw()))).collect();
        llvm!(LLVMMDNodeInContext2(self.0, items.as_mut_ptr(), items.len()))
    }

    fn metadata_kind(self, kind: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.0, kind.as_ptr().cast(), kind.len() as u32))
    }
}

impl Module {
    /// The nodes of a list such as `!opencl.kernels`.
    pub fn named_nodes(&self, name: &str) -> Vec<Value> {
        let name = c_string(name);
        let count = llvm!(LLVMGetNamedMetadataNumOperands(self.raw(), name.as_ptr()));
        let mut nodes = vec![std::ptr::null_mut(); count as usize];
        llvm!(LLVMGetNamedMetadataOperands(self.raw(), name.as_ptr(), nodes.as_mut_ptr()));
        nodes.into_iter().filter_map(Value::new).collect()
    }
}

impl Value {
    /// Empty unless this is a node. Null items are left out.
    pub fn node_items(self) -> Vec<Value> {
        if llvm!(LLVMIsAMDNode(self.raw())).is_null() {
            return Vec::new();
        }
        let mut items = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(self.raw())) as usize];
        llvm!(LLVMGetMDNodeOperands(self.raw(), items.as_mut_ptr()));
        items.into_iter().filter_map(Value::new).collect()
    }

    pub fn as_node_string(self) -> Option<String> {
        let mut length = 0;
        let text = llvm!(LLVMGetMDString(self.raw(), &mut length));
        (!text.is_null()).then(|| copy(text, length as usize))
    }

    /// The items of the node that is attached to a function.
    pub fn attachment(self, kind: &str) -> Option<Vec<Value>> {
        let (types, mut count) = (self.ty().types(), 0);
        let kind = types.metadata_kind(kind);
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.raw(), &mut count));
        let node = (0..count as u32)
            .find(|index| llvm!(LLVMValueMetadataEntriesGetKind(entries, *index)) == kind)
            .map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        node.map(|node| Value::wrap(llvm!(LLVMMetadataAsValue(types.0, node))).node_items())
    }

    pub fn set_attachment(self, kind: &str, items: &[Value]) {
        let types = self.ty().types();
        llvm!(LLVMGlobalSetMetadata(
            self.raw_as(Kind::Global),
            types.metadata_kind(kind),
            types.raw_node(items)
        ));
    }
}
