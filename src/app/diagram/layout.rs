//! Places a directed graph in columns, callers to the left of those they call, after Sugiyama.

use egui::{Pos2, Rect, Vec2, pos2, vec2};

/// The size of every node.
pub const NODE: Vec2 = vec2(172.0, 78.0);
/// The room for arrows with two columns, with three, and with more. Few columns leave width to spare.
const COLUMN_GAPS: [f32; 3] = [230.0, 170.0, 128.0];
const ROW_GAP: f32 = 18.0;
/// The height kept for an edge that passes through a column.
const LANE: f32 = 12.0;
const SWEEPS: usize = 6;

/// Where everything goes.
#[derive(Debug)]
pub struct Layout {
    /// Each node's box.
    pub nodes: Vec<Rect>,
    /// Each edge's path from caller to callee, as a smooth line.
    pub paths: Vec<Vec<Pos2>>,
    /// Where each edge has room for words.
    pub labels: Vec<Pos2>,
    /// Around all of it.
    pub bounds: Rect,
}

/// A node, or a place where an edge crosses a column.
#[derive(Default)]
struct Slot {
    column: usize,
    height: f32,
    y: f32,
    /// The slots it is joined to in the column before, and in the column after.
    neighbours: [Vec<usize>; 2],
}

impl Layout {
    /// Lays out nodes `0..count`. Edges may form cycles and may join a node to itself.
    pub fn new(count: usize, edges: &[[usize; 2]]) -> Self {
        let columns = columns(count, edges);
        let mut slots: Vec<_> =
            columns.iter().map(|&column| Slot { column, height: NODE.y, ..Slot::default() }).collect();
        let chains: Vec<_> = edges.iter().map(|&edge| thread(&mut slots, edge)).collect();
        arrange(&mut slots);

        let gap = COLUMN_GAPS[columns.iter().max().map_or(0, |last| last.clamp(&1, &3) - 1)];
        let place = |slot: &Slot| {
            let center = pos2(slot.column as f32 * (NODE.x + gap), slot.y);
            Rect::from_center_size(center, vec2(NODE.x, slot.height))
        };
        let boxes: Vec<_> = slots.iter().map(place).collect();
        let paths: Vec<_> = chains.iter().zip(edges).map(|(chain, edge)| path(&boxes, chain, edge[0])).collect();
        let corners = boxes.iter().flat_map(|rect| [rect.min, rect.max]);
        let bounds = Rect::from_points(&corners.chain(paths.iter().flatten().copied()).collect::<Vec<_>>());
        // Edges that meet at a node are furthest apart at their other ends.
        let label = |(path, &[from, to]): (&Vec<Pos2>, &[usize; 2])| {
            let side = slots[from].neighbours[1].len().cmp(&slots[to].neighbours[0].len()) as i8;
            let share = 0.5 + f32::from(side) * (gap - COLUMN_GAPS[2]) / gap * 0.6;
            path[(share * (path.len() - 1) as f32).round() as usize]
        };
        Self { nodes: boxes[..count].to_vec(), labels: paths.iter().zip(edges).map(label).collect(), paths, bounds }
    }
}

/// The longest path to each node, leaving out the edges that close a cycle.
fn columns(count: usize, edges: &[[usize; 2]]) -> Vec<usize> {
    let mut callees = vec![Vec::new(); count];
    edges.iter().for_each(|&[from, to]| callees[from].push(to));
    let (mut seen, mut finished) = (vec![false; count], Vec::new());
    for root in 0..count {
        let mut stack = if std::mem::replace(&mut seen[root], true) { vec![] } else { vec![(root, 0)] };
        while let Some((node, next)) = stack.pop() {
            let Some(&callee) = callees[node].get(next) else {
                finished.push(node);
                continue;
            };
            stack.push((node, next + 1));
            if !std::mem::replace(&mut seen[callee], true) {
                stack.push((callee, 0));
            }
        }
    }
    let (mut columns, mut placed) = (vec![0; count], vec![false; count]);
    for &node in finished.iter().rev() {
        placed[node] = true;
        for &callee in callees[node].iter().filter(|&&callee| !placed[callee]) {
            columns[callee] = columns[callee].max(columns[node] + 1);
        }
    }
    columns
}

