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

/// e^x for x <= 0. Results too small to matter are 0, so that no product of them is subnormal, which is slow.
DISCERN_INLINE Vec<double> flushed_exp(Vec<double> x) { return select(x < -200.0, Vec<double>{}, exp(x)); }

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

/// Each row's value in the line of its own class. Differences from it do not cancel when a probability is nearly 1.
DISCERN_INLINE Vec<double> of_own_class(const double* lines, Index classes, Vec<double> label) {
  Vec<double> own{};
  for (Index k = 0; k < classes; ++k) {
    own = select(label == static_cast<double>(k), load(lines + k * design_block_rows), own);
  }
  return own;
}

inline LinePoint evaluate_softmax_loss(Target /*target*/, const LogLoss loss, const LossBlock rows, double step) {
  LineSums sums{};
  const Index end = rows.outputs * design_block_rows;
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    const Vec<double> label = load(rows.targets + i);
    const Vec<double> weight = load(rows.weights + i) * loss.c;
    Vec<double> largest = splat(-infinity<double>);
    for (Index at = i; at < end; at += design_block_rows) {
      const Vec<double> score = fma(load(rows.changes + at), splat(step), load(rows.scores + at));
      store(rows.slopes + at, score);
      largest = max(largest, score);
    }
    const Vec<double> deficit = largest - of_own_class(rows.slopes + i, rows.outputs, label);
    Vec<double> others{};
    for (Index k = 0, at = i; at < end; ++k, at += design_block_rows) {
      const Vec<double> power = flushed_exp(load(rows.slopes + at) - largest);
      store(rows.slopes + at, power);
      others += select(label == static_cast<double>(k), Vec<double>{}, power);
    }
    const Vec<double> excess = (flushed_exp(-deficit) - 1.0) + others;
    const Vec<double> inverse = 1.0 / (1.0 + excess);
    const Vec<double> own_change = of_own_class(rows.changes + i, rows.outputs, label);
    Vec<double> mean{};
    Vec<double> square{};
    for (Index k = 0, at = i; at < end; ++k, at += design_block_rows) {
      const Vec<double> error = select(label == static_cast<double>(k), -others, load(rows.slopes + at)) * inverse;
      const Vec<double> change = load(rows.changes + at) - own_change;
      const Vec<double> curvature = weight * abs(error) * max(1.0 - abs(error), Vec<double>{});
      store(rows.slopes + at, weight * error);
      store(rows.curvatures + at, curvature);
      mean = fma(error, change, mean);
      square = fma(error * change, change, square);
      sums.reach = max(sums.reach, select(curvature > 0.0, abs(change), Vec<double>{}));
    }
    sums.value = fma(weight, log_one_plus(excess) + deficit, sums.value);
    sums.slope = fma(weight, mean, sums.slope);
    sums.curvature = fma(weight, square - mean * mean, sums.curvature);
  }
  return total_of(sums);
}

inline LinePoint evaluate_loss(Target target, const LogLoss loss, const LossBlock rows, double step) {
  return rows.outputs == 1 ? evaluate_two_class_log_loss(target, loss, rows, step)
                           : evaluate_softmax_loss(target, loss, rows, step);
}

/// Multiplies each row's changes of score by the Hessian of its loss. With several outputs that loss is the softmax's,
/// and a row's slopes are its weight times its probabilities, for all classes but its own.
inline void apply_loss_hessian(Target /*target*/, const LossBlock rows, double c, double* changes) {
  const Index end = rows.outputs * design_block_rows;
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    if (rows.outputs == 1) {
      store(changes + i, load(changes + i) * load(rows.curvatures + i));
      continue;
    }
    const Vec<double> label = load(rows.targets + i);
    const Vec<double> weight = load(rows.weights + i) * c;
    const Vec<double> own = of_own_class(changes + i, rows.outputs, label);
    Vec<double> sum{};
    for (Index at = i; at < end; at += design_block_rows) {
      sum = fma(load(rows.slopes + at), load(changes + at) - own, sum);
    }
    const Vec<double> mean = select(weight > 0.0, sum / weight, Vec<double>{});
    for (Index k = 0, at = i; at < end; ++k, at += design_block_rows) {
      const Vec<double> share = load(rows.slopes + at) + select(label == static_cast<double>(k), weight, Vec<double>{});
      store(changes + at, share * (load(changes + at) - own - mean));
    }
  }
}

/// Where a block's curvature is more than `fraction` away from `used`, writes the difference and brings `used` up to
/// date. Elsewhere it writes 0. A curvature below `least` times the row's weight counts as 0.
inline void take_large_moves(Target /*target*/, const double* curvatures, double* used, double fraction,
                             const double* weights, double least, double* moves) {
  for (Index i = 0; i < design_block_rows; i += lanes<double>) {
    const Vec<double> before = load(used + i);
    const Vec<double> after =
        select(load(curvatures + i) < least * load(weights + i), Vec<double>{}, load(curvatures + i));
    const auto large = abs(after - before) > fraction * before;
    store(moves + i, select(large, after - before, Vec<double>{}));
    store(used + i, select(large, after, before));
  }
}
