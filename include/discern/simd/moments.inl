// The inner loops of class moments.

/// Adds weight (x - shift) to `first` and, unless it is null, weight (x - shift)^2 to `second`.
template <Real T>
void add_shifted_row(Target /*target*/, const T* x, const double* shift, Index features, double weight, double* first,
                     double* second) {
  Index j = 0;
  for (; j + lanes<double> <= features; j += lanes<double>) {
    const auto difference = load_doubles(x + j) - load(shift + j);
    const auto weighted = difference * weight;
    store(first + j, load(first + j) + weighted);
    if (second != nullptr) {
      store(second + j, fma(weighted, difference, load(second + j)));
    }
  }
  for (; j < features; ++j) {
    const double difference = x[j] - shift[j];
    first[j] += difference * weight;
    if (second != nullptr) {
      second[j] = fma(difference * weight, difference, second[j]);
    }
  }
}

/// Writes (x - mean) scales factor across panels that lie `panel_stride` apart, with the features in the lanes.
template <Real T>
void pack_scaled_row(Target /*target*/, const T* __restrict x, const double* __restrict mean,
                     const double* __restrict scales, Index features, double factor, T* __restrict out,
                     Index panel_stride) {
  Index j = 0;
  for (; j + panel_width <= features; j += panel_width, out += panel_stride) {
    for (Index lane = 0; lane < panel_width; ++lane) {
      out[lane] = static_cast<T>((x[j + lane] - mean[j + lane]) * scales[j + lane] * factor);
    }
  }
  for (; j < features; ++j) {
    out[j % panel_width] = static_cast<T>((x[j] - mean[j]) * scales[j] * factor);
  }
}

/// Adds the dot products of the points with each other to `lower`, a row-major square as wide as the panels. It fills
/// the 16 x 16 blocks on and below the diagonal.
template <Real T>
void add_lower_products(Target target, const PanelOperand<T>& points, double* lower) {
  const Index width = points.panels * panel_width;
  // A panel's lanes are the tiles' rows. Three panels of them, transposed, make a whole number of tiles.
  constexpr Index group = 3;
  const ScratchRows<T> rows(points.features, group * panel_width);
  const ScratchRows<T> products(group * panel_width, width);
  for (Index first = 0; first < points.panels; first += group) {
    const Index count = std::min(group, points.panels - first);
    for (Index feature = 0; feature < points.features; ++feature) {
      for (Index panel = 0; panel < count; ++panel) {
        std::memcpy(rows.row(feature) + panel * panel_width,
                    points.slice(first + panel, 1).data + feature * points.feature_stride, panel_width * sizeof(T));
      }
    }
    const RowOperand<T> transposed{rows.data(), count * panel_width, 1, group * panel_width};
    fill_tiles(target, Dot{}, transposed, points.slice(0, first + count), TileOutput<T>{products.data(), width});
    for (Index row = 0; row < count * panel_width; ++row) {
      double* sums = lower + (first * panel_width + row) * width;
      for (Index j = 0; j < (first + row / panel_width + 1) * panel_width; j += lanes<double>) {
        store(sums + j, load(sums + j) + load_doubles(products.row(row) + j));
      }
    }
  }
}
