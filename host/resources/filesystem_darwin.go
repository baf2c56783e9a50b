package resources

import "golang.org/x/sys/unix"

// NetworkFileSystem names the one that holds a path, and is empty for any other kind.
func NetworkFileSystem(path string) string {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil || stat.Flags&unix.MNT_LOCAL != 0 {
		return ""
	}
	return unix.ByteSliceToString(stat.Fstypename[:])
}
