#pragma once

#include <cstddef>
#include <discern/core/matrix.hpp>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace discern::detail {

inline constexpr std::size_t page_bytes = 4096;
inline constexpr std::size_t large_array_bytes = std::size_t{4} << 20;

/// Spares a large, fresh array most of its page faults. It is only advice: a refusal changes nothing but the speed.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= large_array_bytes && std::align(page_bytes, page_bytes, memory, bytes) != nullptr) {
    madvise(memory, bytes - bytes % page_bytes, MADV_HUGEPAGE);
  }
#endif
}

/// Allocates on cache lines, and leaves numbers uninitialised so that the thread which fills a page also faults it in.
template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
    prefer_huge_pages(memory, count * sizeof(T));
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count)); }

  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator&) const = default;

 private:
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= large_array_bytes ? page_bytes : 64};
  }
};

/// An array for bulk numbers. Unlike a plain vector, `Buffer<T>(n)` does not zero them.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

/// The buffers that one thread lends to its `Scratch` objects, one for each depth of nesting.
struct ScratchStack {
  std::vector<Buffer<std::byte>> buffers;
  std::size_t depth = 0;

  static ScratchStack& of_this_thread() {
    thread_local ScratchStack stack;
    return stack;
  }
};

/// Uninitialised working memory for the current scope.
///
/// The thread keeps the memory, so a call that is repeated allocates nothing. That suits blocks; anything that grows
/// with the training rows belongs in a `Buffer`.
template <class T>
  requires std::is_trivially_destructible_v<T>
class Scratch {
 public:
  explicit Scratch(Index count) : stack_(ScratchStack::of_this_thread()), count_(static_cast<std::size_t>(count)) {
    if (stack_.depth == stack_.buffers.size()) {
      stack_.buffers.emplace_back();
    }
    auto& buffer = stack_.buffers[stack_.depth];
    if (buffer.size() < count_ * sizeof(T)) {
      buffer = Buffer<std::byte>(count_ * sizeof(T));
    }
    data_ = reinterpret_cast<T*>(buffer.data());
    ++stack_.depth;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { --stack_.depth; }

  T* data() const { return data_; }
  T& operator[](Index position) const { return data_[position]; }
  std::span<T> span() const { return {data_, count_}; }

 private:
  ScratchStack& stack_;
  std::size_t count_;
  T* data_ = nullptr;
};

/// A row-major matrix in scratch memory.
template <class T>
class ScratchRows {
 public:
  ScratchRows(Index rows, Index cols) : memory_(rows * cols), rows_(rows), cols_(cols) {}

  T* data() const { return memory_.data(); }
  T* row(Index row) const { return data() + row * cols_; }
  OutputRows<T> output() const { return {data(), rows_, cols_}; }
  Rows<T> input() const { return {data(), rows_, cols_}; }

 private:
  Scratch<T> memory_;
  Index rows_;
  Index cols_;
};

}  // namespace discern::detail
