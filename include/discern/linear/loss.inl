// The losses of a block of rows along a line, with one row in each lane.

/// Sums over the lanes of a block, for a `LinePoint`.
struct LineSums {
  Vec<double> value;
  Vec<double> slope;
  Vec<double> curvature;
  Vec<double> reach;
};

DISCERN_INLINE LinePoint total_of(const LineSums& sums) {
  return {sum_of(sums.value), sum_of(sums.slope), sum_of(sums.curvature), max_of(sums.reach)};
}

/// Powers below e to this count as 0, so that no product of them is subnormal, which is slow.
inline constexpr double least_exponent = -200;

DISCERN_INLINE Vec<double> flushed_exp(Vec<double> x) { return select(x < least_exponent, Vec<double>{}, exp(x)); }

/// ln(1 + x), which keeps the digits of a small x. On separable data, such terms are the whole loss.
DISCERN_INLINE Vec<double> log_one_plus(Vec<double> x) { return select(abs(x) < 1e-5, x - 0.5 * x * x, log(1.0 + x)); }

DISCERN_INLINE void record_row_terms(const LossBlock& rows, Index i, Vec<double> value, Vec<double> slope,
                                     Vec<double> curvature, LineSums& sums) {
  const Vec<double> change = load(rows.changes + i);
  store(rows.slopes + i, slope);
  store(rows.curvatures + i, curvature);
  sums.value += value;
  sums.slope = fma(slope, change, sums.slope);
  sums.curvature = fma(curvature * change, change, sums.curvature);
}

inline LinePoint evaluate_loss(Target /*target*/, const MarginLoss loss, const LossBlock rows, double step) {
  LineSums sums{};
  const double half_softness = 0.5 / loss.stiffness;
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    const Vec<double> sign = load(rows.targets + i);
    const Vec<double> weight = load(rows.weights + i);
    const Vec<double> slack = 1.0 - sign * fma(load(rows.changes + i), splat(step), load(rows.scores + i));
    const Vec<double> anchor = loss.anchors == nullptr ? Vec<double>{} : load(loss.anchors + rows.first + i);
    const Vec<double> free = fma(slack, splat(loss.stiffness), anchor);
    const Vec<double> alpha = min(max(free, splat(loss.least)), splat(loss.most));
    const Vec<double> value = alpha * slack - (alpha - anchor) * (alpha - anchor) * half_softness;
    record_row_terms(rows, i, weight * value, -weight * sign * alpha,
                     select(alpha == free, weight * loss.stiffness, Vec<double>{}), sums);
  }
  return total_of(sums);
}

inline LinePoint evaluate_two_class_log_loss(Target /*target*/, const LogLoss loss, const LossBlock rows, double step) {
  LineSums sums{};
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    const Vec<double> sign = load(rows.targets + i);
    const Vec<double> weight = load(rows.weights + i) * loss.c;
    const Vec<double> change = load(rows.changes + i);
    const Vec<double> margin = sign * fma(change, splat(step), load(rows.scores + i));
    const Vec<double> odds = flushed_exp(-abs(margin));
    const Vec<double> likelier = 1.0 / (1.0 + odds);
    const Vec<double> wrong = select(margin > 0.0, odds * likelier, likelier);
    const Vec<double> curvature = weight * odds * likelier * likelier;
    record_row_terms(rows, i, weight * (log_one_plus(odds) + max(-margin, Vec<double>{})), -weight * sign * wrong,
                     curvature, sums);
    sums.reach = max(sums.reach, select(curvature > 0.0, abs(change), Vec<double>{}));
  }
  return total_of(sums);
}

/// Leaves e^(score - the row's largest) in `slopes`, but 0 for the row's own class, and their sum in `others`. That
/// keeps the digits of a probability near 1. `deficits` gets the largest score less that of the row's class.
inline void raise_rival_scores(const LossBlock& rows, double step, double* others, double* deficits) {
  const Index end = rows.outputs * design_block_rows;
  double largest[design_block_rows];
  std::fill_n(largest, design_block_rows, -infinity<double>);
  for (Index line = 0; line < end; line += design_block_rows) {
    for (Index i = 0; i < design_block_rows; i += lanes<double>) {
      const Vec<double> score = fma(load(rows.changes + line + i), splat(step), load(rows.scores + line + i));
      store(rows.slopes + line + i, score);
      store(largest + i, max(load(largest + i), score));
    }
  }
  for (Index i = 0; i < design_block_rows; ++i) {
    deficits[i] = largest[i] - std::exchange(rows.slopes[rows.own(i)], -infinity<double>);
    others[i] = 0;
  }
  for (Index line = 0; line < end; line += design_block_rows) {
    for (Index first = 0; first < design_block_rows; first += 5 * lanes<double>) {
      Vec<double> powers[5];
      DISCERN_UNROLL
      for (Index v = 0, i = first; v < 5; ++v, i += lanes<double>) {
        const Vec<double> gap = load(rows.slopes + line + i) - load(largest + i);
        powers[v] = select(gap < least_exponent, splat(-infinity<double>), gap * std::numbers::log2e);
      }
      raise_two<double>(powers);
      DISCERN_UNROLL
      for (Index v = 0, i = first; v < 5; ++v, i += lanes<double>) {
        store(rows.slopes + line + i, powers[v]);
        store(others + i, load(others + i) + powers[v]);
      }
    }
  }
}

