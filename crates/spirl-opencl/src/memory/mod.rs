//! Memory objects: buffers, sub-buffers, and the bytes of images.

pub mod allocations;
pub mod map;
mod storage;
pub mod svm;
pub mod transfer;
pub mod usm;
pub mod window;

use std::ptr;
use std::sync::Mutex;

use opencl_sys::*;

use crate::context::Context;
use crate::device::features::ALIGNMENT;
use crate::device::host;
use crate::ffi::answer::*;
use crate::ffi::*;
use crate::image::Shape;
use crate::lock;
use crate::queue::Queue;
use storage::Storage;

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    /// First, so that these run before the bytes go.
    destructors: Destructors,
    pub context: Ref<Context>,
    pub flags: cl_mem_flags,
    pub address: Address,
    pub size: usize,
    pub image: Option<Shape>,
    owner: Owner,
    /// What each map that is still open returned.
    maps: Mutex<Vec<Address>>,
    /// It was made with a list of properties, which can only be empty.
    pub has_properties: bool,
}

enum Owner {
    Application,
    Driver { _storage: Storage },
    Buffer(Ref<Memory>),
}

impl Class for Memory {
    const KIND: Kind = Kind::Memory;
}

/// What the host does to an object's bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

impl Memory {
    /// An object in the application's memory if the checked flags say so, and else in fresh memory.
    pub fn new(
        context: Ref<Context>,
        flags: cl_mem_flags,
        size: usize,
        host: Address,
    ) -> Result<Self> {
        let (address, owner) = if flags & CL_MEM_USE_HOST_PTR != 0 {
            (host, Owner::Application)
        } else {
            let storage = Storage::new(size, ALIGNMENT)?;
            (storage.address(), Owner::Driver { _storage: storage })
        };
        Ok(Self::on(context, flags, address, size, owner))
    }

    /// An object on a part of a buffer, whose flags it may narrow.
    pub fn within(
        buffer: &Object<Self>,
        flags: cl_mem_flags,
        offset: usize,
        size: usize,
    ) -> Result<Self> {
        check_flags(flags)?;
        let inherit = |group, narrowest| match (flags & group, buffer.flags & group) {
            (0, inherited) => Ok(inherited),
            (own, 0 | CL_MEM_READ_WRITE) => Ok(own),
            (own, inherited) if own == inherited || own == narrowest => Ok(own),
            _ => Err(CL_INVALID_VALUE),
        };
        require(flags & PLACEMENT == 0, CL_INVALID_VALUE)?;
        require(offset.checked_add(size).is_some_and(|end| end <= buffer.size), CL_INVALID_VALUE)?;
        let flags = inherit(KERNEL_ACCESS, 0)?
            | inherit(HOST_ACCESS, CL_MEM_HOST_NO_ACCESS)?
            | buffer.flags & PLACEMENT;
        let (address, owner) = (buffer.address.offset(offset), Owner::Buffer(buffer.share()));
        Ok(Self::on(buffer.context.clone(), flags, address, size, owner))
    }

    fn on(
        context: Ref<Context>,
        flags: cl_mem_flags,
        address: Address,
        size: usize,
        owner: Owner,
    ) -> Self {
        let (destructors, maps) = Default::default();
        Self {
            destructors,
            context,
            flags,
            address,
            size,
            image: None,
            owner,
            maps,
            has_properties: false,
        }
    }

    pub fn bytes(&self) -> *mut [u8] {
        ptr::slice_from_raw_parts_mut(self.address.0, self.size)
    }

    pub fn parent(&self) -> Option<&Object<Self>> {
        match &self.owner {
            Owner::Buffer(buffer) => Some(buffer),
            _ => None,
        }
    }

    pub fn allow(&self, access: Access) -> Result {
        let forbidding = match access {
            Access::Read => CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY,
            Access::Write => CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY,
        };
        require(self.flags & forbidding == 0, CL_INVALID_OPERATION)
    }
}

