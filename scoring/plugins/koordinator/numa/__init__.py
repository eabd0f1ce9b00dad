"""NodeNUMAResource: pinned CPUs, NUMA zones and amplified cpu."""
