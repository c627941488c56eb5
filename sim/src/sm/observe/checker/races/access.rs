//! Holds one access of a warp against the shadow, and then enters it there.

use super::journal::{Access, Journal, Span};
use super::report::{Party, Race, Rival};
use super::segments::Viewpoint;
use super::shadow::{
    Copied, Layer, Owner, PAGE_BYTES, Shadow, Touch, lane_of, only_segment, segment_of,
};
use super::sites::{Role, Site};
use super::values::Values;
use fermisim_warp::{HALF_WARP, WARP_SIZE};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The races that have been found in this era.
#[derive(Default)]
pub struct Found {
    /// The pairs of sites that need no more looking at. A copy has no site.
    known: FxHashSet<(Owner, Option<Owner>)>,
    pub new: Vec<Race>,
}

impl Found {
    pub fn add(&mut self, sites: (Owner, Option<Owner>), race: Race) {
        self.new.extend(self.known.insert(sites).then_some(race));
    }

    #[inline(always)]
    fn has(&self, sites: (Owner, Option<Owner>)) -> bool {
        !self.known.is_empty() && self.known.contains(&sites)
    }
}

pub struct Checked<'a> {
    pub view: Viewpoint<'a>,
    pub owner: Owner,
    pub site: &'a Site,
    pub journal: &'a Journal,
    pub access: &'a Access,
}

