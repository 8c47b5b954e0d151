// What several commands print in the same way.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "figures.hpp"
#include "fitting.hpp"
#include "table.hpp"

namespace tool {

using Json = nlohmann::ordered_json;

void print(const std::string& text);
void print(const Json& json);

Json json_of(const Confusion& confusion);
std::string text_of(Confusion confusion);

/// The keys that say what was judged, and how.
Json json_of(const Table& table, const Judging& judging);

/// The `results` and `failures`. `describe` gives the keys that come first in each.
Json json_of(const std::vector<Standing>& standings, discern::Measure measure, Json (*describe)(const Standing&));

/// Such as "150 rows, 4 features, 3 classes of 'species', 5-fold cross-validation".
std::string headline(const Table& table, const Judging& judging);

std::string score_text(double score, discern::Measure measure);

/// A table of the standings, and a line for each failure.
std::string text_of(const std::vector<Standing>& standings, discern::Measure measure, bool with_times);

}  // namespace tool
