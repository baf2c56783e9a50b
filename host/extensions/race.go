//go:build race

package extensions

// detectorMebibytes is what the race detector maps in a built-in's process, on top of its cap.
const detectorMebibytes = 16 << 10