impl Checked<'_> {
    #[inline(always)]
    pub fn check(&self, shadow: &mut Shadow, values: &mut Values<'_>, found: &mut Found) {
        let (role, spans) = (self.site.role, self.journal.spans(self.access));
        // The holder of a ticket lock reads the flag once more, to raise it.
        let is_watching =
            role == Role::Poll || (role.is_load() && spans[0].address == self.view.warp.flag);
        let share_page = |a: &Span, b: &Span| a.address / PAGE_BYTES == b.address / PAGE_BYTES;
        for spans in spans.chunk_by(share_page) {
            let page = shadow.page(spans[0].address);
            for layer in &page.layers {
                if role.conflicts_with(layer.site.role)
                    && !found.has((self.owner, Some(layer.owner)))
                {
                    spans.iter().for_each(
                        #[inline(always)]
                        |span| self.check_layer(span, layer, values, found),
                    );
                }
            }
            for copy in &page.copies {
                self.check_copy(spans, copy, found);
            }
            if !is_watching {
                let layer = page.layer(self.owner, self.site);
                for span in spans {
                    self.enter(span, layer, found);
                }
            }
        }
    }

    #[inline(always)]
    fn check_layer(&self, span: &Span, layer: &Layer, values: &mut Values<'_>, found: &mut Found) {
        let (view, role, other) = (&self.view, self.site.role, layer.site.role);
        // A thread that has waited for a flag may lower it, or read it again.
        let need_no_fence = other.is_atomic()
            || (other.may_signal() && (!role.is_load() || span.address == view.warp.flag));
        let is_same_constant = |segment: u32| {
            self.site.constant.is_some()
                && (self.site.constant, self.site.bytes) == (layer.site.constant, layer.site.bytes)
                && view.segments.get(segment).launch == view.block.launch.number
        };
        layer.visit(
            &span.addresses(self.site.bytes),
            #[inline(always)]
            |segment| view.follows(segment, need_no_fence) || is_same_constant(segment),
            |touch, address| self.meet(span, layer, touch, address, values, found),
        );
    }

    /// Nothing orders this access and `touch`, and both name `address`.
    #[inline(never)]
    fn meet(
        &self,
        span: &Span,
        layer: &Layer,
        touch: Touch,
        address: u64,
        values: &mut Values<'_>,
        found: &mut Found,
    ) {
        let Site { role, bytes, .. } = *self.site;
        let (sites, narrower) = ((self.owner, Some(layer.owner)), bytes.min(layer.site.bytes));
        if found.has(sites) {
            return;
        }
        let end_of_cell = (address + 1).next_multiple_of(layer.site.bytes.into());
        let common = address..end_of_cell.min(span.addresses(bytes).end);
        let mut is_same_value = |address: u64| {
            let value = self.journal.value(self.access, span.lane_at(address, bytes));
            let part = &value[(address % u64::from(bytes)) as usize..][..narrower.into()];
            values.has_stored(layer.owner, &layer.site, address, part)
        };
        let racing = match role.is_store() && layer.site.role.is_store() {
            true => common.step_by(narrower.into()).find(|&address| !is_same_value(address)),
            false => Some(address),
        };
        if let Some(address) = racing {
            let rival = Rival::Thread(Party { site: layer.site, touch });
            found.add(sites, self.race(self.touch(span.lane_at(address, bytes)), rival, address));
        }
    }

    #[inline(never)]
    fn check_copy(&self, spans: &[Span], copy: &Copied, found: &mut Found) {
        let Viewpoint { order, block, warp, .. } = self.view;
        if copy.stream == self.owner.stream || !conflicts_with_copy(self.site, copy.is_write) {
            return;
        }
        for span in spans {
            let own = span.addresses(self.site.bytes);
            let address = own.start.max(copy.addresses.start);
            if address < own.end.min(copy.addresses.end)
                && copy.quantum > warp.horizon
                && !order.precedes(copy.command, &block.launch.command)
            {
                let touch = self.touch(span.lane_at(address, self.site.bytes));
                found.add((self.owner, None), self.race(touch, Rival::Copy(copy.clone()), address));
            }
        }
    }

    #[inline(always)]
    fn enter(&self, span: &Span, layer: &mut Layer, found: &mut Found) {
        let cells = layer.cells(&span.addresses(self.site.bytes));
        if !layer.rows.is_empty() {
            if self.enter_rows(span, layer, &cells) {
                return;
            }
            layer.split_rows();
        }
        match only_segment(&layer.last[cells.clone()]) {
            Some(0) => {}
            Some(last) if last == self.view.warp.segment && !self.may_collide() => {}
            last => self.make_room(span, layer, cells.clone(), last, found),
        }
        for (cell, touch) in layer.last[cells].iter_mut().zip(self.touch(span.first_lane)..) {
            *cell = touch;
        }
    }

    /// Says whether `cells` are whole rows in which this access can stand in for the last one.
    #[inline(always)]
    fn enter_rows(&self, span: &Span, layer: &mut Layer, cells: &Range<usize>) -> bool {
        let rows = &mut layer.rows[cells.start / HALF_WARP..cells.end / HALF_WARP];
        let is_replaceable = |&last: &Touch| {
            last == 0 || (!self.may_collide() && self.view.follows(segment_of(last), false))
        };
        let fits =
            (cells.start | cells.end).is_multiple_of(HALF_WARP) && rows.iter().all(is_replaceable);
        if fits {
            let touches = (self.touch(span.first_lane)..).step_by(HALF_WARP);
            rows.iter_mut().zip(touches).for_each(|(row, touch)| *row = touch);
        }
        fits
    }

    /// Whether two of its lanes may store to one address.
    #[inline(always)]
    fn may_collide(&self) -> bool {
        self.site.role.is_store() && self.journal.spans(self.access).len() > 1
    }

    /// Keeps the last touches of `cells` as earlier ones, where this access cannot stand in for them.
    /// `last` is their segment, if they have but one.
    #[inline(always)]
    fn make_room(
        &self,
        span: &Span,
        layer: &mut Layer,
        cells: Range<usize>,
        last: Option<u32>,
        found: &mut Found,
    ) {
        if self.may_collide() {
            self.check_own_lanes(span, &layer.last[cells.clone()], found);
        }
        let earlier = layer.earlier.get(cells.clone()).map_or(Some(0), only_segment);
        match last.zip(earlier) {
            Some((last, earlier)) if self.is_worth_keeping(last, earlier) => layer.keep(cells),
            Some(_) => {}
            None => {
                // Neighbours mostly have the same two.
                let (mut judged, mut is_worth_keeping) = ((0, 0), false);
                for cell in cells {
                    let earlier = layer.earlier.get(cell).map_or(0, |&touch| segment_of(touch));
                    let both = (segment_of(layer.last[cell]), earlier);
                    if both != judged {
                        (judged, is_worth_keeping) = (both, self.is_worth_keeping(both.0, both.1));
                    }
                    if is_worth_keeping {
                        layer.keep(cell..cell + 1);
                    }
                }
            }
        }
    }

    /// Of two segments that this one does not follow, one of another block can race with more.
    #[inline(always)]
    fn is_worth_keeping(&self, last: u32, earlier: u32) -> bool {
        let view = &self.view;
        (last != 0 && !view.follows(last, false))
            && (earlier == 0 || !view.is_in_block(last) || view.follows(earlier, false))
    }

    /// Looks for an earlier lane of this very store that has put another value where `span` does.
    #[inline(always)]
    fn check_own_lanes(&self, span: &Span, cells: &[Touch], found: &mut Found) {
        let own_lanes = self.touch(0)..self.touch(span.first_lane);
        for (lane, &touch) in (span.first_lane..).zip(cells) {
            if own_lanes.contains(&touch) {
                self.compare_lanes(span, lane, touch, found);
            }
        }
    }

    #[inline(never)]
    fn compare_lanes(&self, span: &Span, lane: u8, other: Touch, found: &mut Found) {
        let (&Self { journal, access, site, .. }, bytes) = (self, self.site.bytes);
        let address = span.address + u64::from(lane - span.first_lane) * u64::from(bytes);
        let is_others = |span: &Span| {
            span.addresses(bytes).contains(&address)
                && span.lane_at(address, bytes) == lane_of(other)
        };
        let [own, others] = [lane, lane_of(other)].map(|lane| journal.value(access, lane));
        // With `volatile`, programs let lanes collide on purpose and read back who won.
        if site.role == Role::Store
            && own[..bytes.into()] != others[..bytes.into()]
            && journal.spans(access).iter().any(is_others)
        {
            let rival = Rival::Thread(Party { site: *site, touch: other });
            found.add((self.owner, Some(self.owner)), self.race(self.touch(lane), rival, address));
        }
    }

    #[inline(always)]
    fn touch(&self, lane: u8) -> Touch {
        self.view.warp.segment * WARP_SIZE as u32 + u32::from(lane)
    }

    fn race(&self, touch: Touch, rival: Rival, address: u64) -> Race {
        Race { party: Party { site: *self.site, touch }, rival, address }
    }
}

/// The host may raise a flag with a copy, for a kernel that is watching it.
pub fn conflicts_with_copy(site: &Site, is_write: bool) -> bool {
    site.role.conflicts_with(if is_write { Role::Signal } else { Role::Load })
}
