VCpuCount: {Min: 2, Max: 8}
MemoryMiB: {Min: 8192}