impl Handle<Memory> {
    /// The object, which must be of the queue's context.
    pub fn on(&self, queue: &Queue) -> Result<&Object<Memory>> {
        let memory = self.get()?;
        require(memory.context.is(&queue.context), CL_INVALID_CONTEXT)?;
        Ok(memory)
    }

    pub fn buffer_on(&self, queue: &Queue) -> Result<&Object<Memory>> {
        require(self.get()?.image.is_none(), CL_INVALID_MEM_OBJECT)?;
        self.on(queue)
    }
}

pub fn check_flags(flags: cl_mem_flags) -> Result {
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & PLACEMENT == CL_MEM_USE_HOST_PTR);
    require(is_valid, CL_INVALID_VALUE)
}

/// Checks what buffers and images are both made with.
pub fn check_creation(
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    host: Address,
) -> Result {
    require(properties.properties().len() <= 1, CL_INVALID_PROPERTY)?;
    check_flags(flags)?;
    let needs_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require(needs_host != host.is_null(), CL_INVALID_HOST_PTR)
}

pub extern "C" fn buffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: Address,
    code: Out<cl_int>,
) -> Handle<Memory> {
    buffer_with_properties(context, In::NULL, flags, size, host, code)
}

pub extern "C" fn buffer_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: Address,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(code, || {
        let context = context.get()?.share();
        check_creation(properties, flags, host)?;
        require((1..=host::max_allocation()).contains(&size), CL_INVALID_BUFFER_SIZE)?;
        if let Some(shared) = context.allocations.find(host) {
            require(host.offset(size) <= shared.start.offset(shared.size), CL_INVALID_BUFFER_SIZE)?;
        }
        let buffer = Memory::new(context, flags, size, host)?;
        if flags & CL_MEM_COPY_HOST_PTR != 0 {
            // SAFETY: the application lends `size` bytes, and the buffer is new.
            unsafe { buffer.address.0.copy_from_nonoverlapping(host.0, size) };
        }
        Ok(Memory { has_properties: !properties.is_null(), ..buffer })
    })
}

pub extern "C" fn sub_buffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<u8>,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(code, || {
        let buffer = buffer.get()?;
        require(buffer.image.is_none() && buffer.parent().is_none(), CL_INVALID_MEM_OBJECT)?;
        require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
        let cl_buffer_region { origin, size } = region.cast().read().ok_or(CL_INVALID_VALUE)?;
        let part = Memory::within(buffer, flags, origin, size)?;
        require(size != 0, CL_INVALID_BUFFER_SIZE)?;
        require(origin.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        Ok(part)
    })
}

pub extern "C" fn info(
    memory: Handle<Memory>,
    name: cl_mem_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let memory = memory.get()?;
        let is_lent = memory.flags & CL_MEM_USE_HOST_PTR != 0;
        let offset = |parent: &Object<Memory>| memory.address.0.addr() - parent.address.0.addr();
        Ok(match name {
            CL_MEM_TYPE => uint(memory.image.map_or(CL_MEM_OBJECT_BUFFER, |shape| shape.kind)),
            CL_MEM_FLAGS => ulong(memory.flags),
            CL_MEM_SIZE => size(memory.size),
            CL_MEM_HOST_PTR if is_lent => list(&[memory.address]),
            CL_MEM_HOST_PTR => null(),
            CL_MEM_MAP_COUNT => uint(lock(&memory.maps).len() as u32),
            CL_MEM_REFERENCE_COUNT => uint(memory.references()),
            CL_MEM_CONTEXT => handle(&memory.context),
            CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent().map_or_else(null, handle),
            CL_MEM_OFFSET => size(memory.parent().map_or(0, offset)),
            CL_MEM_USES_SVM_POINTER => {
                let found = memory.context.allocations.find(memory.address);
                boolean(is_lent && found.is_some_and(|it| it.unified.is_none()))
            }
            CL_MEM_PROPERTIES if memory.has_properties => ulong(0),
            CL_MEM_PROPERTIES => Answer::default(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn on_destruction(memory: Handle<Memory>, notify: Notify, data: Address) -> cl_int {
    status(|| memory.get()?.destructors.add(memory, notify, data))
}
