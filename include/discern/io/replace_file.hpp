#pragma once

#include <cerrno>
#include <cstdio>
#include <discern/core/error.hpp>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <random>
#include <string_view>
#include <system_error>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace discern::detail {

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Throws a `std::system_error` with the reason that the last C call gave.
inline void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

inline OpenFile open_file(const std::filesystem::path& path, const char* mode) {
  OpenFile file(std::fopen(path.string().c_str(), mode));
  check_call(file != nullptr);
  return file;
}

inline void write_pieces(std::FILE* file, std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    check_call(std::fwrite(piece.data(), 1, piece.size(), file) == piece.size());
  }
  check_call(std::fflush(file) == 0);
}

/// Makes the pieces, one after another, the content of `path`. Whatever happens, even a crash, the path holds either
/// its old content or all of the new: they go to a file beside it, which then takes its name.
///
/// A link is followed, and an old file keeps its permissions. A pipe or a device is written directly.
template <class = void>
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces) {
  namespace fs = std::filesystem;
  fs::path draft;
  try {
    const fs::file_status old = fs::status(path);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      write_pieces(open_file(path, "wb").get(), pieces);
      return;
    }
    fs::path target = path;
    while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
    if (fs::exists(old)) open_file(target, "ab");  // A rename would not mind that the file is write-protected.

    std::random_device random;
    const fs::path name = target.parent_path() / concat(".discern-", random(), "-", random(), ".tmp");
    OpenFile file = open_file(name, "wbx");
    draft = name;
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    write_pieces(file.get(), pieces);
#if __has_include(<unistd.h>)
    check_call(::fsync(::fileno(file.get())) == 0 || errno == EINVAL);
#endif
    check_call(std::fclose(file.release()) == 0);
    fs::rename(draft, target);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    fail("cannot write ", path.string(), ": ", error.code().message());
  }
}

}  // namespace discern::detail
