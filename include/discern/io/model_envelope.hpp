#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <discern/core/archive.hpp>
#include <discern/core/error.hpp>
#include <discern/io/replace_file.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <fstream>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

/// \file
/// What stands around the content of a model file: a signature, the format's version, the size and a checksum.

namespace discern::detail {

inline constexpr std::string_view model_signature = "\211discern";
inline constexpr std::uint32_t model_format_version = 1;

/// The CRC-32 of zip and PNG, eight bytes at a step. `crc` is that of the bytes before.
inline std::uint32_t crc32(std::string_view bytes, std::uint32_t crc = 0) {
  // Entry [n][b] is the remainder of the byte b with n zero bytes after it.
  static const auto remainders = [] {
    std::array<std::array<std::uint32_t, 256>, 8> table{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (auto& row : table) {
        for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ ((remainder & 1) * 0xEDB88320);
        row[byte] = remainder;
      }
    }
    return table;
  }();
  crc = ~crc;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = [&]<int... I>(std::integer_sequence<int, I...>) {
      return (remainders[7 - I][(word >> (8 * I)) & 255] ^ ...);
    }(std::make_integer_sequence<int, 8>{});
  }
  for (const unsigned char byte : bytes) crc = (crc >> 8) ^ remainders[0][(crc ^ byte) & 255];
  return ~crc;
}

/// The bytes that go before and after the content.
template <class = void>
std::pair<std::string, std::string> envelope_of(std::string_view content) {
  std::string head = concat(model_signature, bytes_of(model_format_version, Index{std::ssize(content)}));
  const std::uint32_t checksum = crc32(content, crc32(head));
  return {std::move(head), bytes_of(checksum)};
}

template <class = void>
void write_model_file(const std::filesystem::path& path, std::string_view content) {
  const auto [head, tail] = envelope_of(content);
  replace_file(path, {head, content, tail});
}

template <class = void>
void write_model_file(std::ostream& stream, std::string_view content) {
  const auto [head, tail] = envelope_of(content);
  for (const std::string_view piece : {std::string_view(head), content, std::string_view(tail)}) {
    stream.write(piece.data(), std::ssize(piece));
  }
  require(stream.flush().good(), "cannot write the model: the stream has failed");
}

/// The checked content of a model file.
struct ModelContent {
  std::string bytes;
  std::string name;  ///< Of its source, for errors.
};

/// Up to `size` bytes. Memory grows with what arrives, so a false size claims none.
inline std::string read_up_to(std::istream& stream, Index size, std::string_view name) {
  std::string bytes;
  while (std::ssize(bytes) < size && stream) {
    const Index held = std::ssize(bytes);
    bytes.resize(std::min(size, std::max<Index>(4 * held, 1 << 16)));
    stream.read(bytes.data() + held, std::ssize(bytes) - held);
    bytes.resize(held + stream.gcount());
  }
  require(!stream.bad(), "cannot read ", name);
  return bytes;
}

/// Reads one model, and leaves the stream just after it.
template <class = void>
ModelContent read_model_file(std::istream& stream, std::string name = "the stream") {
  const std::string signature = read_up_to(stream, std::ssize(model_signature), name);
  require(!signature.empty(), name, " is empty");
  require(!signature.starts_with("svm_type"), name, " is a LIBSVM model: open it with read_libsvm_model");
  require(model_signature.starts_with(signature), name, " is not a discern model");
  const auto take = [&](Index size) {
    std::string bytes = read_up_to(stream, size, name);
    require(std::ssize(bytes) == size, name, " is cut short or damaged: it ends before the model does");
    return bytes;
  };
  const auto version = Reader(take(4), name).get<std::uint32_t>();
  require(version <= model_format_version, name, " has format version ", version, ", but this discern reads up to ",
          model_format_version, ": a newer one saved it, unless it is damaged");
  std::string content = take(Reader(take(8), name).between(Index{0}, most_of<Index>, "its size"));
  require(version > 0 && take(4) == envelope_of(content).second, name, " is damaged: its checksum is wrong");
  return {std::move(content), std::move(name)};
}

template <class = void>
ModelContent read_model_file(const std::filesystem::path& path) {
  std::ifstream file = open_to_read(path);
  ModelContent content = read_model_file(file, path.string());
  require(file.peek() == std::ifstream::traits_type::eof(), content.name, " is damaged: more bytes follow the model");
  return content;
}

}  // namespace discern::detail
