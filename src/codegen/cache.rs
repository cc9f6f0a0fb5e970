//! A compiled kernel as the cache holds it: its interface, and then its object.

use crate::abi::Interface;

const INTERFACE_WORDS: usize = 9;

pub(super) fn pack(object: &[u8], interface: &Interface) -> Vec<u8> {
    [encode(interface).map(u64::to_le_bytes).as_flattened(), object].concat()
}

pub(super) fn unpack(entry: Vec<u8>) -> Option<(Vec<u8>, Interface)> {
    let (header, object) = entry.split_at_checked(8 * INTERFACE_WORDS)?;
    Some((object.to_vec(), decode(header.as_chunks().0.first_chunk()?.map(u64::from_le_bytes))))
}

fn encode(interface: &Interface) -> [u64; INTERFACE_WORDS] {
    let Interface {
        width,
        sub_group_size,
        group_size,
        local_bytes,
        private_bytes,
        fixed_scratch,
        scratch_per_sub_group,
    } = *interface;
    let [x, y, z] = group_size.unwrap_or_default();
    [
        width.into(),
        sub_group_size.into(),
        x,
        y,
        z,
        local_bytes,
        private_bytes,
        fixed_scratch,
        scratch_per_sub_group,
    ]
}

fn decode(words: [u64; INTERFACE_WORDS]) -> Interface {
    let [
        width,
        sub_group_size,
        x,
        y,
        z,
        local_bytes,
        private_bytes,
        fixed_scratch,
        scratch_per_sub_group,
    ] = words;
    let (width, sub_group_size, group_size) =
        (width as u32, sub_group_size as u32, (x != 0).then_some([x, y, z]));
    Interface {
        width,
        sub_group_size,
        group_size,
        local_bytes,
        private_bytes,
        fixed_scratch,
        scratch_per_sub_group,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_comes_back() {
        let interface = decode(std::array::from_fn(|index| index as u64 + 1));
        assert_eq!(unpack(pack(b"object", &interface)), Some((b"object".to_vec(), interface)));
    }
}
