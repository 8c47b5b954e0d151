#pragma once

#include <cmath>
#include <discern/core/error.hpp>
#include <discern/io/libsvm_machines.hpp>
#include <discern/io/replace_file.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

namespace discern::detail {

/// A label as LIBSVM has it.
template <Printable Label>
int libsvm_label(const Label& label) {
  std::optional<double> number;
  if constexpr (std::is_convertible_v<const Label&, std::string_view>) {
    number = parse_number<double>(label);
  } else {
    number = static_cast<double>(label);
  }
  if (!number || *number != std::trunc(*number) || std::abs(*number) > std::numeric_limits<int>::max()) {
    fail("the label ", excerpt(concat(label)), " is not an int, as LIBSVM's are. Fit the model on numbered labels");
  }
  return static_cast<int>(*number);
}

template <Real T>
std::string libsvm_header_text(const LibsvmHeader& header, const Machines<T>& machines) {
  std::string text = "svm_type c_svc\n";
  const auto line = [&](std::string_view key, const auto& values) {
    text += key;
    for (const auto& value : values) text += concat(' ', value);
    text += '\n';
  };
  if (const std::optional<KernelFormula>& formula = header.formula) {
    text += concat("kernel_type ", libsvm_kernel_names[static_cast<int>(formula->kind)], '\n');
    if (formula->kind == KernelFormula::Kind::polynomial) text += concat("degree ", formula->degree, '\n');
    if (formula->kind != KernelFormula::Kind::linear) text += concat("gamma ", formula->gamma, '\n');
    if (!formula->ignores_shifts()) text += concat("coef0 ", formula->offset, '\n');
  } else {
    text += "kernel_type precomputed\n";
  }
  text += concat("nr_class ", header.size(), "\ntotal_sv ", machines.starts.back(), '\n');
  std::vector<double> rho;
  for (const auto [one, other] : class_pairs(header.size())) {
    rho.push_back(0 - header.sign(one, other) * machines.biases[header.machine(one, other)]);
  }
  line("rho", rho);
  line("label", header.labels);
  if (!header.prob_a.empty()) {
    line("probA", header.prob_a);
    line("probB", header.prob_b);
  }
  std::vector<Index> counts;
  for (const int label : header.classes) counts.push_back(machines.starts[label + 1] - machines.starts[label]);
  line("nr_sv", counts);
  return text + "SV\n";
}

/// Column 0 gets the index `first_index`. Every number is written so that it reads back the same as a double.
template <Real T>
void write_libsvm_machines(const LibsvmHeader& header, const Machines<T>& machines, int first_index,
                           const std::filesystem::path& path) {
  std::string text = libsvm_header_text(header, machines);
  const auto add = [&](const auto&... parts) { (append(text, parts), ...); };
  for (int own = 0; own < header.size(); ++own) {
    const int label = header.classes[own];
    for (Index vector = machines.starts[label]; vector < machines.starts[label + 1]; ++vector) {
      for (int rival = 0; rival < header.size(); ++rival) {
        if (rival == own) continue;
        add(header.sign(own, rival) * machines.coefficients(header.coefficient_row(own, rival), vector) + 0.0, ' ');
      }
      if (header.formula) {
        machines.vectors[vector].for_each_entry(
            [&](Index column, double value) { add(column + first_index, ':', value, ' '); });
      } else {
        add("0:", machines.rows[vector] + first_index, ' ');
      }
      add('\n');
    }
  }
  replace_file(path, {text});
}

}  // namespace discern::detail
