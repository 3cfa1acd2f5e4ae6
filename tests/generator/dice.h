#pragma once

#include <random>
#include <vector>

namespace test {

// Choices that a seed repeats.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class Item>
  Item any_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937 random_;
};

}  // namespace test
