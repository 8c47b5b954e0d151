// The boxes of a kd-tree, and the walk through them.

/// The least of `lows` and the largest of `highs` over the points from `begin` to before `end`, for each feature.
/// No points give a box that is inside out, and infinitely far from everything.
template <Real T>
void enclose(Target /*target*/, const Panels<T>& lows, const Panels<T>& highs, Index begin, Index end, std::span<T> low,
             std::span<T> high) {
  for (Index feature = 0; feature < std::ssize(low); ++feature) {
    Vec<T> least = splat(infinity<T>);
    Vec<T> largest = splat(-infinity<T>);
    for (Index point = begin & -Index{lanes<T>}; point < end; point += lanes<T>) {
      const Vec<T> lane = lane_numbers<T>();
      const auto inside = (lane >= static_cast<T>(begin - point)) & (lane < static_cast<T>(end - point));
      least = select(inside, min(least, load(lows.lane(point) + feature * panel_width)), least);
      largest = select(inside, max(largest, load(highs.lane(point) + feature * panel_width)), largest);
    }
    low[feature] = min_of(least);
    high[feature] = max_of(largest);
  }
}

/// Searches the nodes in one panel of a level, and all below them.
template <class Step, Real T, class Judge>
void search_nodes(Step step, const Tree<T>& tree, Index level, Index panel, const T* query, Judge& judge) {
  const Boxes<T>& boxes = tree.levels()[level];
  const T* low = boxes.low.panel(panel);
  const T* high = boxes.high.panel(panel);
  Vec<T> keys[panel_vectors<T>]{};
  for (Index feature = 0; feature < boxes.low.features(); ++feature) {
    const Vec<T> value = splat(query[feature]);
    DISCERN_UNROLL
    for (int v = 0; v < panel_vectors<T>; ++v, low += lanes<T>, high += lanes<T>) {
      keys[v] = add_step(Target{}, step, keys[v], value, min(max(value, load(low)), load(high)));
    }
  }
  judge.work += 800 + 6 * panel_width * boxes.low.features();
  in_ascending_order(keys, 0, boxes.low.points(), judge.limit, [&](Index lane) {
    const Index node = panel * panel_width + lane;
    if (Judge::sees_true_rows && boxes.uniform[node] != 0) {
      // Once one of these equal points is turned down, so are the later ones.
      const Strips<T>& strips = tree.strips();
      const Index end = tree.start(level, node + 1);
      for (Index position = tree.start(level, node);
           position < end && judge.consider(Target{}, strips.row(position), strips.panels().lane(position));) {
        ++position;
      }
    } else if (level == 0) {
      scan_range(Target{}, step, tree.strips(), tree.start(0, node), tree.start(0, node + 1), query, judge);
    } else {
      search_nodes(step, tree, level - 1, node, query, judge);
    }
  });
}

template <class Step, Real T, class Judge>
void search_tree(Target /*target*/, Step step, const Tree<T>& tree, const RowOperand<T>& queries, const int* order,
                 Judge* judges) {
  for (Index i = 0; i < queries.rows; ++i) {
    search_nodes(step, tree, std::ssize(tree.levels()) - 1, 0, queries.slice(order[i], 1).data, judges[order[i]]);
  }
}