/// Gives an edge a slot in each column that it crosses, and returns all its slots from left to right.
fn thread(slots: &mut Vec<Slot>, [from, to]: [usize; 2]) -> Vec<usize> {
    if from == to {
        return vec![from];
    }
    let [left, right] = if slots[from].column < slots[to].column { [from, to] } else { [to, from] };
    let mut chain = vec![left];
    for column in slots[left].column + 1..slots[right].column {
        chain.push(slots.len());
        slots.push(Slot { column, height: LANE, ..Slot::default() });
    }
    chain.push(right);
    for pair in chain.windows(2) {
        slots[pair[0]].neighbours[1].push(pair[1]);
        slots[pair[1]].neighbours[0].push(pair[0]);
    }
    chain
}

/// Sweeps back and forth, sorting each column by where its neighbours are, which untangles most crossings.
fn arrange(slots: &mut [Slot]) {
    let mut columns = vec![Vec::new(); slots.iter().map(|slot| slot.column + 1).max().unwrap_or(0)];
    slots.iter().enumerate().for_each(|(index, slot)| columns[slot.column].push(index));
    for sweep in 0..=SWEEPS {
        for column in &mut columns {
            let pull = |&index: &usize| {
                let neighbours = &slots[index].neighbours[sweep % 2];
                let total: f32 = neighbours.iter().map(|&other| slots[other].y).sum();
                if neighbours.is_empty() { slots[index].y } else { total / neighbours.len() as f32 }
            };
            column.sort_by(|a, b| pull(a).total_cmp(&pull(b)));
            let mut top = -column.iter().map(|&index| slots[index].height + ROW_GAP).sum::<f32>() / 2.0;
            for &index in column.iter() {
                slots[index].y = top + (slots[index].height + ROW_GAP) / 2.0;
                top += slots[index].height + ROW_GAP;
            }
        }
        columns.reverse();
    }
}

fn path(boxes: &[Rect], chain: &[usize], caller: usize) -> Vec<Pos2> {
    if let [only] = chain {
        let corner = boxes[*only].right_top();
        let loop_points = [vec2(0.0, 20.0), vec2(48.0, 20.0), vec2(10.0, -42.0), vec2(-26.0, 0.0)];
        return curve(loop_points.map(|offset| corner + offset)).collect();
    }
    // A call back to an earlier column runs lower, so that it does not hide the call that it answers.
    let backwards = chain[0] != caller;
    let anchor = |rect: Rect, x| pos2(x, rect.center().y + if backwards { rect.height() * 0.32 } else { 0.0 });
    let hop = |pair: &[usize]| {
        let (left, right) = (boxes[pair[0]], boxes[pair[1]]);
        let (start, end, reach) =
            (anchor(left, left.right()), anchor(right, right.left()), Vec2::X * (right.left() - left.right()) / 2.0);
        curve([start, start + reach, end - reach, end])
    };
    let mut points: Vec<_> = chain.windows(2).flat_map(hop).collect();
    if backwards {
        points.reverse();
    }
    points
}

fn curve(points: [Pos2; 4]) -> impl Iterator<Item = Pos2> {
    let curve = egui::epaint::CubicBezierShape::from_points_stroke(
        points,
        false,
        egui::Color32::TRANSPARENT,
        egui::Stroke::NONE,
    );
    (0..=16_u8).map(move |step| curve.sample(f32::from(step) / 16.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn callers_stand_left_of_callees_and_no_edge_crosses_a_node() {
        let edges = [[0, 1], [1, 2], [0, 2], [2, 3], [0, 3], [1, 4]];
        let layout = Layout::new(5, &edges);
        for ([from, to], path) in edges.into_iter().zip(&layout.paths) {
            assert!(layout.nodes[from].right() < layout.nodes[to].left());
            let middles = path.windows(2).map(|pair| pair[0].lerp(pair[1], 0.5));
            assert!(middles.into_iter().all(|point| layout.nodes.iter().all(|node| !node.contains(point))));
        }
    }

    #[test]
    fn cycles_and_self_calls_leave_nodes_apart() {
        let layout = Layout::new(4, &[[0, 1], [1, 2], [2, 1], [2, 2], [2, 3], [3, 1]]);
        for (index, node) in layout.nodes.iter().enumerate() {
            assert!(layout.nodes[..index].iter().all(|other| !other.intersects(*node)));
        }
        let back = &layout.paths[2];
        assert_eq!([back[0].x, back[back.len() - 1].x], [layout.nodes[2].left(), layout.nodes[1].right()]);
    }

    #[test]
    fn crossed_pairs_are_untangled() {
        let layout = Layout::new(4, &[[0, 3], [1, 2]]);
        assert_eq!(layout.nodes[0].center().y, layout.nodes[3].center().y);
    }
}
