#pragma once

#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace discern::detail {

/// A file, a pipe or bytes in memory, from which passes start. A pipe gives only one.
class TextSource {
 public:
  explicit TextSource(const std::filesystem::path& path, std::size_t block_size = TextReader::default_block_size)
      : path_(path), block_size_(block_size), first_(std::in_place, path, block_size) {
    std::error_code unknown;
    is_regular_ = std::filesystem::is_regular_file(path, unknown);
  }

  TextSource(const std::string& name, std::string bytes, std::size_t block_size = TextReader::default_block_size)
      : path_(name), block_size_(block_size), bytes_(std::make_shared<const std::string>(std::move(bytes))) {}

  [[nodiscard]] std::string name() const { return path_.string(); }
  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] bool can_repeat() const { return is_regular_ || bytes_; }

  /// The first lines, until the next pass starts.
  std::string_view top() {
    if (!first_) first_ = start_pass();
    return first_->top();
  }

  TextReader start_pass() {
    if (first_) return *std::exchange(first_, std::nullopt);
    require(can_repeat(), name(),
            " is a pipe, which can be read only once, but this takes another pass. Save it as a file");
    return bytes_ ? TextReader(name(), bytes_, block_size_) : TextReader(path_, block_size_);
  }

  /// Takes a pipe's text into memory.
  void make_repeatable() {
    if (can_repeat()) return;
    std::string bytes;
    for (TextReader reader = start_pass();; reader.advance(reader.lines().size())) {
      bytes += reader.lines();
      if (reader.at_end()) break;
    }
    bytes_ = std::make_shared<const std::string>(std::move(bytes));
  }

 private:
  std::filesystem::path path_;
  std::size_t block_size_;
  bool is_regular_ = false;
  std::optional<TextReader> first_;  ///< Open, and not used yet.
  std::shared_ptr<const std::string> bytes_;
};

}  // namespace discern::detail
