#include "core/runtime/profiler.h"

#include <chrono>

namespace gradscope {

double Profiler::now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

ProfileEntry& Profiler::entry_of(const Node& node) {
  return entries_.try_emplace(&node.shown(), ProfileEntry{.node = &node.shown()}).first->second;
}

void Profiler::note(const Plan& plan) {
  if (!noted_.insert(&plan).second) return;
  for (const ProfileEntry& note : plan.notes) {
    ProfileEntry& entry = entry_of(*note.node);
    entry.fate = note.fate;
    entry.with = note.with ? &note.with->shown() : nullptr;
  }
  // A node that was replaced by several steps has run if any of them has.
  for (const Step& step : plan.steps) {
    ProfileEntry& entry = entry_of(*step.node);
    if (entry.fate != Fate::fused && entry.fate != Fate::sparse && !step.node->graph)
      entry = {.node = entry.node, .seconds = entry.seconds};
  }
}

void Profiler::time(const Node& node, const std::function<void()>& work) {
  const double start = now();
  const double recorded_before = recorded_seconds_;
  work();
  const double own = now() - start - (recorded_seconds_ - recorded_before);
  entry_of(node).seconds += own;
  recorded_seconds_ += own;
}

std::vector<ProfileEntry> Profiler::per_run(double runs) const {
  std::vector<ProfileEntry> entries;
  entries.reserve(entries_.size());
  for (const auto& [node, entry] : entries_) entries.emplace_back(entry).seconds /= runs;
  return entries;
}

}  // namespace gradscope
