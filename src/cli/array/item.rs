//! The types of a `.npy` header, as the library has them.

use npyz::{DType, TypeChar};
use spirl::array::{Field, Item};

use super::number;

fn size(dtype: &DType) -> u64 {
    dtype.num_bytes().unwrap_or(0) as u64
}

pub fn of(dtype: &DType) -> Item {
    match dtype {
        DType::Plain(ty) => match number::scalar(dtype) {
            Some(part) if ty.type_char() == TypeChar::Complex => Item::Complex(part),
            Some(scalar) => Item::Number(scalar),
            None => Item::Bytes(size(dtype)),
        },
        DType::Array(length, element) => Item::Array(*length, of(element).into()),
        DType::Record(all) => {
            let (mut fields, mut offset) = (Vec::new(), 0);
            for npyz::Field { name, dtype } in all {
                if !matches!(dtype, DType::Plain(ty) if ty.type_char() == TypeChar::RawData) {
                    fields.push(Field { name: name.clone(), offset, item: of(dtype) });
                }
                offset += size(dtype);
            }
            Item::Record { fields, bytes: offset }
        }
    }
}

pub fn dtype(item: &Item) -> DType {
    let plain = |name: String| DType::Plain(name.parse().expect("NumPy has such a type"));
    match item {
        &Item::Number(scalar) => number::dtype(scalar),
        Item::Complex(_) => plain(format!("<c{}", item.bytes())),
        Item::Bytes(bytes) => plain(format!("|V{bytes}")),
        Item::Array(length, element) => DType::Array(*length, dtype(element).into()),
        Item::Record { fields, bytes } => {
            let padding = |bytes| {
                (bytes > 0)
                    .then(|| npyz::Field { name: String::new(), dtype: dtype(&Item::Bytes(bytes)) })
            };
            let (mut record, mut end) = (Vec::new(), 0);
            for Field { name, offset, item } in fields {
                record.extend(padding(offset - end));
                record.push(npyz::Field { name: name.clone(), dtype: dtype(item) });
                end = offset + item.bytes();
            }
            record.extend(padding(bytes - end));
            DType::Record(record)
        }
    }
}
