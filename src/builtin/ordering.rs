//! How OpenCL C numbers the orders and the scopes of SPIR-V's memory model.

use spirv::{MemorySemantics, Scope};

/// Each ordering's `memory_order`, the weakest first.
pub const ORDERS: [(MemorySemantics, i32); 4] = [
    (MemorySemantics::ACQUIRE, 2),
    (MemorySemantics::RELEASE, 3),
    (MemorySemantics::ACQUIRE_RELEASE, 4),
    (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
];

/// Each scope's `memory_scope`, where it is not the device's.
pub const SCOPES: [(Scope, i32); 4] =
    [(Scope::Invocation, 0), (Scope::Workgroup, 1), (Scope::CrossDevice, 3), (Scope::Subgroup, 4)];
pub const DEVICE_SCOPE: i32 = 2;

/// What an atomic's ordering applies to.
pub const SHARED_MEMORY: MemorySemantics =
    MemorySemantics::WORKGROUP_MEMORY.union(MemorySemantics::CROSS_WORKGROUP_MEMORY);
