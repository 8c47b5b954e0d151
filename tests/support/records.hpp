// Records of model files, without the file around them.
#pragma once

#include <discern/core/model.hpp>
#include <string>
#include <utility>

#include "support/catch.hpp"

namespace support {

/// The model that a record's bytes give, in place of `like`.
template <class S, class Label>
discern::ClassifierModel<S, Label> from_record(const std::string& bytes,
                                               const discern::ClassifierModel<S, Label>& like) {
  discern::Reader in(bytes, "the record");
  S scorer = in.record<S>({like.features(), std::ssize(like.classes())});
  in.expect(in.remaining() == 0, "bytes are left");
  return {std::move(scorer), like.classes(), like.features()};
}

std::string record_of(const auto& model) {
  discern::Writer out;
  out.record(model);
  return std::move(out).bytes();
}

/// Writes a part, and reads it back as if it had the given shape.
template <class Part>
Part reopened(const Part& part, discern::Shape shape) {
  return discern::Reader(record_of(part), "the record").template record<Part>(shape);
}

/// Checks that the scores come back bit for bit, and that another shape is refused. Returns the model that was read.
template <class Fitted, class Queries>
Fitted check_record(const Fitted& model, const Queries& Q) {
  const std::string bytes = record_of(model);
  Fitted read = from_record(bytes, model);
  CHECK((read.scores(Q) == model.scores(Q)));
  CHECK((record_of(read) == bytes));
  CHECK_THROWS_WITH(from_record(bytes.substr(0, bytes.size() - 1), model), mentions("damaged"));
  for (const auto& [features, classes] : {discern::Shape{1, 0}, discern::Shape{0, 2}}) {
    auto labels = model.classes();
    labels.resize(labels.size() + classes);
    CHECK_THROWS_WITH(from_record(bytes, Fitted(model, labels, model.features() + features)), mentions("damaged"));
  }
  return read;
}

}  // namespace support
