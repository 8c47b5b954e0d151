// Counts what the calling thread allocates, by standing in for glibc's malloc. That sees Eigen's allocations too.
// Sanitizers bring their own malloc, so there, and on other C libraries, the checks that need this are left out.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdlib>

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SUPPORT_SANITIZED
#endif
#endif

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(SUPPORT_SANITIZED)
#define SUPPORT_COUNTS_ALLOCATIONS

namespace support {

inline thread_local std::size_t bytes_allocated = 0;
/// Counts down with each allocation on this thread. The one that brings it to 0 fails.
inline thread_local volatile long allocations_to_failure = 0;

inline bool admit_allocation(std::size_t size) {
  bytes_allocated += size;
  allocations_to_failure = allocations_to_failure - 1;
  return allocations_to_failure != 0;
}

/// The bytes that `call()` asks for on this thread, whether or not it frees them.
template <class Call>
std::size_t bytes_allocated_by(const Call& call) {
  const std::size_t before = *static_cast<volatile std::size_t*>(&bytes_allocated);
  call();
  return *static_cast<volatile std::size_t*>(&bytes_allocated) - before;
}

}  // namespace support

// NOLINTBEGIN(readability-identifier-naming, misc-definitions-in-headers)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

[[gnu::weak]] void* malloc(std::size_t size) noexcept {
  return support::admit_allocation(size) ? __libc_malloc(size) : nullptr;
}
[[gnu::weak]] void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return support::admit_allocation(size) ? __libc_memalign(alignment, size) : nullptr;
}
[[gnu::weak]] int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = support::admit_allocation(size) ? __libc_memalign(alignment, size) : nullptr;
  return *memory == nullptr ? ENOMEM : 0;
}
}
// NOLINTEND(readability-identifier-naming, misc-definitions-in-headers)

#endif
