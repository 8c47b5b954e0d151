// Scores of dense rows. Each row is centred first, so that far-off features keep their digits.

template <Real T>
void center_rows(Target /*target*/, const T* rows, Index count, const T* center, Index features, T* out) {
  for (Index row = 0; row < count; ++row, rows += features, out += features) {
    Index j = 0;
    for (; j + lanes<T> <= features; j += lanes<T>) {
      store(out + j, load(rows + j) - load(center + j));
    }
    for (; j < features; ++j) {
      out[j] = rows[j] - center[j];
    }
  }
}

/// weights . (x - center), for a model with one hyperplane, which would leave a tile's lanes empty.
template <Real T>
T centered_dot(Target /*target*/, const T* x, const T* center, const T* weights, Index features) {
  Vec<T> sums[2]{};
  Index j = 0;
  for (; j + 2 * lanes<T> <= features; j += 2 * lanes<T>) {
    DISCERN_UNROLL
    for (int v = 0; v < 2; ++v) {
      const Index at = j + v * lanes<T>;
      sums[v] = fma(load(x + at) - load(center + at), load(weights + at), sums[v]);
    }
  }
  T sum = sum_of(sums[0] + sums[1]);
  for (; j < features; ++j) {
    sum = fma(x[j] - center[j], weights[j], sum);
  }
  return sum;
}

/// The position of the first largest of at least a vector of scores, or -1 if one is NaN.
template <Real T>
int first_largest_score(Target /*target*/, const T* scores, Index count) {
  const Index last = count - lanes<T>;
  Vec<T> largest = load(scores + last);
  auto ordered = largest >= -infinity<T>;
  for (Index j = 0; j < last; j += lanes<T>) {
    largest = max(largest, load(scores + j));
    ordered &= load(scores + j) >= -infinity<T>;
  }
  const Vec<T> wanted = fold_lanes<Fold::max>(largest);
  for (Index j = 0; bits_of(~ordered) == 0; j = std::min(j + lanes<T>, last)) {
    if (const unsigned equal = bits_of(load(scores + j) == wanted); equal != 0) {
      return static_cast<int>(j) + std::countr_zero(equal);
    }
  }
  return -1;
}
