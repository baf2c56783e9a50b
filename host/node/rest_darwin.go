package node

// releaseProgram does nothing, since macOS does not count clean pages in a process's footprint.
func releaseProgram() {}
