#pragma once

#include "core/diagnosis/findings.h"

namespace gradscope {

/// Fills in the statistics of a diagnosis: by tensor, by layer and by weight.
void add_reports(const DiagnosisInputs& context, Diagnosis& diagnosis);

}  // namespace gradscope
