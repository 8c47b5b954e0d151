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

/// The key of the nearest point of each box in a panel.
template <class Step, Real T>
DISCERN_INLINE void measure_boxes(Step step, const Boxes<T>& boxes, Index panel, const T* query,
                                  Vec<T> (&keys)[panel_vectors<T>]) {
  const T* low = boxes.low.panel(panel);
  const T* high = boxes.high.panel(panel);
  for (Index feature = 0; feature < boxes.low.features(); ++feature) {
    const Vec<T> value = splat(query[feature]);
    DISCERN_UNROLL
    for (int v = 0; v < panel_vectors<T>; ++v, low += lanes<T>, high += lanes<T>) {
      keys[v] = add_step(Target{}, step, keys[v], value, min(max(value, load(low)), load(high)));
    }
  }
}

/// One query searches the nodes in a panel of a level and all below them, nearest first.
template <class Step, Real T, class Judge>
void search_nodes(Step step, const Tree<T>& tree, Index level, Index panel, const T* query, Judge& judge) {
  const Boxes<T>& boxes = tree.levels()[level];
  Vec<T> keys[panel_vectors<T>]{};
  measure_boxes(step, boxes, panel, query, keys);
  judge.work += 400 + 4 * panel_width * boxes.low.features();
  in_ascending_order(keys, 0, boxes.low.points(), judge.limit, [&](Index lane, T /*key*/) {
    const Index node = panel * panel_width + lane;
    if (level == 0) {
      scan_range(Target{}, step, tree.strips(), tree.start(0, node), tree.start(0, node + 1), query, judge);
    } else {
      search_nodes(step, tree, level - 1, node, query, judge);
    }
  });
}

/// Groups of queries walk the tree as one, so that each box and leaf is fetched once for all that need it.
template <class Step, Real T, class Judge>
class SharedWalk {
 public:
  static constexpr Index most_queries = 6 * group_queries;

  SharedWalk(Step step, const Tree<T>& tree, const Rows<T>& queries, Judge* judges)
      : step_(step), tree_(tree), queries_(row_operand(queries)), judges_(judges) {
    tree.locate(queries, std::span(homes_, queries.rows()));
  }

  /// Each query finds a first bound among the leaves around it, and all then visit the others together.
  void run() {
    Members all{};
    for (Index query = 0; query < queries_.rows; ++query) {
      all[query / group_queries] |= QuerySet{1} << query % group_queries;
      homes_[query] >>= 32 - tree_.depth() + Tree<T>::splits_per_level;
      search_nodes(step_, tree_, 0, homes_[query], queries_.slice(query, 1).data, judges_[query]);
    }
    search(std::ssize(tree_.levels()) - 1, 0, all);
  }

 private:
  using Members = std::array<QuerySet, most_queries / group_queries>;

  /// The members for which `keep(query)` holds.
  template <class Keep>
  DISCERN_INLINE static Members filter(const Members& members, const Keep& keep) {
    Members kept{};
    for (Index group = 0; group < std::ssize(members); ++group) {
      for (QuerySet left = members[group]; left != 0; left &= left - 1) {
        const int member = std::countr_zero(left);
        kept[group] |= QuerySet{keep(group * group_queries + member)} << member;
      }
    }
    return kept;
  }

  void search(Index level, Index panel, const Members& listed) const {
    const Boxes<T>& boxes = tree_.levels()[level];
    const Scratch<T> keys(queries_.rows * panel_width);
    Vec<T> totals[panel_vectors<T>]{};
    const Members members = filter(listed, [&](Index query) {
      if (level == 0 && homes_[query] == panel) {
        return false;
      }
      Vec<T> own[panel_vectors<T>]{};
      measure_boxes(step_, boxes, panel, queries_.slice(query, 1).data, own);
      DISCERN_UNROLL
      for (int v = 0; v < panel_vectors<T>; ++v) {
        own[v] = min(own[v], splat(std::numeric_limits<T>::max()));
        totals[v] += own[v];
      }
      store_keys(&keys[query * panel_width], own);
      return any_passes(own, judges_[query].limit);
    });
    if (members == Members{}) {
      return;
    }
    in_ascending_order(totals, 0, boxes.low.points(), std::numeric_limits<T>::max(), [&](Index lane, T /*total*/) {
      const Index node = panel * panel_width + lane;
      if (tree_.start(level, node) < tree_.start(level, node + 1)) {
        enter(level, node,
              filter(members, [&](Index query) { return keys[query * panel_width + lane] <= judges_[query].limit; }));
      }
    });
  }

  void enter(Index level, Index node, const Members& members) const {
    if (level > 0) {
      search(level - 1, node, members);
    } else {
      const Index begin = tree_.start(0, node);
      const Index end = tree_.start(0, node + 1);
      for (Index start = begin & -strip_points; start < end; start += strip_points) {
        for (Index first = 0; first < queries_.rows; first += group_queries) {
          scan_strip_together(step_, tree_.strips(), start, begin, end, queries_.slice(first, group_queries),
                              members[first / group_queries], judges_ + first);
        }
      }
    }
  }

  Step step_;
  const Tree<T>& tree_;
  RowOperand<T> queries_;
  Judge* judges_;
  Place homes_[most_queries];  ///< For each query, the panel of leaves around it.
};

/// Queries search alone, unless the first few show that each needs many leaves.
template <class Step, Real T, class Judge>
void search_tree(Target target, Step step, const Tree<T>& tree, const Rows<T>& queries, Judge* judges) {
  constexpr Index scouts = 4;
  constexpr Index work_worth_sharing = 16000;
  const Index top = std::ssize(tree.levels()) - 1;
  Index scouts_work = 0;
  for (Index first = 0, count = 1; first < queries.rows(); first += count) {
    const bool shared = first >= scouts && top > 0 && scouts_work > scouts * work_worth_sharing;
    count = shared ? std::min(SharedWalk<Step, T, Judge>::most_queries, queries.rows() - first) : 1;
    const T* values = row_of(queries, first).data();
    if (shared) {
      SharedWalk<Step, T, Judge>(step, tree, {values, count, queries.cols()}, judges + first).run();
    } else {
      search_nodes(step, tree, top, 0, values, judges[first]);
      scouts_work += first < scouts ? judges[first].work : 0;
    }
    for (Index query = first; query < first + count; ++query) {
      judges[query].finish(target, tree.strips());
    }
  }
}
