"""Each twin kernel's data, launches and expected result, by the kernel's name."""

from bench.workloads import everyday, further

EVERYDAY = everyday.workload
TUNED = {**EVERYDAY, **further.workload}
