"""Each kernel's data, launches and expected result, by the kernel's name."""

from bench.workloads import everyday, further, late, suites, tensor

EVERYDAY = everyday.workload
TUNED = {**EVERYDAY, **further.workload, **suites.workload}
LATE = late.workload
TENSOR = tensor.workload
