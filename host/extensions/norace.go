//go:build !race

package extensions

const detectorMebibytes = 0
