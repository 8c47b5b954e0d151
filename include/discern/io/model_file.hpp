#pragma once

#include <concepts>
#include <discern/core/archive.hpp>
#include <discern/core/model.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/model_envelope.hpp>
#include <discern/io/model_header.hpp>
#include <filesystem>
#include <istream>
#include <ostream>
#include <string>
#include <utility>

/// \file
/// Saving and loading. docs/model-format.md describes the file.

namespace discern {

/// A path, or a stream that is open in binary mode.
template <class Place>
concept ModelDestination =
    std::convertible_to<Place, std::filesystem::path> || std::derived_from<std::remove_cvref_t<Place>, std::ostream>;
template <class Place>
concept ModelSource =
    std::convertible_to<Place, std::filesystem::path> || std::derived_from<std::remove_cvref_t<Place>, std::istream>;

/// A classifier, clustering or step whose policies are all built in, and whose labels, if any, have a text.
template <class M>
concept SavableModel = Savable<M> && (!requires { typename M::Label; } || SavableLabel<typename M::Label>);

namespace detail {

template <class M>
ModelHeader header_of(const M& model, const Columns& columns) {
  ModelHeader header{
      .scalar = std::string(scalar_name<typename M::Scalar>), .features = model.features(), .columns = columns};
  if constexpr (requires { typename M::Label; }) header.set_labels(model.classes());
  header.check_columns();
  return header;
}

template <class Part>
std::string content_of(const ModelHeader& header, const Part& part) {
  Writer out;
  out.put(header);
  out.record(part);
  return std::move(out).bytes();
}

/// The file's one record, which is all that follows the header.
template <class Part>
Part last_record(Reader& in, const ModelHeader& header) {
  Part part = in.record<Part>(header.shape());
  in.expect(in.remaining() == 0, "more bytes follow its last part");
  return part;
}

template <class S, class Label>
S scorer_type_of(const ClassifierModel<S, Label>& model);

}  // namespace detail

/// Saves a model, so that its scores come back bit for bit. A file is replaced only once the new one is whole.
///
/// With `columns`, such as `columns_of(dataset)`, the tool and `AnyClassifier::columns()` can match a file's columns to
/// the model's by name.
template <SavableModel M>
void save(const M& model, ModelDestination auto&& destination, const Columns& columns = {}) {
  detail::write_model_file(destination, detail::content_of(detail::header_of(model, columns), model));
}

/// Loads a model of a known type, such as `Model<Svm<>, double, std::string>`. Any other in the file is an error.
template <SavableModel M>
[[nodiscard]] M load(ModelSource auto&& source) {
  using detail::require;
  const detail::ModelContent content = detail::read_model_file(source);
  Reader in(content.bytes, content.name);
  const auto header = detail::ModelHeader::read(in);
  constexpr bool labelled = requires { typename M::Label; };
  require(header.labels.empty() != labelled, content.name, " holds ", detail::excerpt(in.peek<std::string>()),
          labelled ? ", which is no classifier" : ", a classifier, which the requested type is not");
  require(header.scalar == detail::scalar_name<typename M::Scalar>, content.name, " holds a ", header.scalar,
          " model, but the requested type is a ", detail::scalar_name<typename M::Scalar>, " one");
  if constexpr (labelled) {
    auto classes = header.labels_as<typename M::Label>(content.name);
    using S = decltype(detail::scorer_type_of(std::declval<M>()));
    return M(detail::last_record<S>(in, header), std::move(classes), header.features);
  } else {
    return detail::last_record<M>(in, header);
  }
}

}  // namespace discern
