// From dot products and distances to kernel values, and from those to weighted sums.

/// The dot products of a sparse row with P panels: only the row's entries cost anything.
template <int P, Real T>
DISCERN_INLINE void fill_sparse_strip(const AnyRow<T> row, const PanelOperand<T> points, T* out) {
  Vec<T> sums[1][P * panel_vectors<T>] = {};
  for (Index k = 0; k < row.size; ++k) {
    const PanelOperand<T> feature{points.data + row.columns[k] * panel_width, P, 1, points.panel_stride};
    add_tile(Dot{}, RowOperand<T>{row.values + k, 1, 1}, feature, sums);
  }
  DISCERN_UNROLL
  for (int v = 0; v < P * panel_vectors<T>; ++v) {
    store(out + v * lanes<T>, sums[0][v]);
  }
}

template <Real T>
void fill_sparse_tiles(Target /*target*/, std::span<const AnyRow<T>> rows, PanelOperand<T> points, TileOutput<T> out) {
  constexpr int wide = lone_row_panels<T>;
  for (Index panel = 0; panel < points.panels;) {
    const Index width = panel + wide <= points.panels ? wide : 1;
    T* to = out.data + panel * panel_width;
    for (const AnyRow<T>& row : rows) {
      if (width == wide) {
        fill_sparse_strip<wide>(row, points.slice(panel, wide), to);
      } else {
        fill_sparse_strip<1>(row, points.slice(panel, 1), to);
      }
      to += out.row_stride;
    }
    panel += width;
  }
}

template <Real T>
DISCERN_INLINE Vec<T> rbf_exponents(const KernelArguments<T>& arguments, Index i) {
  return fma(load(arguments.sums + i), splat(arguments.slope), load(arguments.shifts + i) + arguments.shift);
}

template <Real T>
void write_rbf_exponents(Target /*target*/, const KernelArguments<T> arguments, Index count, T* out) {
  for (Index i = 0; i < count; i += lanes<T>) {
    store(out + i, rbf_exponents(arguments, i));
  }
}

template <int V, Real T>
DISCERN_INLINE void finish_rbf_strip(const KernelArguments<T> arguments, Index first, T* out) {
  Vec<T> x[V];
  DISCERN_UNROLL
  for (int v = 0; v < V; ++v) {
    x[v] = rbf_exponents(arguments, first + v * lanes<T>);
  }
  raise_two<T>(x);
  DISCERN_UNROLL
  for (int v = 0; v < V; ++v) {
    store(out + first + v * lanes<T>, x[v]);
  }
}

/// Writes the formula's outer function of `count` arguments, a whole number of panels. For RBF that is 2^argument.
template <Real T>
void finish_kernel_row(Target /*target*/, const KernelFormula& formula, const KernelArguments<T> arguments, Index count,
                       T* out) {
  Index i = 0;
  if (formula.kind == KernelFormula::Kind::rbf) {
    for (; i + 4 * lanes<T> <= count; i += 4 * lanes<T>) {
      finish_rbf_strip<4>(arguments, i, out);
    }
    for (; 4 * lanes<T> > panel_width && i < count; i += lanes<T>) {
      finish_rbf_strip<1>(arguments, i, out);
    }
    return;
  }
  const bool sigmoid = formula.kind == KernelFormula::Kind::sigmoid;
  const auto degree = static_cast<unsigned>(formula.degree);
  for (; i < count; i += lanes<T>) {
    const Vec<T> base = fma(load(arguments.sums + i), splat(arguments.slope), splat(arguments.shift));
    Vec<T> value = sigmoid ? tanh(base) : base;
    for (unsigned bit = std::bit_floor(degree) / 2; bit > 0; bit /= 2) {
      value = (degree & bit) != 0 ? value * value * base : value * value;
    }
    store(out + i, value);
  }
}

template <int V, Real T>
DISCERN_INLINE void add_weighted_strip(std::span<const T* const> rows, const T* weights, Index first, double* totals) {
  Vec<T> sums[V] = {};
  for (std::size_t r = 0; r < rows.size(); ++r) {
    DISCERN_UNROLL
    for (int v = 0; v < V; ++v) {
      sums[v] = fma(splat(weights[r]), load(rows[r] + first + v * lanes<T>), sums[v]);
    }
  }
  T narrow[V * lanes<T>];
  DISCERN_UNROLL
  for (int v = 0; v < V; ++v) {
    store(narrow + v * lanes<T>, sums[v]);
  }
  for (int i = 0; i < V * lanes<T>; i += lanes<double>) {
    store(totals + first + i, load(totals + first + i) + load_doubles(narrow + i));
  }
}

/// Adds the weighted sum of `rows` to `totals`. `count` is a whole number of panels.
template <Real T>
void add_weighted_rows(Target /*target*/, std::span<const T* const> rows, const T* weights, Index count,
                       double* totals) {
  Index first = 0;
  for (; first + 8 * lanes<T> <= count; first += 8 * lanes<T>) {
    add_weighted_strip<8>(rows, weights, first, totals);
  }
  for (; first < count; first += lanes<T>) {
    add_weighted_strip<1>(rows, weights, first, totals);
  }
}

/// Packs the first `count` rows, at most a panel, as `gather_panels` does.
template <Real T>
void pack_kernel_panel(Target /*target*/, const Rows<T>& rows, Index count, T* panel) {
  Index positions[panel_width];
  std::iota(positions, positions + panel_width, 0);
  gather_panels(rows, std::span(positions, count), panel);
}