inline LinePoint evaluate_softmax_loss(Target /*target*/, const LogLoss loss, const LossBlock rows, double step) {
  double others[design_block_rows];
  double deficits[design_block_rows];
  raise_rival_scores(rows, step, others, deficits);
  double own_changes[design_block_rows];
  for (Index i = 0; i < design_block_rows; ++i) {
    rows.slopes[rows.own(i)] = -others[i];
    own_changes[i] = rows.changes[rows.own(i)];
  }
  LineSums sums{};
  double inverses[design_block_rows];
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    const Vec<double> excess = (flushed_exp(-load(deficits + i)) - 1.0) + load(others + i);
    store(inverses + i, 1.0 / (1.0 + excess));
    sums.value = fma(load(rows.weights + i) * loss.c, log_one_plus(excess) + load(deficits + i), sums.value);
  }
  double means[design_block_rows]{};
  for (Index line = 0; line < rows.outputs * design_block_rows; line += design_block_rows) {
    for (Index i = 0; i < design_block_rows; i += lanes<double>) {
      const Vec<double> error = load(rows.slopes + line + i) * load(inverses + i);
      const Vec<double> slope = load(rows.weights + i) * loss.c * error;
      const Vec<double> curvature = abs(slope) * max(1.0 - abs(error), Vec<double>{});
      const Vec<double> change = load(rows.changes + line + i) - load(own_changes + i);
      store(rows.slopes + line + i, slope);
      store(rows.curvatures + line + i, curvature);
      store(means + i, fma(error, change, load(means + i)));
      sums.curvature = fma(slope * change, change, sums.curvature);
      sums.reach = max(sums.reach, select(curvature > 0.0, abs(change), Vec<double>{}));
    }
  }
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    const Vec<double> slope = load(rows.weights + i) * loss.c * load(means + i);
    sums.slope += slope;
    sums.curvature -= slope * load(means + i);
  }
  return total_of(sums);
}

inline LinePoint evaluate_loss(Target target, const LogLoss loss, const LossBlock rows, double step) {
  return rows.outputs == 1 ? evaluate_two_class_log_loss(target, loss, rows, step)
                           : evaluate_softmax_loss(target, loss, rows, step);
}

/// Multiplies each row's changes of score by the Hessian of its loss. For one output, `terms` are the curvatures. For
/// several they are a softmax's slopes: `c` times a row's weight times its probabilities, for all classes but its own.
template <Real T>
void apply_loss_hessian(Target /*target*/, const LossBlock rows, const T* terms, double c, T* changes) {
  if (rows.outputs == 1) {
    for (Index i = 0; i < design_block_rows; i += lanes<T>) {
      store(changes + i, load(changes + i) * load(terms + i));
    }
    return;
  }
  const Index end = rows.outputs * design_block_rows;
  T own[design_block_rows];  // Differences from it do not cancel when a probability is nearly 1.
  T weights[design_block_rows];
  for (Index i = 0; i < design_block_rows; ++i) {
    own[i] = changes[rows.own(i)];
    weights[i] = static_cast<T>(c * rows.weights[i]);
  }
  T sums[design_block_rows]{};
  for (Index line = 0; line < end; line += design_block_rows) {
    for (Index i = 0; i < design_block_rows; i += lanes<T>) {
      store(sums + i, fma(load(terms + line + i), load(changes + line + i) - load(own + i), load(sums + i)));
    }
  }
  T means[design_block_rows];
  for (Index i = 0; i < design_block_rows; i += lanes<T>) {
    store(means + i, select(load(weights + i) > T{0}, load(sums + i) / load(weights + i), Vec<T>{}));
  }
  for (Index line = 0; line < end; line += design_block_rows) {
    for (Index i = 0; i < design_block_rows; i += lanes<T>) {
      store(changes + line + i, load(terms + line + i) * (load(changes + line + i) - load(own + i) - load(means + i)));
    }
  }
  for (Index i = 0; i < design_block_rows; ++i) {
    changes[rows.own(i)] -= sums[i];
  }
}

/// Writes a block's `lines`, divided by `scale`, in float. Those too small to matter are 0: subnormal numbers are slow.
inline void narrow_loss_terms(Target target, const double* terms, Index lines, double scale, float* out) {
  double line[design_block_rows];
  for (Index first = 0; first < lines * design_block_rows; first += design_block_rows) {
    for (Index i = 0; i < design_block_rows; i += lanes<double>) {
      const Vec<double> term = load(terms + first + i) * (1 / scale);
      store(line + i, select(abs(term) < 1e-25, Vec<double>{}, term));
    }
    narrow_values(target, line, design_block_rows, out + first);
  }
}

/// Where a block's curvature is more than `fraction` away from `used`, writes the difference and brings `used` up to
/// date. Elsewhere it writes 0. A curvature below `least` times the row's weight counts as 0. Returns how many more
/// rows have moved than are then in use.
inline Index take_large_moves(Target /*target*/, const double* curvatures, double* used, double fraction,
                              const double* weights, double least, double* moves) {
  const Vec<double> one = splat(1.0);
  Vec<double> excess{};
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    const Vec<double> before = load(used + i);
    const Vec<double> after =
        select(load(curvatures + i) < least * load(weights + i), Vec<double>{}, load(curvatures + i));
    const auto large = abs(after - before) > fraction * before;
    store(moves + i, select(large, after - before, Vec<double>{}));
    const Vec<double> kept = select(large, after, before);
    store(used + i, kept);
    excess += select(large, one, Vec<double>{}) - select(kept > 0.0, one, Vec<double>{});
  }
  return static_cast<Index>(sum_of(excess));
}
