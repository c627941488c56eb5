//! Turns a warp's events into bytes.

use super::{Group, LISTED, MORE_GROUPS, Previous, SECOND_ROW, SOME_LANES, regular};
use crate::trace::MemorySpace;
use fermisim_warp::LaneMask;

#[derive(Default)]
pub struct WarpWriter {
    pub bytes: Vec<u8>,
    history: Previous,
    /// Where the tag of this event's last group is.
    last_group: Option<usize>,
}

impl WarpWriter {
    fn unsigned(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    fn signed(&mut self, value: i64) {
        self.unsigned((value << 1 ^ value >> 63) as u64);
    }

    /// Starts an event of a PTX kernel: one [`Self::predicate`], or groups.
    pub fn site(&mut self, number: u32) {
        self.last_group = None;
        self.unsigned(number.into());
    }

    pub fn predicate(&mut self, lanes: LaneMask) {
        match lanes {
            LaneMask::NONE => self.bytes.push(0),
            LaneMask::ALL => self.bytes.push(1),
            _ => self.bytes.extend([2].into_iter().chain(lanes.0.to_le_bytes())),
        }
    }

    /// Starts an event of a listing. Groups follow if it is an access with any lanes.
    pub fn instruction(&mut self, number: u32, lanes: LaneMask) {
        self.last_group = None;
        let is_new_mask = lanes != self.history.lanes;
        self.signed(
            (i64::from(number) - i64::from(self.history.next_instruction)) << 1
                | i64::from(is_new_mask),
        );
        if is_new_mask {
            self.predicate(lanes);
        }
        (self.history.next_instruction, self.history.lanes) = (number + 1, lanes);
    }

    pub fn group(&mut self, &Group { space, page, lanes, ref addresses }: &Group) {
        if let Some(tag) = self.last_group.replace(self.bytes.len()) {
            self.bytes[tag] |= MORE_GROUPS;
        }
        let (first, second) = (lanes.first(), LaneMask(lanes.0 & lanes.0.wrapping_sub(1)).first());
        let distance = addresses[second].wrapping_sub(addresses[first]) as i32;
        let stride = if second > first { distance / (second - first) as i32 } else { 0 } as u32;
        let upper = (lanes & LaneMask::HALVES[1]).first().max(first);
        let jump =
            addresses[upper].wrapping_sub(regular(first, addresses[first], stride, 0)[upper]);
        let expected = regular(first, addresses[first], stride, jump);
        let is_listed =
            !(lanes & LaneMask::from_fn(|lane| addresses[lane] != expected[lane])).is_empty();

        let flags = [
            (lanes != LaneMask::ALL, SOME_LANES),
            (is_listed, LISTED),
            (!is_listed && jump != 0, SECOND_ROW),
        ];
        self.bytes.push(
            flags
                .iter()
                .fold(space as u8, |tag, &(is_set, flag)| if is_set { tag | flag } else { tag }),
        );
        if lanes != LaneMask::ALL {
            self.bytes.extend(lanes.0.to_le_bytes());
        }
        let address = u64::from(page) << 32 | u64::from(addresses[first]);
        let previous = std::mem::replace(
            &mut self.history.address[usize::from(space == MemorySpace::Global)],
            address,
        );
        self.signed(address.wrapping_sub(previous) as i64);
        if is_listed {
            for (before, lane) in lanes.into_iter().zip(lanes.into_iter().skip(1)) {
                self.signed((addresses[lane].wrapping_sub(addresses[before]) as i32).into());
            }
            return;
        }
        self.signed((stride as i32).into());
        if jump != 0 {
            self.signed((jump as i32).into());
        }
    }
}
