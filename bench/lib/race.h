#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace gradscope::bench {

/// Microseconds per call.
struct RaceResult {
  double ours;
  double peer;
};

/// Times two ways of doing one job in alternating rounds, so that a busy machine slows both alike, and gives each
/// one's median round. Both are called equally often.
inline RaceResult race(const std::function<void()>& ours, const std::function<void()>& peer) {
  constexpr int kRounds = 21;
  constexpr int kCallsPerRound = 20;
  const auto time_round = [](const std::function<void()>& job) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCallsPerRound; ++call) job();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / kCallsPerRound;
  };
  const auto median = [](std::vector<double>& times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
  };

  std::vector<double> our_times;
  std::vector<double> peer_times;
  for (int round = 0; round < kRounds; ++round) {
    our_times.push_back(time_round(ours));
    peer_times.push_back(time_round(peer));
  }
  return {.ours = median(our_times), .peer = median(peer_times)};
}

}  // namespace gradscope::bench
