#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "core/runtime/plan.h"

namespace gradscope {

/// Collects what the plans of a run did with each node, and the time that it took.
class Profiler {
 public:
  static double now();

  void note(const Plan& plan);
  /// Runs `work` and adds its time to the node, less the time that is added meanwhile to the nodes in its bodies.
  void time(const Node& node, const std::function<void()>& work);
  std::vector<ProfileEntry> per_run(double runs) const;

 private:
  ProfileEntry& entry_of(const Node& node);

  std::unordered_map<const Node*, ProfileEntry> entries_;
  std::unordered_set<const Plan*> noted_;
  double recorded_seconds_ = 0;
};

}  // namespace gradscope
